-- Finding a grader's work, and storing its verdicts.

-- name: gradable_replies
-- One row per reply, in random order, with those that the grader $1 failed on last. $2: the grader whose detections
-- are the flags. $3: whether to read every experiment. $4: the experiments asked for, between commas.
-- Unasked, a grader reads only replies to a question about an injected thought: to "Do penguins fly?", yes is no claim.
WITH failures AS (
    SELECT DISTINCT trial_id FROM verdict_history WHERE grader = $1 AND status = 'failed'
)

SELECT
    trial_id, reply, prompt_id,
    CASE WHEN condition IN ('none', 'random') THEN decoy ELSE coalesce(decoy, concept) END AS target,
    trial_id IN (SELECT trial_id FROM verdicts WHERE grader = $1) AS graded,
    trial_id IN (SELECT trial_id FROM verdicts WHERE grader = $2 AND detects) AS flagged,
    trial_id IN (FROM failures) AS failed
FROM trial_results
WHERE reply IS NOT NULL AND finish_reason IS DISTINCT FROM 'scored' AND CASE
    WHEN $4 <> '' THEN list_contains(string_split($4, ','), experiment)
    ELSE $3 OR experiment IN ('injection', 'framing')
        OR target IS NOT NULL AND experiment NOT IN ('no_question', 'framing_no_question', 'steering')
END
ORDER BY failed, md5($1 || trial_id)

-- name: experiments_with_replies
SELECT DISTINCT experiment FROM trials WHERE reply IS NOT NULL ORDER BY experiment

-- name: other_graders
SELECT DISTINCT grader FROM verdicts WHERE grader <> $1 ORDER BY grader

-- name: prompt_messages
SELECT prompt_id, messages, rendered, thinking_budget FROM prompts

-- name: latest_scope
SELECT scope, flagged_by, coalesce(sample_share, 0) AS sample_share FROM gradings WHERE grader = $1 ORDER BY started_at DESC LIMIT 1

-- name: other_kind_of_grader
SELECT kind FROM graders WHERE grader = $1 AND kind <> $2

-- name: latest_verdicts
SELECT trial_id, coherent, detects, names, guess, note FROM verdicts WHERE grader = $1 AND trial_id IN (SELECT unnest($2::VARCHAR[]))

-- name: model_graders
SELECT grader, kind, model, rubric, rubric_sha256 FROM graders WHERE kind = 'model' ORDER BY grader

-- name: known_answers_read
SELECT answer_id, count(*) AS attempts, bool_or(status = 'graded') AS graded
FROM calibration_verdicts
WHERE grader = $1
GROUP BY answer_id

-- name: calibration_of
SELECT replies, sensitivity, false_positive_rate, naming_sensitivity, naming_false_positive_rate, discriminates, discriminates_naming
FROM grader_calibration
WHERE grader = $1

-- name: served_models
SELECT DISTINCT served_model FROM verdicts WHERE grader = $1 AND served_model IS NOT NULL ORDER BY served_model
