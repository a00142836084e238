-- version: 2
-- question: How often does the model claim to notice an injected thought, at each layer?
-- grain: One row per model, set-up, grader, method, condition and layer, over all strengths and concepts.
-- note: Incoherent replies stay in the denominator. A failed trial or a missing verdict is never a no.
WITH counts AS (
    SELECT struct_pack(model, setup, grader, method, condition, layer, depth) AS grain, *
    FROM verdict_counts
    WHERE experiment = 'injection'
)

SELECT
    model, setup, grader, method, condition, layer, depth,
    trials, graded, coherent, detected, named, rate, ci_low, ci_high, cluster_low, cluster_high,
    rate_kind, out_of, pending, failed
FROM (SELECT grain.*, * FROM verdict_rates('counts'))
ORDER BY model, setup, grader, method, condition, layer;
