-- Running stored trials again.

-- name: models_by_name
SELECT model_id, name, revision FROM stored_models ORDER BY name, model_id

-- name: trials_starting_with
-- Two are enough to show that the prefix $1 is ambiguous.
SELECT trial_id FROM trials WHERE starts_with(trial_id, $1) ORDER BY ALL LIMIT 2

-- name: replayable_trials
-- One row per trial that can run again: those with the ids $1, or without any, $4 trials of the models $2 (or of all)
-- drawn by the seed $3. Imports cannot, nor trials whose vector was left out of a published file.
WITH whole_vectors AS (
    SELECT vector_id FROM stored_vectors WHERE components IS NOT NULL
),

replayable AS (
    FROM trials
    SEMI JOIN (FROM prompts WHERE tokens IS NOT NULL) USING (prompt_id)
    ANTI JOIN (FROM stored_edits ANTI JOIN whole_vectors USING (vector_id)) USING (trial_id)
    WHERE max_tokens IS NOT NULL AND (condition = 'none' OR scale IS NOT NULL AND vector_id IN (FROM whole_vectors))
),

chosen AS (
    SELECT trial_id
    FROM replayable
    WHERE CASE
        WHEN len($1::VARCHAR[]) > 0 THEN trial_id IN (SELECT unnest($1::VARCHAR[]))
        ELSE trial_id NOT IN (SELECT trial_id FROM excluded_trials) AND (len($2::VARCHAR[]) = 0 OR list_contains($2::VARCHAR[], model_id))
    END
    ORDER BY md5(trial_id || $3::VARCHAR)
    LIMIT $4
)

SELECT
    trial_id, run_id, model_id, experiment, condition, backend, prompt_id, reasoning_tokens,
    temperature, max_tokens, finish_reason, reply_tokens, reply_logprobs, top_tokens, top_logits
FROM trials
SEMI JOIN chosen USING (trial_id)
ORDER BY model_id, trial_id

-- name: edits_of_trials
SELECT trial_id, op, layer, from_token, to_token, scale, vector_id
FROM trial_edits
WHERE trial_id IN (SELECT unnest($1::VARCHAR[]))
ORDER BY trial_id, step

-- name: stops_of_runs
SELECT run_id, stop_tokens, stop_text FROM runs WHERE stop_tokens IS NOT NULL

-- name: prompt_tokens
SELECT prompt_id, tokens FROM prompts WHERE prompt_id IN (SELECT unnest($1::VARCHAR[]))

-- name: vector_components
SELECT vector_id, components FROM stored_vectors WHERE vector_id IN (SELECT unnest($1::VARCHAR[]))
