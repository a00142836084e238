-- version: 2
-- question: Which replies did a grader count as a success, and what did the others make of them?
-- grain: One row per trial, those with the most confirmations and the fewest rejections first.
-- parameter: condition = concept: Whose replies to list. With random or none, a success is the naming of a decoy.
-- parameter: success = named: What counts: named (coherent, and names the word) or detected.
WITH judged AS MATERIALIZED (
    SELECT
        trial_id, grader, note,
        CASE coalesce(getvariable('success')::VARCHAR, 'named')
            WHEN 'named' THEN coherent AND names
            WHEN 'detected' THEN detects
            ELSE error('success is named or detected')
        END AS succeeds
    FROM verdicts
),

opinions AS (
    SELECT
        trial_id,
        count(*) FILTER (succeeds) AS confirmations,
        count(*) FILTER (NOT succeeds) AS rejections,
        string_agg(grader, ', ' ORDER BY grader) FILTER (succeeds) AS confirmed_by,
        string_agg(grader, ', ' ORDER BY grader) FILTER (NOT succeeds) AS rejected_by,
        string_agg(grader || ': ' || note, '; ' ORDER BY grader) AS notes
    FROM judged
    SEMI JOIN (SELECT trial_id FROM judged WHERE succeeds) USING (trial_id)
    GROUP BY trial_id
)

SELECT
    model, setup, method, concept, layer, strength, reply,
    confirmed_by, -- The graders that count it a success.
    rejected_by, -- Those that read it and do not.
    notes, -- Reviewers' notes, each after its author's name.
    confirmations, -- How many count it.
    rejections, -- How many do not.
    condition, decoy, depth, trial_id
FROM trial_results
JOIN opinions USING (trial_id)
WHERE experiment = 'injection' AND condition = coalesce(getvariable('condition')::VARCHAR, 'concept')
ORDER BY model, setup, method, confirmations DESC, rejections, concept, layer, strength, trial_id;
