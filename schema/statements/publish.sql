-- What a bundle is made from, and says of itself.

-- name: published_concepts
SELECT DISTINCT concept FROM trials

-- name: reviewers
-- In the order of their first verdicts, which tells nothing of their names.
SELECT grader
FROM graders
LEFT JOIN (SELECT grader, min(graded_at) AS began FROM verdict_history GROUP BY grader) USING (grader)
WHERE kind = 'human'
ORDER BY began, md5(grader)

-- name: additions
-- The tables, columns and views in the file that are not beastdb's.
WITH ours AS (
    SELECT table_name, column_name FROM duckdb_columns() WHERE database_name = 'memory' AND schema_name = 'beastdb_waiting'
),

stored AS (
    SELECT table_name, column_name, schema_name = 'main' AND table_name IN (SELECT table_name FROM ours) AS in_ours
    FROM duckdb_columns()
    WHERE database_name = 'beastdb'
        AND NOT (schema_name = 'main' AND table_name IN (SELECT name FROM beastdb.main.beastdb_definitions))
)

SELECT DISTINCT if(in_ours, table_name || '.' || column_name, table_name)
FROM stored
WHERE NOT in_ours OR (table_name, column_name) NOT IN (SELECT (table_name, column_name) FROM ours)
ORDER BY 1

-- name: published_models
SELECT model, revision, licence FROM models ORDER BY model

-- name: published_columns
SELECT table_name, t.comment AS about, column_name, data_type, c.comment AS meaning
FROM duckdb_tables() AS t
JOIN duckdb_columns() AS c USING (table_oid, table_name)
WHERE t.database_name = 'beastdb'
ORDER BY table_name, column_index

-- name: published_gaps
-- What the published tables lack, whether this bundle or an earlier one left it out.
WITH kept AS (
    SELECT count(layer) AS kept_layers, any_value(layers) AS layers
    FROM (SELECT trial_id, model_id FROM trials WHERE experiment IN ('probe_training', 'probe_general', 'sentience') AND finish_reason <> 'failed')
    JOIN stored_models USING (model_id)
    LEFT JOIN (SELECT trial_id, layer FROM activations) USING (trial_id)
    GROUP BY trial_id
)

SELECT
    count(*) FILTER (kept_layers = 0) AS without_activations,
    count(*) FILTER (kept_layers > 0 AND kept_layers < layers) AS with_some_activations,
    (SELECT count(*) FROM probe_layers ANTI JOIN probe_weights USING (fit_id, probe, layer)) AS without_weights,
    (SELECT count(*) FROM stored_vectors WHERE components IS NULL) AS without_components,
    (SELECT count(*) FROM trials WHERE reply_tokens IS NULL AND reply_logprobs IS NOT NULL AND reply IS NOT NULL) AS without_tokens
FROM kept
