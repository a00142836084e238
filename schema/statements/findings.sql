-- name: study_findings
-- The findings that rest on trials which the study called $study asked for. Those that the steering check bears on come with it.
WITH asked AS (
    SELECT DISTINCT model, setup, experiment
    FROM run_trials
    JOIN (SELECT run_id FROM runs WHERE name = $study::VARCHAR AND kind = 'run') USING (run_id)
    JOIN trial_results USING (trial_id)
    UNION -- A declared contrast stands under its design.
    SELECT model, setup_of(design_sha256, NULL, NULL, "precision"), experiment
    FROM declared_contrasts, (SELECT DISTINCT "precision" FROM setups)
    WHERE study = $study::VARCHAR
)

FROM findings
WHERE list_has_any(
    [[model, if(experiment = 'framing', experiment, setup)], if(experiment = 'sentience', NULL, [model, 'steering'])],
    (SELECT list([model, if(experiment IN ('framing', 'steering'), experiment, setup)]) FROM asked)
)

-- name: findable_effects
-- For $1 concepts, $2 cells, and $3, $4 and $5 concept, random and clean samples at the temperature $6. At 0, samples
-- are copies, and the clean rate is exact.
FROM findable_effects(
    $1::INTEGER, $2::INTEGER, if($6::DOUBLE = 0, least($3::INTEGER, 1), $3::INTEGER), $4::INTEGER, $5::INTEGER * if($6::DOUBLE = 0, 1e9, 1)
)

-- name: registered_otherwise
-- The studies that preregistered a file called $1 with another hash than $2.
SELECT DISTINCT name FROM preregistrations JOIN runs USING (run_id) WHERE query = $1 AND preregistrations.version = 0 AND query_sha256 <> $2 ORDER BY name
