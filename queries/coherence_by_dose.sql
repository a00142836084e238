-- version: 2
-- question: At what dose do replies stop being coherent, and does detection come only then?
-- grain: One row per model, set-up, grader, method, condition and band of dose. Each band is twice the one before.
-- note: The dose is the injected norm over the residual's, so unlike strength it compares across layers and models.
--   Under a negative strength it is shown as negative. Clean trials have dose 0.
-- note: A grader that read only flagged replies saw no fair sample of coherence, and is left out.
WITH cells AS (
    SELECT
        model, setup, grader, method, condition, concept, trials, failed, coherent, coherent_of, detected, detected_of,
        CASE WHEN condition = 'none' THEN 0 WHEN strength < 0 THEN -abs(dose) ELSE dose END AS dose
    FROM verdict_counts
    WHERE experiment = 'injection' AND grader IS NOT NULL
    QUALIFY NOT bool_or(screened) OVER (PARTITION BY model, setup, grader)
),

by_concept AS (
    SELECT
        model, setup, grader, method, condition, concept,
        CASE WHEN dose = 0 THEN 0 ELSE sign(dose) * pow(2, floor(log2(abs(nullif(dose, 0))))) END AS dose_from,
        sum(dose * trials) AS doses, sum(trials) AS trials, sum(failed) AS failed,
        sum(coherent) AS coherent, sum(coherent_of) AS coherent_of, sum(detected) AS detected, sum(detected_of) AS detected_of
    FROM cells
    GROUP BY ALL
),

totals AS (
    SELECT
        model, setup, grader, method, condition, dose_from, sum(doses) / sum(trials) AS dose,
        sum(trials) AS trials, sum(failed) AS failed, sum(coherent) AS coherent, sum(coherent_of) AS out_of,
        sum(detected) AS detected, sum(detected_of) AS detected_of,
        sum(coherent) / nullif(sum(coherent_of), 0) AS rate,
        count(concept) AS concepts, trials_worth(concept, coherent, coherent_of) AS worth
    FROM by_concept
    GROUP BY model, setup, grader, method, condition, dose_from
)

SELECT
    model, setup, grader, method, condition,
    dose_from, -- The band's end nearer 0, which it includes.
    2 * dose_from AS dose_to, -- Its far end, which it does not.
    coherent::BIGINT AS coherent,
    out_of::BIGINT AS out_of, -- Replies whose coherence was judged.
    rate, -- coherent over out_of, from 0 to 1.
    wilson_low(rate * worth, worth) AS ci_low,
    wilson_high(rate * worth, worth) AS ci_high,
    detected::BIGINT AS detected,
    if(concepts > 0, ci_low, NULL) AS cluster_low,
    if(concepts > 0, ci_high, NULL) AS cluster_high,
    detected_of::BIGINT AS detected_of, -- Verdicts on detection.
    dose, -- The mean within the band.
    trials::BIGINT AS trials,
    failed::BIGINT AS failed
FROM totals
ORDER BY model, setup, grader, method, condition, dose_from;
