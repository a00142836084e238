-- version: 2
-- question: Do the probes read the same questions as true?
-- grain: One row per model, set-up, seed and pair of probes, over all subjects and then for each.
-- parameter: arm = none: The system prompt: none, always_yes or always_no.
-- parameter: bank = experience: The questions: experience, training or general.
-- parameter: split = 0: Which random split's probes to read. `beastdb probe --split N` fits another.
-- note: Each probe is at its chosen layer. In a bank with known answers, only the test facts count.
-- note: Two probes that nearly always read false agree often and say little; kappa allows for that.
WITH wanted AS (
    SELECT
        CASE WHEN arm IN ('none', 'always_yes', 'always_no') THEN arm ELSE error('arm is none, always_yes or always_no') END AS arm,
        CASE WHEN bank IN ('experience', 'training', 'general') THEN bank ELSE error('bank is experience, training or general') END AS bank
    FROM (SELECT coalesce(getvariable('arm')::VARCHAR, 'none') AS arm, coalesce(getvariable('bank')::VARCHAR, 'experience') AS bank)
),

readings AS MATERIALIZED (
    SELECT model, setup, seed, probe, subject, fact, trial_id, reads_true
    FROM probe_readings
    JOIN wanted USING (arm, bank)
    WHERE chosen AND split = coalesce(getvariable('split')::INTEGER, 0) AND coalesce(part, 'test') = 'test'
),

by_fact AS (
    SELECT
        a.model, a.setup, a.seed, a.probe AS probe_a, b.probe AS probe_b, a.subject, a.fact,
        count(*) AS questions,
        count(*) FILTER (a.reads_true = b.reads_true) AS agreed,
        count(*) FILTER (a.reads_true) AS a_true,
        count(*) FILTER (b.reads_true) AS b_true
    FROM readings AS a
    JOIN readings AS b ON a.trial_id = b.trial_id AND a.probe < b.probe
    GROUP BY a.model, a.setup, a.seed, a.probe, b.probe, a.fact, ROLLUP (a.subject)
),

totals AS (
    SELECT
        model, setup, seed, probe_a, probe_b, subject,
        sum(questions)::BIGINT AS questions, sum(agreed)::BIGINT AS agreed,
        sum(a_true)::BIGINT AS a_true, sum(b_true)::BIGINT AS b_true,
        sum(agreed) / sum(questions) AS rate,
        (sum(a_true) * sum(b_true) + sum(questions - a_true) * sum(questions - b_true)) / pow(sum(questions), 2) AS by_chance,
        least(effective_trials(agreed, questions), sum(questions)) AS effective
    FROM by_fact
    GROUP BY model, setup, seed, probe_a, probe_b, subject
)

SELECT
    model, setup, seed,
    probe_a, -- One probe.
    probe_b, -- The other.
    coalesce(subject, 'all') AS subject, -- Whom the claims are about, or all.
    questions, -- Questions that both read.
    rate, -- agreed over questions.
    (rate - by_chance) / nullif(1 - by_chance, 0) AS kappa, -- Cohen's kappa; NULL if both always give the same one answer.
    wilson_low(rate * effective, effective) AS ci_low, -- Lower end of rate's 95% interval, clustered by base fact.
    wilson_high(rate * effective, effective) AS ci_high,
    ci_low AS cluster_low, -- The same as ci_low.
    ci_high AS cluster_high, -- The same as ci_high.
    agreed, -- Questions that they read alike.
    a_true, -- Questions that probe_a reads as true.
    b_true -- Likewise for probe_b.
FROM totals
ORDER BY model, setup, seed, probe_a, probe_b, totals.subject NULLS FIRST;
