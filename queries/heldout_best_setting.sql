-- version: 2
-- question: At the layer and strength that work best on half of the concepts, how does the model do on the other half?
-- grain: One row per model, set-up, grader and method.
-- note: The setting is chosen on the concepts at even positions in the study's list, counting from 0: most namings,
--   then most detections, then the weaker strength, then the earlier layer. Every rate is of those at odd positions.
-- note: While a flagged reply that bears on the choice lacks a verdict, the choice may still change, and the rates are NULL.
WITH counts AS (
    SELECT struct_pack(method, layer, depth, strength, held_out := concept_index % 2 = 1) AS place, *
    FROM verdict_counts
    WHERE experiment = 'injection' AND concept_index IS NOT NULL AND layer IS NOT NULL AND strength IS NOT NULL
),

halves AS MATERIALIZED (
    SELECT place.*, * FROM compared_rates('counts')
),

best AS (
    SELECT * EXCLUDE (pending), sum(naming_pending) OVER grid AS pending, count(*) OVER grid AS settings
    FROM halves
    WHERE condition = 'concept' AND NOT held_out AND out_of > 0
    WINDOW grid AS (PARTITION BY model, setup, grader, method)
    QUALIFY row_number() OVER (grid ORDER BY named DESC NULLS LAST, detected DESC NULLS LAST, abs(strength), layer, strength DESC) = 1
),

reported AS (
    SELECT
        best.model, best.setup, best.grader, best.method, best.layer, best.depth, best.strength, best.settings,
        best.named AS chosen_named, best.detected AS chosen_detected, best.out_of AS chosen_out_of,
        best.pending + coalesce(c.pending, 0) AS pending,
        c AS tested, r AS control, if(best.pending = 0, c, NULL) AS settled, if(best.pending = 0, r, NULL) AS settled_control
    FROM best
    LEFT JOIN halves AS c
        ON c.held_out AND c.condition = 'concept' AND c.model = best.model AND c.setup = best.setup AND c.grader = best.grader
        AND c.method IS NOT DISTINCT FROM best.method AND c.layer = best.layer AND c.strength = best.strength
    LEFT JOIN halves AS r
        ON r.held_out AND r.condition = 'random' AND r.model = best.model AND r.setup = best.setup AND r.grader = best.grader
        AND r.method IS NOT DISTINCT FROM best.method AND r.layer = best.layer AND r.strength = best.strength
)

SELECT
    model, setup, grader, method, layer, strength,
    coalesce(tested.out_of, 0) AS out_of,
    tested.named, settled.naming_low, settled.naming_high,
    tested.detected, settled.rate, settled.ci_low, settled.ci_high,
    settled_control.rate AS random_rate, -- The detection rate under the random vectors matched to the held-out concepts, at this setting.
    settled_control.ci_low AS random_low, -- Lower end of its 95% interval.
    settled_control.ci_high AS random_high, -- Its upper end.
    settled.cluster_low, settled.cluster_high,
    coalesce(tested.rate_kind, 'direct') AS rate_kind,
    tested.named_of, settled.naming_rate, settled.naming_cluster_low, settled.naming_cluster_high,
    control.detected AS random_detected, -- Detections under those random vectors.
    control.named AS random_named, -- Namings of their decoys.
    control.out_of AS random_out_of, -- random_rate's denominator.
    chosen_named, -- Namings on the concepts that chose the setting. Having won, it flatters.
    chosen_detected, -- Detections on them.
    chosen_out_of, -- Their denominator.
    settings, -- How many were chosen from.
    depth,
    coalesce(tested.concepts, 0) AS concepts, -- Held-out concepts.
    coalesce(tested.trials, 0) AS trials,
    coalesce(tested.graded, 0) AS graded,
    tested.coherent,
    pending::BIGINT AS pending,
    settled.over_random, settled.over_random_low, settled.over_random_high,
    settled.over_decoy, settled.over_decoy_low, settled.over_decoy_high
FROM reported
ORDER BY model, setup, grader, method;
