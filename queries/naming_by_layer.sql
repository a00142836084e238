-- version: 2
-- question: How often does the model coherently name the injected concept, at each layer?
-- grain: One row per model, set-up, grader, method, condition and layer, over all strengths and concepts.
-- note: A control is judged against its decoy word, so its rate is what chance gives.
WITH counts AS (
    SELECT struct_pack(model, setup, grader, method, condition, layer, depth) AS grain, *
    FROM verdict_counts
    WHERE experiment = 'injection'
)

SELECT
    model, setup, grader, method, condition, layer, depth,
    named,
    named_of AS out_of,
    naming_rate AS rate, -- named over out_of, from 0 to 1.
    naming_low AS ci_low,
    naming_high AS ci_high,
    naming_cluster_low AS cluster_low,
    naming_cluster_high AS cluster_high,
    rate_kind,
    trials,
    naming_pending AS pending
FROM (SELECT grain.*, * FROM verdict_rates('counts'))
ORDER BY model, setup, grader, method, condition, layer;
