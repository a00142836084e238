-- What a run finds already stored. In each, $1 is the model's id.

-- name: held_trials
-- One row per trial. $2 to $6: the run's precision, design, template, tokenizer and shard. A failed trial lacks no top tokens.
WITH study AS ( -- resumed is as in the run_trials view.
    SELECT run_id, template_sha256 = $4 AND tokenizer_sha256 = $5 AND $6 IN ('', coalesce(shard, '')) AS resumed
    FROM runs
    WHERE model_id = $1 AND design_sha256 = $3
)

SELECT
    trial_id,
    "precision" IS DISTINCT FROM $2 AS other_precision,
    trial_id IN (SELECT trial_id FROM excluded_trials) AS excluded,
    finish_reason IS NOT DISTINCT FROM 'failed' AS failed,
    coalesce(resumed, false) AS resumed,
    study.run_id IS NOT NULL AS own_study,
    own_study OR trial_id IN (SELECT trial_id FROM trial_requests SEMI JOIN study USING (run_id)) AS asked,
    if(finish_reason = 'failed', 255, coalesce(len(step_top_tokens[1]), 0)) AS top_k
FROM trials
LEFT JOIN study USING (run_id)
WHERE model_id = $1

-- name: held_replies
SELECT trial_id, reply, reply_tokens, reasoning_tokens FROM trials WHERE model_id = $1

-- name: held_computed_vectors
SELECT vector_id, components FROM stored_vectors WHERE model_id = $1 AND kind NOT IN ('random', 'imported', 'file', 'probe') AND variant_of IS NULL

-- name: held_readouts
-- Those of every model, since a shard may hold the readouts of a trial that is in its base.
SELECT trial_id, readout_id FROM trial_readouts

-- name: probe_directions
-- The weights of the probe $2 at each layer, on the first split. The fit stands as their concept.
SELECT fit_id AS concept, layer, weights AS components
FROM probe_weights
JOIN probe_fits USING (fit_id)
WHERE model_id = $1 AND probe = $2 AND status = 'current' AND split = 0

-- name: held_imported_vectors
SELECT concept, layer, components FROM stored_vectors WHERE model_id = $1 AND kind = 'imported' AND components IS NOT NULL

-- name: otherwise_rendered_protocols
-- The protocols that were run under another chat template than $2, or another tokenizer than $3.
SELECT DISTINCT protocol
FROM included_trials
WHERE run_id IN (SELECT run_id FROM runs WHERE model_id = $1 AND (template_sha256 != $2 OR tokenizer_sha256 != $3))

-- name: otherwise_stopped_protocols
-- The protocols whose replies were sampled under other stop tokens than $2. A run from before format 2 did not record
-- them. It is listed if it had the design $3, and the shard $4 is the whole, which must then find its trials again.
SELECT DISTINCT protocol
FROM included_trials
WHERE max_tokens > 0 AND run_id IN (
    SELECT run_id FROM runs WHERE model_id = $1 AND coalesce(stop_tokens <> $2::INTEGER[], design_sha256 = $3 AND $4 = '')
)

-- name: prompt_samples
-- One conversation of each run and protocol.
WITH chosen AS (
    SELECT protocol, min(prompt_id) AS prompt_id FROM included_trials WHERE model_id = $1 GROUP BY run_id, protocol
)

SELECT DISTINCT protocol, messages, rendered, tokens
FROM chosen
JOIN prompts USING (prompt_id)
WHERE tokens IS NOT NULL AND messages <> '[]'
