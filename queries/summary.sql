-- version: 2
-- question: What does this file hold: what was planned, what has run, what failed and what is graded?
-- grain: One row per model, study or imported file, and grader.
-- note: Studies share trials. Each counts under the study that ran it, except in done, which is the progress of the
--   latest design whoever ran its trials.
WITH stored AS MATERIALIZED (
    SELECT
        run_id, model_id, experiment, count(*) AS trials, count(excluded_trials.trial_id) AS excluded,
        count(*) FILTER (finish_reason = 'failed' AND excluded_trials.trial_id IS NULL) AS failed
    FROM trials
    LEFT JOIN excluded_trials ON excluded_trials.trial_id = trials.trial_id
    GROUP BY ALL
),

run_models AS MATERIALIZED (
    SELECT
        runs.run_id, coalesce(stored.model_id, runs.model_id) AS model_id, kind, name AS study,
        started_at, design_sha256, shard, if(kind = 'run', planned_trials, NULL) AS planned_trials, if(kind = 'run', reused_trials, 0) AS reused_trials,
        coalesce(sum(trials), 0) AS trials, coalesce(sum(excluded), 0) AS excluded, coalesce(sum(failed), 0) AS failed, list(experiment) AS experiments
    FROM runs
    LEFT JOIN stored ON stored.run_id = runs.run_id
    GROUP BY ALL
),

-- What a run found stored of its shard, with all that the shard has added since.
shards AS (
    SELECT
        *,
        coalesce(reused_trials, 0) + sum(trials) OVER (shard_runs ORDER BY started_at DESC) AS done_since,
        row_number() OVER shard_runs = 1 AS stands_for_shard
    FROM run_models
    WINDOW shard_runs AS (PARTITION BY model_id, kind, study, design_sha256, shard)
),

shards_done AS (
    SELECT *, max(done_since) OVER (PARTITION BY model_id, kind, study, design_sha256, shard) AS shard_done
    FROM shards
),

-- Shards add up only within one way of cutting the study.
progress AS (
    SELECT
        *,
        sum(shard_done) FILTER (stands_for_shard) OVER (PARTITION BY model_id, kind, study, design_sha256, split_part(shard, '/', 2)) AS done,
        design_sha256 = first(design_sha256) OVER (PARTITION BY model_id, kind, study ORDER BY started_at DESC, run_id) AS is_latest
    FROM shards_done
),

studies AS (
    SELECT
        model_id, kind, study, count(*) AS runs, max(started_at) AS started_at,
        max(planned_trials) FILTER (is_latest) AS planned,
        max(done) FILTER (is_latest) AS done,
        sum(trials - excluded) AS trials, sum(failed) AS failed, sum(excluded) AS excluded,
        array_to_string(list_sort(list_distinct(flatten(list(experiments)))), ', ') AS experiments
    FROM progress
    GROUP BY ALL
),

attempts AS (
    SELECT trial_id, grader, true AS is_graded FROM verdicts
    UNION ALL
    SELECT trial_id, grader, false
    FROM verdict_history
    SEMI JOIN (SELECT trial_id, grader FROM verdict_history WHERE status = 'failed') USING (trial_id, grader)
    GROUP BY trial_id, grader
    HAVING arg_max(status, graded_at) = 'failed'
        AND arg_max(status, graded_at) FILTER (status <> 'failed') IS DISTINCT FROM 'graded'
),

grading_by_run AS (
    SELECT run_id, model_id, grader, count(*) FILTER (is_graded) AS graded, count(*) FILTER (NOT is_graded) AS grading_failed
    FROM included_trials
    JOIN attempts USING (trial_id)
    GROUP BY ALL
),

grading AS (
    SELECT model_id, kind, study, grader, sum(graded) AS graded, sum(grading_failed) AS grading_failed
    FROM grading_by_run
    JOIN run_models USING (run_id, model_id)
    GROUP BY ALL
)

SELECT
    model,
    study,
    grader,
    planned, -- Trials in the study's latest design, over all shards. NULL for an import.
    CASE WHEN done > planned THEN planned ELSE done END::BIGINT AS done, -- Those of them that are stored.
    trials::BIGINT AS trials, -- Trials that the study's runs stored, less the excluded.
    failed::BIGINT AS failed,
    coalesce(graded, 0)::BIGINT AS graded, -- Those with this grader's verdict.
    coalesce(grading_failed, 0)::BIGINT AS grading_failed, -- Those that it tried, and still has no verdict on.
    excluded::BIGINT AS excluded, -- Trials of runs that are left out of the analysis.
    runs, -- Times that it was started.
    kind, -- run or import.
    nullif(experiments, '') AS experiments, -- Those that it has trials of.
    started_at -- Of the latest run, in UTC.
FROM studies
LEFT JOIN models USING (model_id)
LEFT JOIN grading USING (model_id, kind, study)
ORDER BY model, study, kind, graded DESC, grader;
