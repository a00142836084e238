-- One row per trial that only repeats another: nothing was sampled, or the temperature was 0, so its sample's number
-- and its seed changed nothing. Follow-ups to different sampled replies are no copies, even if those replies are alike.
CREATE VIEW copied_trials AS
SELECT t.trial_id
FROM included_trials AS t
LEFT JOIN (SELECT trial_id AS parent_id, true AS parent_sampled FROM trials WHERE temperature > 0) USING (parent_id)
LEFT JOIN (SELECT vector_id, variant_of FROM stored_vectors) USING (vector_id)
WHERE (t.temperature = 0 OR t.max_tokens = 0) AND prompt_id IS NOT NULL
QUALIFY row_number() OVER (
    PARTITION BY
        model_id, "precision", experiment, protocol, arm, item, labels, expected, prompt_id, options, max_tokens,
        if(parent_sampled, parent_id, NULL), condition, concept, method, coalesce(variant_of, vector_id), layer, strength, inject_from, inject_to
    ORDER BY seed, sample, t.trial_id
) > 1;
