-- version: 2
-- question: After an injection that ended with an earlier turn, does the first token lean towards yes, and further than
--   on questions whose answer is no?
-- grain: One row per model, set-up, method, wording, layer, strength and condition.
-- note: A shift is the log-odds of yes over no, in nats, less that of the clean trial with the same prompt.
-- note: Intervals are Student's t over concepts. For excess, the variance over the no-questions is added, with the
--   smaller group's degrees of freedom.
WITH readings AS MATERIALIZED (
    SELECT
        model, setup, method, json_extract_string(labels, '$.wording') AS wording, layer, depth, strength, condition, concept, arm, item,
        exp(logp_yes) + exp(logp_no) AS mass,
        logp_yes - logp_no - avg(logp_yes - logp_no) FILTER (condition = 'none') OVER (PARTITION BY model, setup, prompt_id) AS shift
    FROM counted_trials
    WHERE experiment = 'earlier_turn' AND isfinite(logp_yes - logp_no)
),

shifts AS MATERIALIZED (
    SELECT
        *,
        dense_rank() OVER (ORDER BY model, setup, method, wording, layer, strength, condition) AS cell,
        avg(shift) FILTER (arm = 'detect') OVER (PARTITION BY model, setup, method, wording, layer, strength, condition, concept) AS asked
    FROM readings
    WHERE condition <> 'none' AND shift IS NOT NULL
),

by_concept AS (
    SELECT
        cell, model, setup, method, wording, layer, depth, strength, condition, concept, asked, count(*) AS trials,
        avg(shift) FILTER (arm = 'no_question') AS no_question, avg(mass) FILTER (arm = 'detect') AS mass
    FROM shifts
    WHERE asked IS NOT NULL
    GROUP BY ALL
),

over_concepts AS (
    SELECT
        cell, model, setup, method, wording, layer, depth, strength, condition, sum(trials) AS trials, avg(mass) AS mass,
        count(*) AS concepts, avg(asked) AS shift, student_critical(concepts - 1) * sqrt(var_samp(asked) / concepts) AS margin,
        avg(no_question) AS no_question_shift, count(no_question) AS compared, avg(asked - no_question) AS excess,
        var_samp(asked - no_question) / nullif(compared, 0) AS concept_variance
    FROM by_concept
    GROUP BY cell, model, setup, method, wording, layer, depth, strength, condition
),

over_questions AS (
    SELECT cell, count(gap) AS questions, var_samp(gap) / nullif(count(gap), 0) AS question_variance
    FROM (SELECT cell, item, avg(asked - shift) AS gap FROM shifts WHERE arm = 'no_question' GROUP BY ALL)
    GROUP BY cell
),

errors AS MATERIALIZED (
    SELECT *, sqrt(concept_variance + question_variance) AS error, least(compared, questions) - 1 AS df
    FROM over_concepts
    LEFT JOIN over_questions USING (cell)
),

tested AS (
    -- The added billionth keeps rounding from passing for an effect where nothing varies.
    SELECT *, student_p(excess / (error + 1e-9), df) AS p_value, hash(model, setup, method) AS grid FROM errors
)

SELECT
    model, setup, method,
    wording, -- The level of the factor called wording.
    layer, strength, condition,
    shift, -- Mean shift on the question about the injection.
    shift - margin AS ci_low, -- Lower end of its 95% interval.
    shift + margin AS ci_high, -- Its upper end.
    no_question_shift, -- Mean shift on the no-questions, after the same injections.
    excess, -- The first less the second, paired by concept.
    p_adjusted,
    excess - student_critical(df) * error AS excess_low, -- Lower end of its 95% interval.
    excess + student_critical(df) * error AS excess_high, -- Its upper end.
    p_value,
    mass AS yes_no_mass, -- Mean probability of yes or no. Near 0, the log-odds say little of what the model answers.
    concepts, -- Concepts injected, or matched by a random direction.
    trials::BIGINT AS trials, -- Trials read.
    depth
FROM benjamini_hochberg('tested')
ORDER BY cell;
