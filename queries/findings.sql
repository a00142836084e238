-- version: 1
-- question: What do these trials show, what do they rule out, and what do they leave open?
-- grain: One row per model, set-up, method, grader and finding.
-- parameter: band = 0.3: For the framing test, how far each d' may lie from their mean.
-- parameter: smallest_effect = 0.05: The smallest effect of interest, as a share. It is 4 times that in nats, and 2.5 times in d'.
-- parameter: split = 0: Which random split's probes to read.
-- note: The verdict is the first of these that holds. inconclusive: the measurement failed, or a model grader is not shown to
--   tell replies apart. found: the contrast holds in the pool or in any cell, at 5% for them all. not found: its upper
--   bound is below the smallest effect of interest, where the injection is known to work. Otherwise inconclusive.
-- note: Each contrast is defined in a view of its own: rate_findings, shift_findings, probe_findings and framing_findings,
--   and those that a study declares in contrast_findings. Findings are not adjusted for one another.
WITH evidence AS (
    FROM rate_findings
    UNION ALL BY NAME FROM shift_findings
    UNION ALL BY NAME FROM probe_findings
    UNION ALL BY NAME FROM framing_findings
    UNION ALL BY NAME FROM contrast_findings
),

-- A pool is registered if one design, its study's first, made all its trials, in runs that had named this very query.
registered_pools AS (
    SELECT model, experiment, setup, min(scorer) AS scorer
    FROM run_pools
    JOIN models USING (model_id)
    LEFT JOIN preregistrations AS named ON named.run_id = run_pools.run_id AND query = 'findings'
    LEFT JOIN beastdb_definitions AS offered ON offered.name = query AND sha256 = query_sha256
    GROUP BY ALL
    HAVING bool_and(sha256 IS NOT NULL AND is_first_design) AND count(DISTINCT design_sha256) = 1
),

weighed AS (
    SELECT
        evidence.* EXCLUDE (fault),
        list_position(['rules', 'import', 'model', 'human'], graders.kind) AS stage,
        smallest_effect_in(unit) AS smallest,
        CASE
            WHEN graders.kind IS DISTINCT FROM 'model' THEN fault
            WHEN replies IS NULL THEN 'This grader has read no replies with known answers: run grade with it again, with --calibrate'
            WHEN NOT discriminates OR (finding = 'naming' OR measure IS NOT DISTINCT FROM 'names') AND NOT discriminates_naming
                THEN 'This grader cannot tell apart replies whose answers are known, so it confirms nothing: run a stronger one'
            ELSE fault
        END AS fault,
        CASE unit WHEN 'share' THEN '%.1f points' WHEN 'nats' THEN '%.2f nats' ELSE '%.2f in d''' END AS spelling,
        if(unit = 'share', 100, 1) AS scale,
        if(finding = 'framing', coalesce(cell_high, ci_high), ci_high) AS ceiling
    FROM evidence
    LEFT JOIN graders USING (grader)
    LEFT JOIN grader_calibration USING (grader)
),

judged AS (
    SELECT
        *,
        CASE
            WHEN fault IS NOT NULL THEN ['inconclusive', fault]
            WHEN holds THEN ['found', coalesce(support, 'The whole interval is above a half')]
            WHEN refutation IS NOT NULL THEN ['not found', refutation]
            WHEN doubt IS NOT NULL THEN ['inconclusive', doubt]
            WHEN ceiling < smallest THEN ['not found', concat(
                printf('Rules out an effect above ' || spelling, scale * ceiling), extent,
                printf('; in a single cell, one above ' || spelling, scale * if(finding = 'framing', NULL, cell_high))
            )]
            ELSE ['inconclusive', concat(
                printf('An effect of up to ' || spelling || ' is neither shown nor ruled out', scale * ceiling), extent, ': ',
                CASE experiment WHEN 'sentience' THEN 'run more questions' ELSE if(against = 'no_question', 'run more no-questions', 'run more concepts') END
            )]
        END AS ruling,
        (
            SELECT count(*) = len(coalesce(setups, [weighed.setup]))
            FROM registered_pools AS p
            WHERE p.model = weighed.model AND p.experiment = weighed.experiment AND list_contains(coalesce(setups, [weighed.setup]), p.setup)
                AND (weighed.experiment <> 'injection' OR coalesce(grader, scorer) = scorer)
        ) AS named_beforehand
    FROM weighed
)

SELECT
    model,
    setup, -- As in setups; for framing, the test; for a declared contrast, the study's design.
    method, -- As in trials; for the sentience study, its seed.
    grader, -- The grader or probe that read the trials; NULL where none is needed.
    finding, -- What is claimed, such as detection or naming.
    ruling[1] AS verdict, -- found, not found or inconclusive.
    estimate, -- How far the measure lies above its control, in unit. Where there are several controls, the least.
    ci_low, -- Lower end of its 95% interval.
    ci_high, -- Its upper end.
    p_value, -- One-sided, for the pool and the cells together. Below 0.05, the contrast holds.
    coalesce(named_beforehand, false) AND declared_late IS NOT TRUE AND coalesce(getvariable('smallest_effect')::DOUBLE, 0.05) = 0.05
        AND coalesce(getvariable('band')::DOUBLE, 0.3) = 0.3 AND coalesce(getvariable('split')::INTEGER, 0) = 0
        AS registered, -- This query was named before the trials ran, and it, the design, the scorer and the parameters are as they were.
    ruling[2] || '.' AS reason, -- Where it holds, what it rules out, or what to run next.
    unit, -- share, nats or dprime.
    against, -- The control of estimate: random, none, no_question or half; for a declared contrast, the levels that it is set against.
    hits, -- For a share, the trials that count towards it.
    out_of, -- Their denominator.
    control_hits, -- The same for the control.
    control_of, -- Their denominator.
    if(ruling[1] = 'found', found_in, NULL) AS found_in, -- Where it holds: the pool, and each such cell.
    layer, -- That of the best cell, chosen on the concepts at even positions; or that of the probe or the framing test.
    strength, -- Likewise.
    heldout_estimate, -- The estimate in the best cell, on the concepts at odd positions.
    heldout_low, -- Lower end of its 95% interval.
    heldout_high, -- Its upper end.
    smallest, -- The smallest effect of interest, in unit.
    outcome, -- For framing, the verdict of framing_invariance.
    experiment
FROM judged
ORDER BY
    model, list_position(['injection', 'steering', 'framing', 'sentience'], experiment), setup, method,
    list_position(['detection', 'naming', 'flags_confirmed', 'yes_shift', 'probe_accuracy'], finding), finding, stage, grader;
