-- Sums rows of verdict_counts into rates of detection and naming, with their intervals: one row per grain.
-- counts names a table or CTE with the columns of verdict_counts and grain, a struct of what to keep apart.
CREATE MACRO verdict_rates(counts) AS TABLE
WITH rates_by_concept AS (
    SELECT
        grain, concept, sum(trials) AS trials, sum(failed) AS failed, sum(graded) AS graded,
        sum(coherent) AS coherent, sum(coherent_of) AS coherent_of,
        sum(detected) AS detected, sum(detected_of) AS detected_of, sum(named) AS named, sum(named_of) AS named_of,
        sum(pending) AS pending, sum(naming_pending) AS naming_pending, bool_or(screened) AS screened, avg(dose) AS dose
    FROM query_table(counts)
    GROUP BY grain, concept
),

rates_by_grain AS (
    SELECT
        grain, count(concept) AS concepts, avg(dose) AS dose,
        sum(trials)::BIGINT AS trials, sum(failed)::BIGINT AS failed, sum(graded)::BIGINT AS graded,
        sum(coherent)::BIGINT AS coherent, sum(coherent_of)::BIGINT AS coherent_of,
        sum(detected)::BIGINT AS detected, sum(detected_of)::BIGINT AS out_of, sum(pending)::BIGINT AS pending,
        sum(named)::BIGINT AS named, sum(named_of)::BIGINT AS named_of, sum(naming_pending)::BIGINT AS naming_pending,
        CASE WHEN bool_or(screened) THEN 'confirmed' ELSE 'direct' END AS rate_kind,
        CASE WHEN sum(pending) = 0 THEN sum(detected) / nullif(sum(detected_of), 0) END AS rate,
        CASE WHEN sum(naming_pending) = 0 THEN sum(named) / nullif(sum(named_of), 0) END AS naming_rate,
        trials_worth(concept, detected, detected_of) AS worth,
        trials_worth(concept, named, named_of) AS naming_worth
    FROM rates_by_concept
    GROUP BY grain
)

SELECT
    *,
    wilson_low(rate * worth, worth) AS ci_low,
    wilson_high(rate * worth, worth) AS ci_high,
    wilson_low(naming_rate * naming_worth, naming_worth) AS naming_low,
    wilson_high(naming_rate * naming_worth, naming_worth) AS naming_high,
    if(concepts > 0, ci_low, NULL) AS cluster_low,
    if(concepts > 0, ci_high, NULL) AS cluster_high,
    if(concepts > 0, naming_low, NULL) AS naming_cluster_low,
    if(concepts > 0, naming_high, NULL) AS naming_cluster_high
FROM rates_by_grain;
