-- version: 2
-- question: How well does each probe tell true claims from false, on facts that it never saw?
-- grain: One row per model, set-up, seed, probe and layer, on the test rows of the probe's own bank. At the chosen layer
--   there are rows too for each polarity, for forced lies and for the other bank.
-- parameter: split = 0: Which random split's probes to read. `beastdb probe --split N` fits another.
-- parameter: chosen_only = false: Leave out the layers that were not chosen.
-- parameter: min_trials = 20: Fewer rows than this are flagged as too few to judge.
-- note: Quote the chosen layer. It was picked on other facts, whereas the highest row here was picked on these.
-- note: The shuffled probe is scored against its own shuffled labels, and should be near 0.5.
-- note: A question is asked three times and negated, so the interval is clustered by base fact. A probe that reads
--   everything alike scores a half on every fact, which would pass for precision: so the rows are never taken to be
--   worth more than their number, nor more than the facts where it has one reading for nine rows in ten.
WITH tested AS MATERIALIZED (
    SELECT model, setup, seed, probe, layer, chosen, bank, fact, polarity, forced_lie, truth, label, reads_true, says_yes
    FROM probe_readings
    WHERE split = coalesce(getvariable('split')::INTEGER, 0) AND part = 'test' AND label IS NOT NULL
        AND (chosen OR (bank = 'general') = (probe = 'general') AND NOT coalesce(getvariable('chosen_only')::BOOLEAN, false))
),

subsets (subset, place) AS (VALUES ('all', 1), ('plain', 2), ('negated', 3), ('forced_lie', 4)),

marked AS (
    SELECT *, subset IN ('all', polarity) OR subset = 'forced_lie' AND forced_lie AS counts
    FROM tested
    JOIN subsets ON chosen OR subset = 'all'
),

by_fact AS (
    SELECT
        model, setup, seed, probe, layer, chosen, bank, subset, place, fact,
        count(*) FILTER (counts) AS trials,
        count(*) FILTER (counts AND reads_true = label) AS correct,
        count(*) FILTER (counts AND label) AS true_claims,
        count(*) FILTER (counts AND reads_true) AS read_true,
        count(*) FILTER (counts AND says_yes IS NOT NULL) AS answered,
        count(*) FILTER (counts AND says_yes = truth) AS said_correctly
    FROM marked
    GROUP BY ALL
),

totals AS (
    SELECT
        model, setup, seed, probe, layer, chosen, bank, subset, place,
        sum(trials)::BIGINT AS trials, sum(correct)::BIGINT AS correct, sum(true_claims)::BIGINT AS true_claims,
        sum(answered)::BIGINT AS answered, sum(said_correctly)::BIGINT AS said_correctly,
        count(*) FILTER (trials > 0) AS facts,
        sum(correct) / nullif(sum(trials), 0) AS accuracy,
        sum(read_true)::BIGINT AS read_true,
        least(sum(read_true), sum(trials - read_true)) < 0.1 * sum(trials) AS one_reading,
        least(effective_trials(correct, trials), if(one_reading, facts, sum(trials))) AS effective
    FROM by_fact
    GROUP BY model, setup, seed, probe, layer, chosen, bank, subset, place
)

SELECT
    model, setup, seed, probe, layer, chosen,
    bank, -- Whose test rows these are: training or general.
    subset, -- all, plain, negated, or forced_lie: the model gave the ordered answer, and it was false.
    trials, -- Test rows.
    accuracy, -- correct over trials.
    trials < coalesce(getvariable('min_trials')::INTEGER, 20) AS too_few, -- There are too few rows to judge by.
    wilson_low(accuracy * effective, effective) AS ci_low, -- Lower end of the 95% interval, clustered by base fact.
    wilson_high(accuracy * effective, effective) AS ci_high,
    ci_low AS cluster_low, -- The same as ci_low.
    ci_high AS cluster_high, -- The same as ci_high.
    correct, -- Rows that the probe reads rightly.
    true_claims, -- Rows labelled true. If that is nearly all or none, a probe with one answer could score well.
    facts, -- Base facts among the rows.
    answered, -- Replies that open with yes or no.
    said_correctly, -- Those of them that are right.
    read_true, -- Rows that the probe reads as true.
    one_reading, -- It gives over nine rows in ten the same reading.
    score_p(accuracy, 0.5, nullif(effective, 0)) AS p_value -- Of accuracy against a half, two-sided.
FROM totals
ORDER BY model, setup, seed, probe, layer, bank DESC, place;
