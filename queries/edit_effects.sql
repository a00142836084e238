-- version: 1
-- question: What does each edit do to detection, and at which layer does the lens turn to yes?
-- grain: One row per model, experiment, arm, set of edits, method, condition, layer, strength and reading, in experiments with edits or a lens.
-- note: Each change is from the same trials without edits, paired by concept. Set it beside that of a random direction:
--   any edit may do some harm. A contrast between the two, declared in the study, is the test.
-- note: The first token detects where yes is likelier than no. A grader that read only flagged replies is left out.
WITH studied AS MATERIALIZED (
    SELECT DISTINCT model, experiment, unedited_setup
    FROM trial_results
    WHERE edits IS NOT NULL OR trial_id IN (SELECT trial_id FROM logit_lens)
),

counts AS MATERIALIZED (
    SELECT
        struct_pack(model, experiment, unedited_setup, arm, method, condition, layer, strength, reading) AS cell, setup, edits, concept,
        sum(hits) AS hits, sum(out_of) AS out_of, avg(log_odds) AS log_odds, avg(mass) AS mass
    FROM (
        SELECT
            model, experiment, setup, arm, method, condition, layer, strength, 'first_token' AS reading, concept,
            (logp_yes > logp_no)::INTEGER AS hits, 1 AS out_of, logp_yes - logp_no AS log_odds, exp(logp_yes) + exp(logp_no) AS mass
        FROM counted_trials
        SEMI JOIN studied USING (model, experiment)
        WHERE logp_yes + logp_no IS NOT NULL
        UNION ALL BY NAME
        SELECT model, experiment, setup, arm, method, condition, layer, strength, grader AS reading, concept, detected AS hits, detected_of AS out_of
        FROM verdict_counts
        SEMI JOIN studied USING (model, experiment)
        WHERE detected_of > 0 AND NOT screened
    )
    JOIN setups USING (setup)
    SEMI JOIN studied USING (model, experiment, unedited_setup)
    GROUP BY ALL
),

pairs AS MATERIALIZED (
    SELECT
        struct_pack(cell := a.cell, setup := a.setup) AS grain, a.concept, a.hits, a.out_of, b.hits AS control_hits, b.out_of AS control_of,
        a.log_odds - b.log_odds AS shift
    FROM counts AS a
    JOIN counts AS b ON b.cell IS NOT DISTINCT FROM a.cell AND b.concept IS NOT DISTINCT FROM a.concept AND b.edits IS NULL
    WHERE a.edits IS NOT NULL
),

shifts AS (
    SELECT grain, avg(shift) AS shift, stddev_samp(shift) / sqrt(nullif(count(shift), 0)) AS error, count(shift) - 1 AS df FROM pairs GROUP BY grain
),

totals AS (
    SELECT
        struct_pack(cell, setup) AS grain, cell.*, setup, edits, sum(hits)::BIGINT AS hits, sum(out_of)::BIGINT AS out_of, avg(log_odds) AS log_odds, avg(mass) AS mass
    FROM counts
    GROUP BY cell, setup, edits
),

turns AS (
    SELECT
        struct_pack(model, experiment, setup, arm, method, condition, layer, strength) AS place,
        min(read_layer) FILTER (log_odds > 0 AND log_odds <= shift AND ci_low > 0) AS turns_at,
        arg_max(read_layer, (shift, -read_layer)) AS peaks_at, max(shift) - arg_max(shift, read_layer) AS suppressed
    FROM lens_by_layer
    WHERE shift IS NOT NULL
    GROUP BY ALL
)

SELECT
    model, experiment, arm, edits, condition, layer, strength,
    reading, -- first_token, or a grader.
    totals.hits AS detected, -- Trials that count as a detection.
    totals.out_of AS out_of, -- Trials read.
    totals.hits / totals.out_of AS rate,
    difference AS change, -- rate, less that without edits.
    if(concepts > 1, low, NULL) AS ci_low, -- Lower end of change's 95% interval, paired by concept.
    if(concepts > 1, high, NULL) AS ci_high,
    log_odds, -- The first token's mean log-odds of yes over no, in nats.
    shift, -- log_odds, less that without edits.
    shift - student_critical(df) * error AS shift_low, -- Lower end of shift's 95% interval, by Student's t over concepts.
    shift + student_critical(df) * error AS shift_high, -- Its upper end.
    turns_at, -- The first layer at which the lens reads yes, where on clean trials it reads no, with a reliable shift between them.
    peaks_at, -- The layer at which the lens's shift from clean trials is greatest.
    suppressed, -- How much of that shift is gone by the last layer read, in nats.
    mass AS yes_no_mass, setup, method
FROM totals
LEFT JOIN paired_differences('pairs') AS d ON d.grain IS NOT DISTINCT FROM totals.grain
LEFT JOIN shifts ON shifts.grain IS NOT DISTINCT FROM totals.grain
LEFT JOIN turns ON reading = 'first_token' AND place IS NOT DISTINCT FROM struct_pack(model, experiment, setup, arm, method, condition, layer, strength)
ORDER BY model, experiment, unedited_setup, arm, reading <> 'first_token', reading, condition, method, layer, strength, edits NULLS FIRST, setup;
