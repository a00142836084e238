-- One row per trial, direction, layer and token that a study projected on, without the excluded.
CREATE VIEW projections AS
SELECT
    trial_id, direction,
    layer, -- The block whose output was read, from 0.
    token, projection,
    projection / nullif(residual_norm, 0) AS cosine, -- Of the residual with the vector.
    residual_norm, vector_id
FROM stored_projections
ANTI JOIN excluded_trials USING (trial_id);
