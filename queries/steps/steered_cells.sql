-- One row per model, method, layer and strength that the steering check has tested.
CREATE VIEW steered_cells AS
SELECT
    model, method, layer, strength,
    bool_or(steered) AS steered -- The steering check shows this injection to steer. NULL where it has not been run.
FROM steering_contrasts
GROUP BY ALL;
