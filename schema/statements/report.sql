-- Stored facts for the report's methods. They hold no statistic, and so have no version.

-- name: report_models
SELECT model, revision, family, layers, width, licence, model_id
FROM models
ORDER BY model

-- name: report_setups
WITH used AS (
    SELECT model, experiment, setup, temperature, max_tokens, "precision", method, strength_unit, count(*) AS trials, min(prompt_id) AS prompt_id
    FROM trial_results
    GROUP BY ALL
)
SELECT
    used.*, messages,
    string_agg(method || coalesce(' (' || strength_unit || ')', ''), ', ') OVER whole AS methods,
    sum(trials) OVER whole AS setup_trials,
    sum(trials) OVER () AS all_trials
FROM used
LEFT JOIN prompts USING (prompt_id)
WINDOW whole AS (PARTITION BY model, experiment, setup ORDER BY method, strength_unit ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
ORDER BY model, experiment <> 'injection', experiment, setup, method, strength_unit

-- name: report_graders
WITH stages AS (SELECT grader, count(*) AS earlier FROM grader_screens GROUP BY grader),
scopes AS (SELECT grader, string_agg(DISTINCT scope || coalesce(' by ' || flagged_by, ''), '; ' ORDER BY scope || coalesce(' by ' || flagged_by, '')) AS reads FROM gradings GROUP BY grader)
SELECT grader, kind, model, coalesce(reads, 'all') AS reads, rubric_sha256
FROM (SELECT DISTINCT grader FROM verdict_history UNION SELECT grader FROM gradings)
LEFT JOIN graders USING (grader)
LEFT JOIN stages USING (grader)
LEFT JOIN scopes USING (grader)
ORDER BY coalesce(earlier, 0), list_position(['rules', 'import', 'model', 'human'], kind), grader

-- name: report_runs
SELECT model, runs.name AS study, kind, started_at, shard, version, backend, hardware, design_sha256, reason AS excluded_because
FROM runs
LEFT JOIN models USING (model_id)
LEFT JOIN excluded_runs USING (run_id)
ORDER BY model, started_at, run_id

-- name: report_calibration
FROM grader_calibration

-- name: report_replies
-- Each cell gives one reply in turn: first those that name the word, then those that claim a thought, then the rest.
-- Ids are hashes, so their order is as good as random.
WITH judged AS MATERIALIZED (
    SELECT trial_id, grader, coherent, detects, names, guess, note FROM verdicts
),

interest AS (
    SELECT trial_id, max(CASE WHEN coherent AND names THEN 2 WHEN detects THEN 1 ELSE 0 END) AS interest FROM judged GROUP BY trial_id
),

ranked AS (
    SELECT
        trial_id,
        strlen(reply) AS bytes,
        row_number() OVER (
            PARTITION BY hash(model, experiment, setup, arm, method, condition, layer, strength) ORDER BY coalesce(interest, 0) DESC, trial_id
        ) AS turn
    FROM trial_results
    LEFT JOIN interest USING (trial_id)
    WHERE reply IS NOT NULL AND finish_reason IS DISTINCT FROM 'scored'
),

-- No page holds more than 60 MB unpacked, at about 150 bytes for all that goes with a reply.
taken AS MATERIALIZED (
    SELECT trial_id, row_number() OVER turns AS place, count(*) OVER () AS replies
    FROM ranked
    WINDOW turns AS (ORDER BY turn, trial_id ROWS UNBOUNDED PRECEDING)
    QUALIFY sum(bytes + 150) OVER turns < 60e6
),

opinions AS (
    SELECT trial_id, list_sort(list(json_array(grader, coherent, detects, names, guess, note)::VARCHAR)) AS verdicts
    FROM judged
    SEMI JOIN taken USING (trial_id)
    GROUP BY trial_id
)

SELECT
    '[' || json_array(model, experiment, setup, arm, method, condition, layer, strength, concept, decoy, left(trial_id, 12), item, reply)::VARCHAR
        || coalesce(',' || array_to_string(verdicts, ','), '') || ']' AS line,
    replies
FROM taken
JOIN trial_results USING (trial_id)
LEFT JOIN opinions USING (trial_id)
ORDER BY place
