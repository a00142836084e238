-- One row per run and pool that it stored trials in, or per run if it stored none. A pool is the trials of one model,
-- experiment and set-up, which queries count together whichever study ran them.
CREATE VIEW run_pools AS
WITH stored AS (
    SELECT
        run_id, model_id, experiment, protocol, temperature, max_tokens, "precision",
        count(*) FILTER (excluded_trials.trial_id IS NULL) AS trials, count(excluded_trials.trial_id) AS excluded
    FROM trials
    LEFT JOIN excluded_trials ON excluded_trials.trial_id = trials.trial_id
    GROUP BY ALL
)

SELECT
    runs.run_id, coalesce(stored.model_id, runs.model_id) AS model_id, name AS study, started_at, design_sha256, scorer, experiment,
    setup_of(protocol, temperature, max_tokens, "precision") AS setup,
    coalesce(trials, 0) AS trials, -- Trials stored, less the excluded.
    coalesce(excluded, 0) AS excluded, -- Those excluded.
    design_sha256 = first(design_sha256) OVER (
        PARTITION BY coalesce(stored.model_id, runs.model_id), name ORDER BY experiment IS NULL, started_at, runs.run_id
    ) AS is_first_design -- No earlier run of this study and model stored trials under another design.
FROM runs
LEFT JOIN stored ON stored.run_id = runs.run_id;
