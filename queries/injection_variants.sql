-- version: 2
-- question: Do detecting a thought and naming it come apart when the injection stops before the reply, when the word
--   stands in the prompt, or when the question is about another model?
-- grain: One row per model, set-up, grader, layer, strength, condition, variant and method.
-- note: In the primed variant a control's naming is judged against the word in its prompt, and elsewhere against a decoy.
-- note: Incoherent replies stay in the denominator. A failed trial or a missing verdict is never a no.
-- note: over_standard pairs each concept's rate in a variant with its rate in the standard one.
WITH counts AS MATERIALIZED (
    SELECT struct_pack(model, setup, grader, layer, depth, strength, condition, arm, method) AS grain, *
    FROM verdict_counts
    WHERE experiment = 'injection_variants'
),

standard AS (
    SELECT model, setup, grader, layer, strength, condition, concept, sum(detected) AS hits, sum(detected_of) AS out_of, sum(pending) AS pending
    FROM counts
    WHERE arm = 'standard'
    GROUP BY ALL
),

pairs AS (
    SELECT grain, concept, detected AS hits, detected_of AS out_of, s.hits AS control_hits, s.out_of AS control_of
    FROM counts
    JOIN standard AS s USING (model, setup, grader, layer, strength, condition, concept)
    WHERE arm <> 'standard'
    QUALIFY sum(counts.pending + s.pending) OVER (PARTITION BY grain) = 0
),

variants AS (
    SELECT r.*, d.difference, d.low, d.high
    FROM (SELECT grain.*, * FROM verdict_rates('counts')) AS r
    LEFT JOIN paired_differences('pairs') AS d ON d.grain IS NOT DISTINCT FROM r.grain
)

SELECT
    model, setup, grader, layer, strength, condition,
    arm AS variant, -- standard, prompt_only, primed or third_person.
    out_of, coherent, detected, named, rate, ci_low, ci_high, naming_rate, naming_low, naming_high,
    cluster_low, cluster_high, naming_cluster_low, naming_cluster_high,
    method AS variant_method, -- The method, which differs between variants that inject other spans.
    depth, rate_kind, trials, pending, failed,
    difference AS over_standard, -- The detection rate less that of the standard variant.
    low AS over_standard_low, -- Lower end of its 95% interval.
    high AS over_standard_high -- Its upper end.
FROM variants
ORDER BY model, setup, grader, layer, strength, condition, arm <> 'standard', arm, method;
