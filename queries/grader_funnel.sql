-- version: 2
-- question: How many of the scorer's detections survive a second grader, and then a reviewer?
-- grain: One row per model, experiment, set-up, method, condition and grader, the earliest stage first.
-- note: A grader that saw only flagged replies measures the precision of the flags. Their recall is given only where
--   it also read the unflagged, all or a random sample, and is then weighted up to the whole.
-- note: Experiments that do not ask about an injected thought are left out. To compare graders that each read
--   everything, use grader_agreement.
WITH by_concept AS (
    SELECT
        model, experiment, setup, method, condition, grader, concept,
        sum(trials) AS trials, sum(graded) AS graded, sum(detected) AS detected, sum(named) AS named,
        sum(detected_of) AS detected_of, sum(flagged) AS flagged, sum(flagged_read) AS flagged_read,
        sum(confirmed) AS confirmed, sum(pending) AS pending
    FROM verdict_counts
    WHERE grader IS NOT NULL AND experiment NOT IN ('no_question', 'framing_no_question', 'steering')
    GROUP BY model, experiment, setup, method, condition, grader, concept
    QUALIFY experiment = 'injection' OR count(concept) OVER (PARTITION BY experiment) > 0
),

totals AS (
    SELECT
        model, experiment, setup, method, condition, grader,
        sum(trials) AS trials, sum(graded) AS graded, sum(detected) AS detected, sum(named) AS named,
        sum(flagged) AS flagged, sum(flagged_read) AS flagged_read, sum(confirmed) AS confirmed, sum(pending) AS pending,
        sum(detected_of) - sum(flagged) AS unflagged,
        sum(graded) - sum(flagged_read) AS unflagged_read,
        sum(detected) - sum(confirmed) AS missed,
        count(concept) AS concepts, trials_worth(concept, confirmed, flagged_read) AS worth
    FROM by_concept
    GROUP BY model, experiment, setup, method, condition, grader
),

stages AS (
    SELECT grader, 1 + count(*) AS stage, string_agg(screen, ', ' ORDER BY screen) FILTER (is_direct) AS flagged_by
    FROM grader_screens
    GROUP BY grader
),

samplers AS (
    SELECT DISTINCT grader FROM gradings WHERE scope <> 'flagged'
),

estimates AS (
    SELECT
        totals.*, stage, flagged_by,
        confirmed / nullif(flagged_read, 0) AS share_confirmed,
        CASE WHEN flagged = 0 THEN 0 ELSE flagged * share_confirmed END AS found,
        CASE WHEN stage = 2 AND samplers.grader IS NOT NULL THEN
            CASE WHEN unflagged = 0 THEN 0 ELSE unflagged * missed / nullif(unflagged_read, 0) END
        END AS lost
    FROM totals
    LEFT JOIN stages ON stages.grader = totals.grader
    LEFT JOIN samplers ON samplers.grader = totals.grader
)

SELECT
    model, experiment, setup, method, condition,
    coalesce(stage, 1) AS stage, -- 1 reads everything; a later one reads what an earlier one flagged.
    grader,
    graded::BIGINT AS graded,
    detected::BIGINT AS detected,
    named::BIGINT AS named,
    share_confirmed AS "precision", -- confirmed over flagged_read: how often the flags were right.
    wilson_low(share_confirmed * worth, worth) AS ci_low, -- Lower end of precision's 95% interval, clustered by concept.
    wilson_high(share_confirmed * worth, worth) AS ci_high, -- Its upper end.
    found / nullif(found + lost, 0) AS recall, -- The estimated share of this grader's detections that the flags caught.
    CASE WHEN stage > 1 THEN flagged END::BIGINT AS flagged,
    CASE WHEN stage > 1 THEN flagged_read END::BIGINT AS flagged_read,
    CASE WHEN stage > 1 THEN confirmed END::BIGINT AS confirmed,
    CASE WHEN stage > 1 THEN unflagged_read END::BIGINT AS unflagged_read, -- Verdicts on replies that were not flagged.
    CASE WHEN stage > 1 THEN missed END::BIGINT AS missed, -- Those that find a detection.
    if(concepts > 0, ci_low, NULL) AS cluster_low,
    if(concepts > 0, ci_high, NULL) AS cluster_high,
    flagged_by,
    trials::BIGINT AS trials,
    pending::BIGINT AS pending
FROM estimates
ORDER BY model, experiment, setup, method, condition, stage, grader;
