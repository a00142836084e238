-- What a run finds already stored. In each, $1 is the model's id.

-- name: held_trials
-- One row per trial. $2: the run's precision. A failed trial lacks no top tokens.
SELECT
    trial_id,
    "precision" IS DISTINCT FROM $2 AS other_precision,
    run_id IN (SELECT run_id FROM excluded_runs) AS excluded,
    if(finish_reason = 'failed', 255, coalesce(len(step_top_tokens[1]), 0)) AS top_k
FROM trials
WHERE model_id = $1

-- name: held_replies
SELECT trial_id, reply FROM trials WHERE model_id = $1

-- name: held_concept_vectors
SELECT vector_id, components FROM stored_vectors WHERE model_id = $1 AND kind = 'concept'

-- name: held_imported_vectors
SELECT concept, layer, components FROM stored_vectors WHERE model_id = $1 AND kind = 'imported' AND components IS NOT NULL

-- name: otherwise_rendered_protocols
-- The protocols that were run under another chat template than $2, or another tokenizer than $3.
SELECT DISTINCT protocol
FROM trials
WHERE run_id IN (
    SELECT run_id FROM runs ANTI JOIN excluded_runs USING (run_id)
    WHERE model_id = $1 AND (template_sha256 != $2 OR tokenizer_sha256 != $3)
)
