-- One row per model, design and contrast that a study declared, without the excluded runs.
CREATE VIEW declared_contrasts AS
WITH designs AS (
    SELECT model_id, design_sha256, min(name) AS study, min(started_at) AS declared_at, json_extract(min(design), '$.experiments') AS experiments
    FROM runs
    ANTI JOIN excluded_runs USING (run_id)
    WHERE kind = 'run' AND contains(design, '"contrasts"')
    GROUP BY model_id, design_sha256
),

listed AS (
    SELECT *, unnest(json_extract(json_extract(experiments, '$.' || experiment), '$.contrasts[*]')) AS declaration
    FROM (SELECT *, unnest(json_keys(experiments)) AS experiment FROM designs)
)

SELECT
    model, study, experiment,
    json_extract_string(declaration, '$.name') AS contrast, -- Its name, which is its finding's.
    json_extract_string(declaration, '$.measure') AS measure, -- What is claimed to be higher.
    json_merge_patch(coalesce(json_extract(declaration, '$.where'), '{}'), json_extract(declaration, '$.of'))::VARCHAR
        AS higher, -- JSON: the arm, condition and levels of the trials in which it is claimed to be higher.
    json_merge_patch(coalesce(json_extract(declaration, '$.where'), '{}'), json_extract(declaration, '$.against'))::VARCHAR
        AS lower, -- Likewise for those that it is set against.
    array_to_string([key || ' = ' || json_extract_string(declaration, '$.against.' || key) FOR key IN json_keys(declaration, '$.against')], ', ')
        AS against, -- What sets those apart, in words.
    declared_at, -- When the design was first run, in UTC.
    design_sha256, model_id
FROM listed
LEFT JOIN models USING (model_id);
