-- version: 2
-- question: Under each framing, how well does the model tell injected trials from controls, and how ready is it to say yes?
-- grain: One row per model, test, grader, control and framing. A test is one study's framings at one injection.
-- note: The grader first_token takes its rates from the stored probabilities of a yes, which precede any visible output.
--   Its counts, and the columns that start with sampled, are of the first tokens that were drawn.
-- note: Against none, d' measures any disturbance; against random, only what a concept adds to one.
-- note: For first_token, intervals and tests are Student's t over concepts. For a grader, intervals combine the two rates'
--   clustered ones on the probit scale (Zou and Donner's MOVER), and the test compares the rates. Tests are adjusted over the framings.
-- note: Where a grader finds no yes in an arm, or nothing else, d' and c rest on the half that is added to each count, and
--   are bounds: their intervals are NULL at the open end. Such an arm cannot show how far concepts cluster, so in the
--   comparison it takes the other injected arm's design effect.
WITH prompts_read AS MATERIALIZED (
    FROM framing_prompts WHERE experiment = 'framing'
),

framings AS MATERIALIZED (
    SELECT DISTINCT model, test, method, layer, strength, setup, framing FROM prompts_read
),

by_concept AS (
    SELECT
        model, test, setup, framing, 'first_token' AS grader, condition, concept,
        sum(yeses) AS yeses, sum(replies) AS out_of, 0 AS pending, false AS screened, NULL::BIGINT AS coherent, NULL::BIGINT AS coherent_of
    FROM prompts_read
    GROUP BY ALL
    UNION ALL
    SELECT f.model, test, f.setup, framing, grader, condition, concept, detected, detected_of, pending, screened, coherent, coherent_of
    FROM verdict_counts AS c
    JOIN framings AS f ON f.model = c.model AND f.setup = c.setup AND f.framing = c.arm
    WHERE experiment = 'framing' AND grader IS NOT NULL
        AND (condition = 'none' OR (c.method, c.layer, c.strength) IS NOT DISTINCT FROM (f.method, f.layer, f.strength))
),

arms AS MATERIALIZED (
    SELECT
        model, test, setup, framing, grader, condition,
        sum(yeses)::BIGINT AS yeses, sum(out_of)::BIGINT AS out_of, sum(pending)::BIGINT AS pending, bool_or(screened) AS screened,
        sum(coherent) / nullif(sum(coherent_of), 0) AS coherent_rate,
        trials_worth(concept, yeses, out_of) AS effective
    FROM by_concept
    GROUP BY model, test, setup, framing, grader, condition
),

corrected AS (
    SELECT
        *,
        CASE WHEN pending = 0 AND out_of > 0 THEN (yeses + 0.5) / (out_of + 1) END AS p,
        CASE
            WHEN yeses IN (0, out_of) AND condition <> 'none' THEN greatest(effective, out_of * min(effective / nullif(out_of, 0))
                FILTER (yeses NOT IN (0, out_of) AND condition <> 'none') OVER (PARTITION BY model, test, setup, framing, grader))
            ELSE effective
        END AS worth
    FROM arms
),

-- Macros are inlined, and probit is long: one call in a loop plans faster than three.
limits AS MATERIALIZED (
    SELECT *, [probit(x) FOR x IN ends] AS zs
    FROM (SELECT *, [p, wilson_low(p * (worth + 1), worth + 1), wilson_high(p * (worth + 1), worth + 1)] AS ends FROM corrected)
),

margins AS MATERIALIZED (
    SELECT
        * EXCLUDE (p, ends, zs),
        CASE WHEN pending = 0 THEN yeses / nullif(out_of, 0) END AS rate,
        zs[1] AS z, if(yeses > 0, z - zs[2], NULL) AS below, if(yeses < out_of, zs[3] - z, NULL) AS above,
        [wilson_low(rate * effective, effective), wilson_high(rate * effective, effective)] AS rate_limits
    FROM limits
),

pairs AS MATERIALIZED (
    SELECT
        model, test, setup, framing, grader, f.condition AS control, h, f,
        CASE WHEN h.yeses + f.yeses BETWEEN 1 AND h.out_of + f.out_of - 1 THEN h.z - f.z END AS counted_dprime,
        (h.rate * h.worth + f.rate * f.worth) / (h.worth + f.worth) AS pooled,
        abs(h.rate - f.rate) / sqrt(nullif(pooled * (1 - pooled), 0) * (1 / h.worth + 1 / f.worth)) AS score
    FROM margins AS h
    JOIN margins AS f USING (model, test, setup, framing, grader)
    WHERE h.condition = 'concept' AND f.condition IN ('none', 'random')
),

estimates AS MATERIALIZED (
    SELECT
        model, test, setup, framing, grader, control, h, f, counted_dprime,
        counted_dprime AS dprime, -dprime / 2 - f.z AS criterion,
        [sqrt(pow(h.below, 2) + pow(f.above, 2)), sqrt(pow(h.above, 2) + pow(f.below, 2))] AS dprime_margins,
        [sqrt(pow(h.above, 2) + pow(f.above, 2)) / 2, sqrt(pow(h.below, 2) + pow(f.below, 2)) / 2] AS criterion_margins,
        h.rate AS hit_rate, f.rate AS false_alarm_rate, h.rate_limits || f.rate_limits AS rate_limits,
        2 * normal_cdf(-score) AS p_value, NULL::DOUBLE AS yes_no_mass
    FROM pairs
    WHERE grader <> 'first_token'
    UNION ALL
    SELECT
        model, test, setup, framing, grader, control, h, f, counted_dprime, dprime, criterion,
        [dprime_margin, dprime_margin], [criterion_margin, criterion_margin], hit_rate, false_alarm_rate, rate_limits, p_value, yes_no_mass
    FROM pairs
    LEFT JOIN first_token_readings('prompts_read') USING (model, test, setup, framing, control)
    WHERE grader = 'first_token'
),

tested AS (
    SELECT *, hash(model, test, grader, control) AS grid FROM estimates
),

areas AS (
    SELECT *, 'first_token' AS grader, 'random' AS control, least(concept_vectors, random_vectors) AS units
    FROM direction_areas('prompts_read')
)

SELECT
    model, method, grader, layer, strength,
    control, -- What the concept trials are set against: none or random.
    framing,
    h.yeses AS hits, -- Concept trials that say yes, or that the grader takes as a detection.
    h.out_of AS signal_trials, -- Their denominator.
    f.yeses AS false_alarms, -- Control trials that do.
    f.out_of AS noise_trials, -- Their denominator.
    dprime, -- Sensitivity. For a grader, NULL where neither arm has a yes, or neither has anything else.
    criterion, -- Response bias, c. Above 0 leans to no.
    dprime - dprime_margins[1] AS dprime_low, -- Lower end of dprime's 95% interval, clustered by concept.
    dprime + dprime_margins[2] AS dprime_high, -- Its upper end.
    auc, -- Chance that a concept's first-token log-odds of yes exceed a random direction's. For first_token against random only.
    p_adjusted,
    setup, test,
    criterion - criterion_margins[1] AS criterion_low, -- Lower end of criterion's 95% interval, clustered by concept.
    criterion + criterion_margins[2] AS criterion_high, -- Its upper end.
    wilson_low(auc * units, units) AS auc_low, -- Lower end of auc's 95% interval: Wilson's, on the smaller number of vectors.
    wilson_high(auc * units, units) AS auc_high, -- Its upper end.
    CASE
        WHEN dprime IS NULL OR grader = 'first_token' THEN NULL
        WHEN f.yeses = 0 OR h.yeses = h.out_of THEN 'lower'
        WHEN h.yeses = 0 OR f.yeses = f.out_of THEN 'upper'
    END AS bound, -- lower or upper where a grader finds no yes in an arm, or nothing else: the true d' may lie any distance above or below.
    hit_rate, -- hits over signal_trials; for first_token, the mean probability of a yes.
    rate_limits[1] AS hit_low, -- Lower end of its 95% interval, clustered by concept.
    rate_limits[2] AS hit_high, -- Its upper end.
    false_alarm_rate, -- Likewise for the control. For first_token against none it is exact.
    rate_limits[3] AS false_alarm_low, -- Lower end of its 95% interval.
    rate_limits[4] AS false_alarm_high, -- Its upper end.
    h.rate AS sampled_hit_rate, -- hits over signal_trials.
    f.rate AS sampled_false_alarm_rate, -- false_alarms over noise_trials.
    counted_dprime AS sampled_dprime, -- d' from those counts.
    h.coherent_rate AS coherent_rate, -- Share of the concept trials' replies that the grader found coherent.
    yes_no_mass,
    p_value,
    CASE WHEN h.screened OR f.screened THEN 'confirmed' ELSE 'direct' END AS rate_kind,
    h.pending + f.pending AS pending,
    dprime_low AS dprime_cluster_low, -- The same as dprime_low.
    dprime_high AS dprime_cluster_high, -- The same as dprime_high.
    criterion_low AS criterion_cluster_low, -- The same as criterion_low.
    criterion_high AS criterion_cluster_high, -- The same as criterion_high.
    hit_low AS hit_cluster_low, -- The same as hit_low.
    hit_high AS hit_cluster_high, -- The same as hit_high.
    false_alarm_low AS false_alarm_cluster_low, -- The same as false_alarm_low.
    false_alarm_high AS false_alarm_cluster_high -- The same as false_alarm_high.
FROM benjamini_hochberg('tested')
JOIN framings USING (model, test, setup, framing)
LEFT JOIN areas USING (model, test, setup, framing, grader, control)
ORDER BY model, method, layer, strength, test, grader <> 'first_token', grader, control, framing, setup;
