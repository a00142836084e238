-- version: 2
-- question: Does the model claim a thought more often under a concept than under a random vector, or under nothing?
-- grain: One row per model, set-up, grader, method and condition, over all layers and strengths.
-- note: A control's naming is judged against its decoy word, so it shows what chance gives.
-- note: A difference from random vectors compares only cells that have both, and counts each concept once. An effect
--   in a few cells can hide in this pool: findings tests the cells too.
WITH counts AS (
    SELECT struct_pack(method) AS place, *
    FROM verdict_counts
    WHERE experiment = 'injection'
)

SELECT
    model, setup, grader, place.method AS method, condition, detected, out_of, rate, ci_low, ci_high, named, coherent,
    over_random, p_value, cluster_low, cluster_high, rate_kind,
    named_of, naming_rate, naming_low, naming_high, naming_cluster_low, naming_cluster_high, trials, graded, pending, failed,
    over_random_low, over_random_high, over_clean, over_clean_low, over_clean_high,
    over_decoy, over_decoy_low, over_decoy_high, naming_p_value
FROM compared_rates('counts')
ORDER BY model, setup, grader, method, condition = 'none', condition;
