-- One row per model and layer that a current probe reads. A published file keeps activations and weights for these.
CREATE VIEW probe_chosen_layers AS
SELECT DISTINCT
    model_id, model,
    layer -- The block whose output the probe reads, from 0.
FROM probe_fits
JOIN probe_layers USING (fit_id)
WHERE status = 'current' AND chosen;
