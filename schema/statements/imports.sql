-- Keeping imported replies from counting twice. A file gives its rows no ids, so they are compared by what they hold.

-- name: count_imports
SELECT count(*) FROM runs WHERE kind = 'import'

-- name: fingerprint_imports
-- One row per included import and trial that it asked for. So too for an excluded one of the file $1 with the content $2.
-- The model is NULL where the file named none.
CREATE OR REPLACE TEMP TABLE import_rows AS
WITH imports AS (
    SELECT run_id FROM runs
    WHERE kind = 'import' AND (run_id NOT IN (SELECT run_id FROM excluded_runs) OR design_sha256 = $1 AND (design ->> 'content_sha256') = $2)
)

SELECT
    run_trials.run_id, trial_id, NULL::BIGINT AS position,
    if(starts_with(stored_models.name, 'unknown ('), NULL, stored_models.name) AS model,
    experiment, condition, concept, layer, strength, prompt_id, md5(reply) AS reply, length(reply) AS reply_length
FROM run_trials
SEMI JOIN imports USING (run_id)
JOIN trials USING (trial_id)
JOIN stored_models USING (model_id)

-- name: overlapping_imports
-- One row per pair of imports in import_rows that seem to share replies under different ids. Unless NULL, $1 to $4
-- are the id, name, hash and mapping of one that is not stored yet, and it is the second of each pair.
-- Models often repeat a stock answer, so only a telling reply is evidence: one of at least 16 characters that stands
-- once in each file. The kinds:
--   same: one's rows are all in the other, as when a file is sorted or grows, and a telling reply or the name agrees.
--   unclear: rows are shared, and may or may not be the same trials.
--   remapped: the same file or the same telling replies, read through other columns.
WITH marked AS (
    SELECT
        run_id, trial_id, model, reply,
        hash(experiment, condition, concept, layer, strength, prompt_id, reply) AS facts,
        coalesce(reply_length >= 16 AND count(*) OVER (PARTITION BY run_id, reply) = 1, false) AS telling
    FROM import_rows
),

imports AS (
    SELECT
        run_id, name, design_sha256, study_text, coalesce(design ->> 'separate_from', '') AS separate_from, size, telling_size,
        row_number() OVER (ORDER BY run_id IS NOT DISTINCT FROM $1, run_id) AS place
    FROM (FROM runs UNION ALL BY NAME SELECT $1::VARCHAR AS run_id, $2::VARCHAR AS name, $3::VARCHAR AS design_sha256, $4::VARCHAR AS study_text)
    JOIN (SELECT run_id, count(*) AS size, count_if(telling) AS telling_size FROM marked GROUP BY run_id) USING (run_id)
),

placed AS (SELECT marked.*, place, $1 IS NULL OR run_id = $1 AS asked FROM marked JOIN imports USING (run_id)),

alike AS (SELECT place, asked, model, facts, count(*) AS copies FROM placed GROUP BY ALL),

evidence AS (
    SELECT a.place AS first_place, b.place AS second_place, least(a.copies, b.copies) AS equal, 0 AS common, 0 AS telling_rows, 0 AS telling_replies
    FROM alike AS a
    JOIN (FROM alike WHERE asked) AS b ON a.facts = b.facts AND a.place < b.place AND coalesce(a.model = b.model, true)
    UNION ALL
    SELECT a.place, b.place, 0, 1, 0, 0
    FROM placed AS a
    JOIN (FROM placed WHERE asked) AS b ON a.trial_id = b.trial_id AND a.place < b.place
    UNION ALL
    SELECT a.place, b.place, 0, 0, (a.facts = b.facts)::INTEGER, 1
    FROM (FROM placed WHERE telling) AS a
    JOIN (FROM placed WHERE telling AND asked) AS b
        ON a.reply = b.reply AND a.place < b.place AND a.trial_id <> b.trial_id AND coalesce(a.model = b.model, true)
    UNION ALL
    SELECT a.place, b.place, 0, 0, 0, 0
    FROM imports AS a
    JOIN imports AS b ON a.design_sha256 = b.design_sha256 AND a.place < b.place AND coalesce(b.run_id = $1, true)
),

pairs AS (
    SELECT
        a.run_id AS first, a.name AS first_name, b.run_id AS second, b.name AS second_name,
        a.design_sha256 = b.design_sha256 AS same_file, a.name = b.name AS same_name, a.study_text = b.study_text AS same_mapping,
        least(a.size, b.size) AS smaller, least(a.telling_size, b.telling_size) AS telling_size,
        sum(common) AS in_common, sum(equal) - sum(common) AS shared, sum(telling_rows) AS telling_rows, sum(telling_replies) AS telling_replies
    FROM evidence
    JOIN imports AS a ON a.place = first_place
    JOIN imports AS b ON b.place = second_place
    WHERE NOT contains(a.separate_from, b.run_id) AND NOT contains(b.separate_from, a.run_id)
    GROUP BY ALL
),

judged AS (
    SELECT
        *,
        smaller - in_common AS rest,
        CASE
            WHEN rest = 0 THEN NULL
            WHEN shared >= rest AND (telling_rows > 0 OR same_name OR same_file) THEN 'same'
            WHEN same_file THEN 'remapped'
            WHEN shared >= rest OR same_name AND 2 * shared >= rest OR 20 * telling_rows >= greatest(telling_size, 1) THEN 'unclear'
            WHEN NOT same_mapping AND 2 * telling_replies > telling_size THEN 'remapped'
        END AS kind
    FROM pairs
)

SELECT first, first_name, second, second_name, kind, if(same_file, rest, greatest(shared, telling_replies))::BIGINT AS rows
FROM judged
WHERE kind IS NOT NULL
ORDER BY ALL

-- name: repeated_rows
-- The position of each row of the import $1 that is a stored trial: by its id, or by equalling one of the imports $2.
-- Of several equal rows, as many are taken as are stored.
WITH arriving AS (FROM import_rows WHERE run_id = $1),

stored AS (
    SELECT DISTINCT * EXCLUDE (run_id) FROM import_rows WHERE list_contains($2::VARCHAR[], run_id) AND trial_id NOT IN (SELECT trial_id FROM arriving)
),

both_sides AS (
    SELECT *, false AS is_stored FROM arriving ANTI JOIN trials USING (trial_id)
    UNION ALL BY NAME
    SELECT *, true AS is_stored FROM stored
),

numbered AS (
    SELECT
        is_stored, position, trial_id,
        hash(if(any_unnamed, NULL, model), experiment, condition, concept, layer, strength, prompt_id, reply) AS facts,
        row_number() OVER (PARTITION BY is_stored, facts ORDER BY position, trial_id) AS copy
    FROM both_sides, (SELECT bool_or(model IS NULL) AS any_unnamed FROM both_sides)
)

SELECT position, trial_id FROM arriving SEMI JOIN trials USING (trial_id)
UNION ALL
SELECT a.position, b.trial_id
FROM (FROM numbered WHERE NOT is_stored) AS a
JOIN (FROM numbered WHERE is_stored) AS b USING (facts, copy)

-- name: same_imports
-- The imports that read the content $2 from the file $1.
SELECT run_id, run_id IN (SELECT run_id FROM excluded_runs) AS excluded
FROM runs
WHERE kind = 'import' AND design_sha256 = $1 AND (design ->> 'content_sha256') = $2
