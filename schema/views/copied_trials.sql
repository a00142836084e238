-- One row per trial that only repeats another: nothing was sampled, or the temperature was 0, so its sample's number
-- and its seed changed nothing. Follow-ups to different sampled replies are no copies, even if those replies are alike.
-- Nor are trials that reasoned otherwise, or whose edits, or whose parent's, drew other random directions.
-- The rest of an edit is in the protocol.
CREATE VIEW copied_trials AS
WITH edited AS (
    SELECT trial_id, hash(list(coalesce(variant_of, vector_id) ORDER BY step)) AS edit_vectors
    FROM stored_edits
    LEFT JOIN stored_vectors USING (vector_id)
    GROUP BY trial_id
),

certain AS (
    SELECT
        trial_id, experiment, seed, sample,
        hash(
            model_id, "precision", protocol, arm, item, labels, expected, prompt_id, options, max_tokens, if(parent_is_certain, NULL, parent_id),
            condition, concept, method, coalesce(variant_of, vector_id), layer, strength, inject_from, inject_to, edit_vectors, parent_vectors, reasoning
        ) AS likeness
    FROM included_trials
    LEFT JOIN (SELECT trial_id AS parent_id, true AS parent_is_certain FROM trials WHERE temperature = 0 OR max_tokens = 0) USING (parent_id)
    LEFT JOIN (SELECT vector_id, variant_of FROM stored_vectors WHERE variant_of IS NOT NULL) USING (vector_id)
    LEFT JOIN edited USING (trial_id)
    LEFT JOIN (SELECT trial_id AS parent_id, edit_vectors AS parent_vectors FROM edited) USING (parent_id)
    WHERE (temperature = 0 OR max_tokens = 0) AND prompt_id IS NOT NULL
)

SELECT trial_id, experiment
FROM certain
QUALIFY row_number() OVER (PARTITION BY experiment, likeness ORDER BY seed, sample, trial_id) > 1;
