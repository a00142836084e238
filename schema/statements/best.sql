-- name: best_settings
-- For models of $1 blocks and the width $2: any unfinished run of the study whose text is $3, then one row per injection
-- study, the unfinished first and then the largest. It goes by the scorer that the run itself used, so that grading the
-- replies again does not move the setting.
WITH unfinished AS MATERIALIZED (
    SELECT DISTINCT model, study, done, planned FROM summary WHERE done < planned
),

injected AS (
    SELECT model, model_id, setup, method, run_id, concept, concept_index
    FROM trial_results
    WHERE experiment = 'injection' AND condition = 'concept'
),

studies AS (
    SELECT
        injected.model, injected.model_id, setup, method, count(*) AS size,
        arg_min(runs, (started_at, runs.run_id)) AS run,
        min(printf('the study %s has run %d of its %d trials', study, done, planned)) AS progress,
        list(DISTINCT concept) FILTER (concept_index % 2 = 0) AS choosers,
        list(DISTINCT (concept_index, concept)) FILTER (concept_index % 2 = 1) AS odd
    FROM injected
    JOIN runs ON runs.run_id = injected.run_id AND runs.design IS NOT NULL
    LEFT JOIN unfinished ON unfinished.model = injected.model AND study = runs.name
    GROUP BY ALL
),

latest_runs AS (
    FROM runs
    WHERE kind = 'run'
    QUALIFY row_number() OVER (PARTITION BY model_id, name ORDER BY started_at DESC, run_id) = 1
),

settings AS (
    SELECT model_id, design, true AS begun
    FROM latest_runs
    JOIN (SELECT model_id, model FROM models) USING (model_id)
    SEMI JOIN (SELECT model, study AS name FROM unfinished) USING (model, name)
    ANTI JOIN excluded_runs USING (run_id)
    WHERE study_text = $3
    UNION ALL BY NAME
    SELECT
        model_id, run.design AS design, false AS begun, layer, strength, choosers, [pair[2] FOR pair IN list_sort(odd)] AS others,
        progress, size, setup, method,
        printf('the best of %d settings in the study %s (set-up %s), chosen on other concepts: %d named and %d detected of %d, by %s',
            settings, run.name, setup, coalesce(chosen_named, 0), coalesce(chosen_detected, 0), chosen_out_of, grader) AS source
    FROM studies
    LEFT JOIN heldout_best_setting USING (model, setup, method)
    WHERE grader = run.scorer OR progress IS NOT NULL
)

SELECT
    model_id, begun, design, coalesce(layer, 0) AS layer, coalesce(strength, 0) AS strength, choosers, others,
    coalesce(source, '') AS source, coalesce(progress, '') AS unfinished
FROM settings
JOIN stored_models USING (model_id)
WHERE layers = $1 AND width = $2
ORDER BY begun DESC, progress IS NULL, size DESC, setup, method
