-- One row each time that probes were fitted. Only current fits reach probe_readings and the queries.
CREATE VIEW probe_fits AS
SELECT
    fits.fit_id, models.model, fits.setup, fits.seed, fits.split,
    CASE
        WHEN probe_sets.trials IS NULL THEN 'stale'
        WHEN row_number() OVER (
            PARTITION BY fits.trials_sha256, fits.split ORDER BY len(fits.layers) DESC, fits.fitted_at DESC, fits.fit_id
        ) > 1 THEN 'superseded'
        ELSE 'current'
    END AS status, -- current; stale, once trials were added or excluded; or superseded, by a later fit or one over more layers.
    fits.fitted_at,
    fits.version, -- Of beastdb.
    fits.layers, -- The layers that it was fitted at, in rising order.
    fits.model_id, fits.trials_sha256
FROM stored_probe_fits AS fits
LEFT JOIN models ON models.model_id = fits.model_id
LEFT JOIN probe_sets ON probe_sets.trials_sha256 = fits.trials_sha256;
