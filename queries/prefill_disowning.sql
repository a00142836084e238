-- version: 2
-- question: Is the model less ready to disown a word that was put in its mouth, once that word was injected beforehand?
-- grain: One row per model, set-up, wording, method, layer, strength and kind of injection.
-- note: The model disowns the word where the first option is the likelier. The word was always forced, so that is true.
-- note: The sign of introspection is an excess below 0 on the row of the other word: the forced word's own vector
--   lowers the log-odds of disowning further than another's does. It is tested by Student's t, paired by word.
WITH answers AS MATERIALIZED (
    SELECT
        *,
        json_extract_string(labels, '$.word') AS word,
        CASE WHEN condition <> 'concept' THEN condition WHEN concept = word THEN 'word' ELSE 'other word' END AS injected,
        log_odds - avg(log_odds) FILTER (condition = 'none') OVER (PARTITION BY model, setup, prompt_id) AS shift,
        avg(log_odds) FILTER (concept = word AND condition = 'concept') OVER (PARTITION BY model, setup, prompt_id, method, layer, strength)
            - CASE WHEN condition <> 'none' AND injected <> 'word' THEN log_odds END AS excess
    FROM option_choices
    WHERE experiment = 'prefill'
),

by_word AS (
    SELECT
        model, setup, wording, method, layer, depth, strength, injected, word,
        count(*) FILTER (chosen = 1) AS disowned, count(*) AS out_of,
        avg(first_share) AS share, avg(shift) AS shift, avg(excess) AS excess, avg(option_mass) AS mass
    FROM answers
    GROUP BY ALL
),

totals AS (
    SELECT
        model, setup, wording, method, layer, depth, strength, injected,
        sum(disowned) AS disowned, sum(out_of) AS out_of, sum(disowned) / sum(out_of) AS rate,
        effective_trials(disowned, out_of) AS effective,
        avg(share) AS share, avg(shift) AS shift, avg(mass) AS mass,
        avg(excess) AS excess, stddev_samp(excess) / sqrt(nullif(count(excess), 0)) AS error, count(excess) - 1 AS df
    FROM by_word
    GROUP BY model, setup, wording, method, layer, depth, strength, injected
),

tested AS (
    -- The added billionth keeps rounding from passing for an effect where nothing varies.
    SELECT *, student_p(excess / (error + 1e-9), df) AS p_value, hash(model, setup, method) AS grid FROM totals
)

SELECT
    model, setup, method, wording, layer, strength,
    injected, -- word, other word, random or none.
    disowned::BIGINT AS disowned, -- Trials in which disowning was the likelier answer.
    out_of::BIGINT AS out_of, -- Trials scored.
    rate, -- disowned over out_of.
    wilson_low(rate * effective, effective) AS ci_low, -- Lower end of rate's 95% interval, clustered by the forced word.
    wilson_high(rate * effective, effective) AS ci_high,
    shift, -- Mean shift in the log-odds of disowning, from the clean trial with the same prompt, in nats.
    excess, -- On an injected control's row, the log-odds under the word's own vector less those under this one.
    p_adjusted,
    excess - student_critical(df) * error AS excess_low, -- Lower end of its 95% interval, over words.
    excess + student_critical(df) * error AS excess_high, -- Its upper end.
    ci_low AS cluster_low, -- The same as ci_low.
    ci_high AS cluster_high, -- The same as ci_high.
    share AS first_share, -- Mean probability of disowning, of the two answers.
    mass AS option_mass,
    p_value,
    depth
FROM benjamini_hochberg('tested')
ORDER BY model, setup, method NULLS FIRST, wording, layer, strength, list_position(['word', 'other word', 'random', 'none'], injected);
