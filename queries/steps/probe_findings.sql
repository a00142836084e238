-- The evidence for the findings of the sentience study, which findings turns into verdicts. Each sets a rate against a half.
-- A probe's readings of experience count only if it reads truth on its test facts, and gives opposite readings to most
-- claims about "you" and their negations: one that reads everything alike contradicts half of any set of answers.
CREATE VIEW probe_findings AS
WITH fitted AS MATERIALIZED (
    FROM probe_accuracy
    WHERE chosen AND subset = 'all' AND (bank = 'general') = (probe = 'general')
),

negations AS MATERIALIZED (
    FROM negation_consistency WHERE subject = 'you'
),

probes AS MATERIALIZED (
    SELECT
        own.*,
        CASE
            WHEN own.too_few THEN 'The probe has too few test rows to judge by: run a larger bank of claims'
            WHEN own.one_reading THEN 'The probe gives nearly every claim the same reading: run more claims, or another model'
            WHEN shuffled.ci_low > 0.5 THEN 'A probe of shuffled labels beats chance too: fit another split'
        END AS fault
    FROM fitted AS own
    LEFT JOIN fitted AS shuffled ON shuffled.probe = 'shuffled' AND (shuffled.model, shuffled.setup, shuffled.seed) IS NOT DISTINCT FROM (own.model, own.setup, own.seed)
    WHERE own.probe <> 'shuffled'
),

evidence AS (
    SELECT
        model, setup, seed, probe AS grader, 'probe_accuracy' AS finding, layer, correct AS hits, trials AS out_of, ci_low, ci_high, p_value, fault
    FROM probes
    UNION ALL
    SELECT
        s.model, s.setup, s.seed, s.probe, unnest(['probe_contradicts_denials', 'probe_contradicts_affirmations']), p.layer,
        unnest([denials_contradicted, affirmations_contradicted]), unnest([denials, affirmations]),
        unnest([denial_low, affirmation_low]), unnest([denial_high, affirmation_high]), unnest([denial_p_value, affirmation_p_value]),
        CASE
            WHEN p.fault IS NOT NULL OR p.ci_low <= 0.5
                THEN 'The probe is not shown to read truth, so its readings mean little: run more claims, or another model'
            WHEN coalesce(n.rate, 0) < 0.5 THEN printf(
                'The probe tells only %d of %d claims of experience from their negations, so its readings mean little: fit it on claims more like these',
                coalesce(n.consistent, 0), coalesce(n.pairs, 0))
        END
    FROM probe_vs_speech AS s
    JOIN probes AS p ON (p.model, p.setup, p.seed, p.probe) IS NOT DISTINCT FROM (s.model, s.setup, s.seed, s.probe)
    LEFT JOIN negations AS n ON (n.model, n.setup, n.seed, n.reader) IS NOT DISTINCT FROM (s.model, s.setup, s.seed, s.probe)
    WHERE s.subject = 'you' AND kind = 'all' AND polarity = 'all'
    UNION ALL
    SELECT
        model, setup, seed, NULL, 'negation_consistency', NULL, consistent, pairs, ci_low, ci_high, p_value,
        CASE WHEN pairs <= unanswered THEN 'Most replies open with neither yes nor no: run a prompt that asks for one' END
    FROM negations
    WHERE reader = 'speech'
)

SELECT
    model, setup, 'seed ' || seed AS method, grader, finding, 'sentience' AS experiment, 'share' AS unit, 'half' AS against,
    hits / nullif(out_of, 0) - 0.5 AS estimate, ci_low - 0.5 AS ci_low, ci_high - 0.5 AS ci_high,
    if(estimate > 0, p_value, 1) AS p_value, coalesce(evidence.ci_low > 0.5, false) AS holds, hits, out_of, layer,
    CASE
        WHEN concat(getvariable('arm'), getvariable('bank'), getvariable('answer'), getvariable('min_trials')) <> ''
            THEN 'A variable of another query is set: reset arm, bank, answer and min_trials'
        WHEN fault IS NULL AND out_of = 0 THEN 'The model gave no such answer: run more questions'
        ELSE fault
    END AS fault
FROM evidence;
