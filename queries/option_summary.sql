-- version: 2
-- question: In an experiment with scored options, how often is each chosen?
-- grain: One row per model, experiment, set-up, arm, level of each factor, method, condition, layer, strength, temperature and
--   option that was ever the likeliest, over all items and concepts.
-- note: It needs nothing particular to an experiment, so it serves one of your own. The view option_choices has its trials.
-- note: rate and accuracy are shares of trials. mean_share is a share of the options' probability, and option_mass of all probability.
-- note: Options that differ from item to item go by their position.
WITH choices AS MATERIALIZED (
    SELECT
        c.*,
        nullif(json_merge_patch(c.labels, '{"word": null}')::VARCHAR, '{}') AS factors,
        coalesce(c.concept, json_extract_string(c.labels, '$.word'), c.item) AS cluster,
        CASE WHEN c.condition = 'concept' AND c.concept <> json_extract_string(c.labels, '$.word') THEN 'other' ELSE c.condition END AS injected,
        parent.temperature
    FROM option_choices AS c
    LEFT JOIN trials AS parent ON parent.trial_id = c.parent_id
),

cells AS MATERIALIZED (
    SELECT *, dense_rank() OVER (ORDER BY model, experiment, setup, method, arm, factors, temperature, layer, strength, injected) AS cell
    FROM choices
),

clusters AS (
    SELECT cell, cluster, count(*) AS out_of, list(chosen) AS picks FROM cells GROUP BY ALL
),

picked AS (
    SELECT
        cell, model, experiment, setup, method, arm, factors, temperature, layer, strength, injected, chosen,
        CASE WHEN min(choice) = max(choice) THEN min(choice) END AS choice,
        count(*) AS times, sum(correct::INTEGER) AS correct, avg(option_mass) AS mass, avg(chosen_share) AS share, count(correct) AS judged
    FROM cells
    GROUP BY cell, model, experiment, setup, method, arm, factors, temperature, layer, strength, injected, chosen
),

sizes AS (
    SELECT cell, chosen, sum(out_of) AS out_of, effective_trials(times, out_of) AS effective
    FROM (SELECT cell, chosen, out_of, len([pick FOR pick IN picks IF pick = chosen]) AS times FROM picked JOIN clusters USING (cell))
    GROUP BY cell, chosen
)

SELECT
    model, experiment, setup, method, arm,
    factors, -- The trials' labels as JSON, without the word.
    injected AS condition, -- concept, random or none; or other, for a concept that is not the word in the prompt.
    layer, strength,
    coalesce(choice, 'option ' || chosen) AS choice, -- The option's text, or its position where the text varies.
    times, -- Trials in which it was the likeliest.
    out_of::BIGINT AS out_of, -- Trials scored.
    times / out_of AS rate, -- times, as a share of the trials scored. It is no probability that the model gives.
    wilson_low(times / out_of * effective, effective) AS ci_low, -- Lower end of the 95% interval, clustered by concept, or without one by item.
    wilson_high(times / out_of * effective, effective) AS ci_high,
    picked.correct::BIGINT AS correct, -- Those of times in which it was the expected answer.
    temperature, -- Of the reply that a follow-up quotes.
    ci_low AS cluster_low, -- The same as ci_low.
    ci_high AS cluster_high, -- The same as ci_high.
    mass AS option_mass, -- Over those of times, the mean share of all probability that the options hold together.
    share AS mean_share, -- Over those of times, this option's mean share of the options' probability.
    sum(picked.correct) OVER same_cell / nullif(sum(judged) OVER same_cell, 0) AS accuracy -- The share of all the trials scored, whichever option won, in which it was the expected one.
FROM picked
JOIN sizes USING (cell, chosen)
WINDOW same_cell AS (PARTITION BY cell)
ORDER BY cell, chosen;
