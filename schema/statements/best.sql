-- name: best_settings
-- One row per injection study on a model of $1 blocks and the width $2, the largest first. It goes by the scorer that
-- the run itself used, so that grading the replies again later does not move a framing test that is under way.
WITH injected AS (
    SELECT model, model_id, setup, method, run_id, concept, concept_index
    FROM trial_results
    WHERE experiment = 'injection' AND condition = 'concept'
),

studies AS (
    SELECT
        model, injected.model_id, setup, method, count(*) AS size,
        arg_min(runs, (started_at, runs.run_id)) AS run,
        list(DISTINCT concept) FILTER (concept_index % 2 = 0) AS choosers,
        list(DISTINCT (concept_index, concept)) FILTER (concept_index % 2 = 1) AS odd
    FROM injected
    JOIN runs ON runs.run_id = injected.run_id AND runs.design IS NOT NULL
    GROUP BY ALL
)

SELECT
    model_id, layer, strength, run.design AS design, choosers, [pair[2] FOR pair IN list_sort(odd)] AS odd,
    printf('the best of %d settings in the study %s (set-up %s), chosen on other concepts: %d named and %d detected of %d, by %s',
        settings, run.name, setup, coalesce(chosen_named, 0), coalesce(chosen_detected, 0), chosen_out_of, grader) AS source
FROM heldout_best_setting
JOIN studies USING (model, setup, method)
JOIN stored_models USING (model_id)
WHERE grader = run.scorer AND layers = $1 AND width = $2
ORDER BY size DESC, setup, method
