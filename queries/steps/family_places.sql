-- Where a finding is tested: one row per cell and place that the cell's trials count towards. cells names a table or
-- CTE with family (a struct that holds model), method, layer, strength, dose; usable, which says that the measurement
-- did not fail there; and promise, the contrast on the concepts at even positions.
-- A cell is working if it is usable and steered. One with no dose, as in an import, needs no check.
-- A place's scope is cell; pool, the usable cells, or if there are none all; working, where those are fewer; or held out,
-- the concepts at odd positions in the usable cell of most promise.
CREATE MACRO family_places(cells) AS TABLE
WITH place_cells AS (
    SELECT c.*, s.steered, usable AND coalesce(s.steered OR dose IS NULL, false) AS working
    FROM query_table(cells) AS c
    LEFT JOIN steered_cells AS s ON s.model = c.family.model AND s.method = c.method AND s.layer = c.layer AND s.strength = c.strength
),

place_scopes AS (
    SELECT
        *,
        unnest([
            'cell',
            if(usable OR NOT bool_or(usable) OVER grid, 'pool', NULL),
            if(working AND bool_or(usable AND NOT working) OVER grid, 'working', NULL),
            if(usable AND promise IS NOT NULL AND row_number() OVER (
                grid ORDER BY usable DESC, round(promise, 12) DESC NULLS LAST, abs(strength), layer, strength DESC
            ) = 1, 'held out', NULL)
        ]) AS scope
    FROM place_cells
    WINDOW grid AS (PARTITION BY family, method)
)

SELECT
    family, method, layer, strength, dose, usable, working, steered,
    if(
        scope IN ('pool', 'working'),
        struct_pack(method, scope, layer := NULL, strength := NULL, usable := true, working := true),
        struct_pack(method, scope, layer, strength, usable, working)
    ) AS place
FROM place_scopes
WHERE scope IS NOT NULL;
