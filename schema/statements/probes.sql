-- Fitting truth probes.

-- name: probe_sets_with_designs
-- One row per model, set-up and seed.
WITH designs AS (
    SELECT model_id, setup, seed, max(
        json_array_length(design, '$.sentience.training') + json_array_length(design, '$.sentience.general')
        + json_array_length(design, '$.sentience.experience')
    ) AS claims
    FROM (SELECT DISTINCT model_id, setup, seed, run_id FROM probe_trials)
    JOIN runs USING (run_id, model_id)
    GROUP BY ALL
)

SELECT
    probe_sets.*, claims, layers, width,
    trials_sha256 IN (SELECT trials_sha256 FROM stored_probe_fits WHERE split = 0) AS fitted
FROM probe_sets
JOIN designs USING (model_id, setup, seed)
JOIN stored_models USING (model_id)
ORDER BY model, setup, seed

-- name: trials_of_probe_set
SELECT trial_id, bank, fact, subject, polarity, truth
FROM probe_trials
WHERE model_id = $1 AND setup = $2 AND seed = $3 AND finish_reason <> 'failed'
ORDER BY trial_id

-- name: layers_of_all_trials
-- The layers at which every one of the trials $1 has its activations.
SELECT layer
FROM activations
SEMI JOIN (SELECT unnest($1::VARCHAR[]) AS trial_id) USING (trial_id)
GROUP BY layer
HAVING count(DISTINCT trial_id) = len($1::VARCHAR[])
ORDER BY layer

-- name: activations_between_layers
SELECT trial_id, layer, residual FROM activations WHERE layer BETWEEN $1 AND $2 AND trial_id IN (SELECT unnest($3::VARCHAR[]))

-- name: headline_probe_accuracy
SELECT model, setup, seed, probe, layer, bank, trials, accuracy, cluster_low, cluster_high
FROM probe_accuracy
WHERE chosen AND subset = 'all'
ORDER BY model, setup, seed, probe, bank DESC
