-- Listing and excluding runs.

-- name: run_progress
-- One row per run or import, the oldest first. A reply is first scored as it finishes.
WITH scored AS (
    SELECT trial_id, min(graded_at) AS scored_at FROM verdict_history GROUP BY trial_id
),

saved AS (
    SELECT run_id, count(*) AS trials, count(*) FILTER (finish_reason = 'failed') AS failed, max(scored_at) AS last_reply
    FROM trials
    LEFT JOIN scored USING (trial_id)
    GROUP BY run_id
)

SELECT
    run_id, runs.name, model, model_id, design_sha256, shard, started_at, reason, last_reply,
    coalesce(planned_trials, 0) AS planned, coalesce(reused_trials, 0) AS reused,
    coalesce(trials, 0) AS trials, coalesce(failed, 0) AS failed
FROM runs
LEFT JOIN saved USING (run_id)
LEFT JOIN models USING (model_id)
LEFT JOIN excluded_runs USING (run_id)
ORDER BY started_at, run_id

-- name: runs_starting_with
-- Two are enough to show that the prefix $1 is ambiguous.
SELECT run_id FROM runs WHERE starts_with(run_id, $1) ORDER BY ALL LIMIT 2

-- name: exclusion_state
-- One row, for the run $1, on the trials that it made.
WITH made AS (
    SELECT trial_id FROM trials WHERE run_id = $1
    UNION
    SELECT trial_id FROM trial_requests WHERE run_id = $1 AND made
)

SELECT
    name,
    (SELECT count(*) FROM made) AS trials,
    (SELECT count(*) FROM made SEMI JOIN excluded_trials USING (trial_id)) AS left_out,
    run_id IN (SELECT run_id FROM excluded_runs) AS excluded,
    (SELECT max(decided_at) FROM run_exclusions WHERE run_id = $1) AS decided
FROM runs
WHERE run_id = $1
