-- The steering check's test: one row per model, set-up, method, layer and strength that has a control, which is the
-- matched random vectors, or without them the clean trials. Tests are adjusted over the grid.
CREATE VIEW steering_contrasts AS
WITH counts AS (
    SELECT
        *, struct_pack(model, setup) AS family, struct_pack(method, steering_method, layer, strength) AS place,
        mentions AS hits, searched AS out_of, 0 AS pending, temperature IS NOT DISTINCT FROM 0 AS certain
    FROM steering_counts
),

compared AS (
    SELECT family.*, place.*, difference, low, high, p_value, hash(family, place.method, place.steering_method) AS grid
    FROM against_controls('counts')
    QUALIFY control = max(control) OVER (PARTITION BY family, place)
)

SELECT * EXCLUDE (grid), difference > 0 AND p_adjusted < 0.05 AS steered
FROM benjamini_hochberg('compared');
