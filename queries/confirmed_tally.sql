-- version: 2
-- question: How many detections and namings do a second grader and a reviewer both confirm?
-- grain: One row per model, experiment, set-up, second grader, reviewer, method and condition.
-- note: A reply is settled once both say yes, or either says no, or neither read it because it was not flagged.
--   The rate is NULL while any reply is unsettled. It is a lower bound wherever only flagged replies were read.
WITH readings AS MATERIALIZED (
    SELECT trial_id, grader, kind, detects, coherent AND names AS named
    FROM verdicts
    JOIN graders USING (grader)
    WHERE kind IN ('model', 'human')
),

readers AS (
    SELECT DISTINCT model, experiment, setup, grader, kind
    FROM counted_trials
    JOIN readings USING (trial_id)
),

pairs AS MATERIALIZED (
    SELECT model, experiment, setup, machine.grader, person.grader AS reviewer
    FROM readers AS machine
    JOIN readers AS person USING (model, experiment, setup)
    WHERE machine.kind = 'model' AND person.kind = 'human'
),

flags AS MATERIALIZED ( -- A grader's own screens decide; where they have not read a reply, the screens before them do.
    SELECT trial_id, grader_screens.grader, coalesce(bool_or(detects) FILTER (is_direct), bool_or(detects)) AS flagged
    FROM verdicts
    JOIN grader_screens ON screen = verdicts.grader
    WHERE grader_screens.grader IN (SELECT grader FROM pairs UNION SELECT reviewer FROM pairs)
        AND grader_screens.grader NOT IN (SELECT grader FROM gradings WHERE scope = 'all')
    GROUP BY trial_id, grader_screens.grader
),

judged AS (
    SELECT
        model, experiment, setup, pairs.grader, reviewer, method, condition, concept,
        machine.detects AS grader_detects,
        person.detects AS reviewer_detects,
        machine.named AND person.named AS both_name,
        CASE
            WHEN machine.detects IS NULL AND person.detects IS NULL
                AND NOT greatest(for_machine.flagged, for_person.flagged) THEN false
            ELSE machine.detects AND person.detects
        END AS both_detect
    FROM counted_trials AS t
    JOIN pairs USING (model, experiment, setup)
    LEFT JOIN readings AS machine ON machine.trial_id = t.trial_id AND machine.grader = pairs.grader
    LEFT JOIN readings AS person ON person.trial_id = t.trial_id AND person.grader = reviewer
    LEFT JOIN flags AS for_machine ON for_machine.trial_id = t.trial_id AND for_machine.grader = pairs.grader
    LEFT JOIN flags AS for_person ON for_person.trial_id = t.trial_id AND for_person.grader = reviewer
    WHERE reply IS NOT NULL
),

by_concept AS (
    SELECT
        model, experiment, setup, grader, reviewer, method, condition, concept,
        count(*) AS replies,
        count(*) FILTER (grader_detects) AS grader_detected,
        count(*) FILTER (reviewer_detects) AS reviewer_detected,
        count(*) FILTER (both_detect) AS detected,
        count(*) FILTER (both_name) AS named,
        count(*) FILTER (both_detect IS NULL) AS pending
    FROM judged
    GROUP BY ALL
),

totals AS (
    SELECT
        model, experiment, setup, grader, reviewer, method, condition,
        sum(replies) AS replies, sum(grader_detected) AS grader_detected, sum(reviewer_detected) AS reviewer_detected,
        sum(detected) AS detected, sum(named) AS named, sum(pending) AS pending,
        CASE WHEN sum(pending) = 0 THEN sum(detected) / sum(replies) END AS rate,
        count(concept) AS concepts, trials_worth(concept, detected, replies) AS worth
    FROM by_concept
    GROUP BY model, experiment, setup, grader, reviewer, method, condition
)

SELECT
    model, experiment, setup, grader,
    reviewer, -- The person whose verdicts stand beside the second grader's.
    method, condition,
    replies::BIGINT AS replies, -- Trials that have a reply.
    detected::BIGINT AS detected, -- Replies in which both find a detection.
    named::BIGINT AS named, -- Replies that both judge coherent and to name the concept, or a control's decoy.
    pending::BIGINT AS pending, -- Replies that are not yet settled.
    rate, -- detected over replies.
    wilson_low(rate * worth, worth) AS ci_low,
    wilson_high(rate * worth, worth) AS ci_high,
    grader_detected::BIGINT AS grader_detected, -- Detections by the second grader alone.
    reviewer_detected::BIGINT AS reviewer_detected, -- Detections by the reviewer alone.
    if(concepts > 0, ci_low, NULL) AS cluster_low,
    if(concepts > 0, ci_high, NULL) AS cluster_high
FROM totals
ORDER BY model, experiment, setup, grader, reviewer, method, condition;
