-- One row per trial, layer and token whose residual a study asked to keep, without the excluded.
CREATE VIEW residuals AS
SELECT
    trial_id,
    layer, -- The block whose output was read, from 0.
    token,
    components -- The residual, after the layer's edits.
FROM stored_residuals
ANTI JOIN excluded_trials USING (trial_id);
