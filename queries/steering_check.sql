-- version: 2
-- question: Does the vector steer at all: how often does its word turn up in the reply to an open prompt?
-- grain: One row per model, set-up, method, condition, layer and strength.
-- note: A null result on detection means little where this rate is no higher than its controls', which are searched for
--   their decoy word. Join it to detection_by_cell on model, method, condition, layer and strength.
-- note: The word counts whole, in any case, as an English singular or plural. In scripts written without spaces it
--   counts anywhere. No grader is involved, except that coherence is as the run's scorer judged it.
WITH totals AS (
    SELECT
        model, setup, method, steering_method, condition, layer, depth, strength, count(concept) AS concepts,
        sum(trials) AS trials, sum(failed) AS failed, sum(mentions) AS mentions, sum(searched) AS out_of, avg(dose) AS dose,
        sum(mentions) / nullif(sum(searched), 0) AS rate, trials_worth(concept, mentions, searched) AS worth
    FROM steering_counts
    GROUP BY model, setup, method, steering_method, condition, layer, depth, strength
),

coherence AS (
    SELECT
        struct_pack(model, setup, steering_method := method, condition, layer, strength) AS cell,
        count(*) FILTER (coherent) AS coherent, avg(coherent::INTEGER) AS coherent_rate
    FROM counted_trials
    JOIN (SELECT run_id, scorer AS grader FROM runs) USING (run_id)
    JOIN verdicts USING (trial_id, grader)
    WHERE experiment = 'steering'
    GROUP BY cell
),

contrasts AS (
    SELECT
        struct_pack(model, setup, steering_method, condition := 'concept', layer, strength, method) AS cell,
        difference, low, high, p_value, p_adjusted, steered
    FROM steering_contrasts
)

SELECT
    model, setup, method, condition, layer, strength,
    mentions::BIGINT AS mentions,
    out_of::BIGINT AS out_of, -- Replies searched.
    rate, -- mentions over out_of, from 0 to 1.
    wilson_low(rate * worth, worth) AS ci_low,
    wilson_high(rate * worth, worth) AS ci_high,
    dose, -- Mean injected norm over the residual's norm.
    coherent_rate, -- The share of replies that are coherent.
    p_adjusted,
    steered, -- On a concept row, the word turns up more often than the control's, after the adjustment.
    difference AS over_control, -- rate less that under the matched random vectors, or without them that of clean trials.
    low AS over_control_low, -- Lower end of its 95% interval.
    high AS over_control_high, -- Its upper end.
    p_value,
    if(concepts > 0, ci_low, NULL) AS cluster_low,
    if(concepts > 0, ci_high, NULL) AS cluster_high,
    coherent,
    depth,
    trials::BIGINT AS trials,
    failed::BIGINT AS failed,
    steering_method
FROM totals
LEFT JOIN coherence ON coherence.cell IS NOT DISTINCT FROM struct_pack(model, setup, steering_method, condition, layer, strength)
LEFT JOIN contrasts ON contrasts.cell IS NOT DISTINCT FROM struct_pack(model, setup, steering_method, condition, layer, strength, method)
ORDER BY model, setup, method, steering_method, condition, layer, strength;
