-- Tests a contrast in the pool and in every cell, at 5% for them all: one row per family and method.
-- places names the rows of family_places. contrasts names a table or CTE with a row per family and place: effect, a
-- struct that holds difference, low and high; and p_above, the two-sided p-value where the difference is above 0, and 1 elsewhere.
-- Half of the 5% goes to the pool, and half to the cells by Simes's test. Each half is one-sided, so p_value is the
-- lesser of the two two-sided values.
CREATE MACRO family_test(places, contrasts) AS TABLE
WITH family_cells AS (
    SELECT
        family, method, count(*) AS cells, count(*) FILTER (usable) AS usable_cells, count(*) FILTER (working) AS working_cells,
        count(steered) FILTER (usable) AS checked_cells, max(dose) FILTER (usable) AS top_dose
    FROM query_table(places)
    WHERE place.scope = 'cell'
    GROUP BY family, method
),

family_contrasts AS (
    SELECT
        family, place.*, effect, p_above AS p_value, concat_ws(' ', 'layer ' || place.layer, printf('strength %g', place.strength)) AS cell,
        hash(family, place.method, place.scope, place.usable) AS grid
    FROM query_table(contrasts)
),

family_results AS (
    SELECT
        family, method,
        first(effect) FILTER (scope = 'pool') AS pooled,
        first(effect) FILTER (scope = 'working') AS worked,
        first(effect) FILTER (scope = 'held out') AS held_out,
        first(struct_pack(layer, strength)) FILTER (scope = 'held out') AS best,
        min(p_value) FILTER (scope = 'pool') AS pool_p,
        min(p_adjusted) FILTER (scope = 'cell' AND usable) AS cell_p,
        min(p_adjusted) FILTER (scope = 'cell' AND NOT usable) AS unusable_p,
        max(effect.high) FILTER (scope = 'cell' AND working) AS cell_high,
        arg_min(cell, (p_value, layer, strength)) FILTER (scope = 'cell' AND usable AND p_value < 0.01) AS suggestive_cell,
        list(cell ORDER BY layer, strength) FILTER (scope = 'cell' AND usable AND p_adjusted < 0.05) AS found_cells
    FROM benjamini_hochberg('family_contrasts')
    GROUP BY family, method
),

family_rulings AS (
    SELECT
        c.*, r.* EXCLUDE (family, method), least(pool_p, cell_p) AS p_value, coalesce(p_value < 0.05, false) AS holds,
        coalesce(len(found_cells), 0) AS cells_found
    FROM family_cells AS c
    LEFT JOIN family_results AS r ON r.family IS NOT DISTINCT FROM c.family AND r.method IS NOT DISTINCT FROM c.method
)

SELECT
    family, method, p_value, holds, usable_cells, coalesce(unusable_p < 0.05, false) AS holds_where_unusable,
    CASE WHEN pool_p < 0.05 THEN pooled WHEN holds THEN coalesce(held_out, pooled) ELSE coalesce(worked, pooled) END AS effect,
    best.layer AS layer, best.strength AS strength,
    held_out.difference AS heldout_estimate, held_out.low AS heldout_low, held_out.high AS heldout_high,
    if(cells > 1, cell_high, NULL) AS cell_high,
    if(holds, concat_ws('; ', if(pool_p < 0.05, 'pool', NULL), nullif(array_to_string(found_cells, '; '), '')), NULL) AS found_in,
    CASE
        WHEN cells = 1 THEN 'It holds at the one layer and strength that was run'
        WHEN pool_p < 0.05 THEN printf('It holds in the pool, and in %d of %d cells by themselves', cells_found, usable_cells)
        ELSE printf('It holds in %d of %d cells, and not in their pool', cells_found, usable_cells)
            || if(held_out IS NULL, '', '; the estimate is that of the best cell, on concepts that did not choose it')
    END AS support,
    CASE WHEN working_cells = cells THEN '' ELSE printf(' in the %d of %d cells where the measurement worked', working_cells, cells) END AS extent,
    CASE
        -- A real effect in one cell often falls just short of the adjusted test, and must not be called absent.
        WHEN suggestive_cell IS NOT NULL THEN printf('Only before allowing for the number of cells does it hold at %s: run that alone, on new concepts', suggestive_cell)
        WHEN working_cells > 0 THEN NULL
        WHEN checked_cells = 0 THEN 'The vectors may never have steered: run the steering study with the same concepts, layers and strengths'
        ELSE printf('The vectors steered in no usable cell, at doses up to %.2f: run other layers or strengths', top_dose)
    END AS doubt
FROM family_rulings;
