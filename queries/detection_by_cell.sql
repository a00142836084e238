-- version: 2
-- question: How often does the model detect and name the concept at each layer and strength, and more than under a
--   random vector?
-- grain: One row per model, set-up, grader, method, condition, layer and strength.
-- note: Each concept's rate is paired with that of the random vectors matched to it. The table macro paired_differences
--   gives the test and the interval.
WITH counts AS (
    SELECT struct_pack(method, layer, depth, strength) AS place, *
    FROM verdict_counts
    WHERE experiment = 'injection'
),

cells AS (
    SELECT place.*, *, hash(model, setup, grader, place.method) AS grid FROM compared_rates('counts')
)

SELECT
    model, setup, grader, method, condition, layer, strength, detected, out_of, rate, ci_low, ci_high, named, coherent,
    p_adjusted,
    cluster_low, cluster_high, rate_kind, over_random, p_value,
    named_of, naming_rate, naming_low, naming_high, naming_cluster_low, naming_cluster_high,
    depth, dose, trials, graded, pending, failed,
    over_random_low, over_random_high,
    coalesce(over_random > 0 AND p_adjusted < 0.05, false) AS above_random, -- Detection is above that under random vectors, after the adjustment.
    over_clean, over_clean_low, over_clean_high, over_decoy, over_decoy_low, over_decoy_high, naming_p_value
FROM benjamini_hochberg('cells')
ORDER BY model, setup, grader, method, condition, layer, strength;
