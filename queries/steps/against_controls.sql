-- Sets the rate under a concept against each control's: one row per family, place and control, random or none, with
-- the columns of paired_differences. tallies names a table or CTE with these columns:
-- family, a struct of what clean trials share with injected ones, such as the model and set-up;
-- place, a struct of what else to keep apart, such as the method and layer, which is ignored on clean rows;
-- condition, layer, strength, concept, hits and out_of; pending, which if above 0 leaves a difference NULL;
-- and certain, true where nothing was left to chance, so that the clean rate has no error.
-- Random vectors are paired with their concept in each cell. Where none has one, cells that have both are compared
-- unpaired, and each cell's random trials weigh as much as its concept trials do.
CREATE MACRO against_controls(tallies) AS TABLE
WITH control_cells AS MATERIALIZED (
    SELECT
        family, if(condition = 'none', NULL, place) AS place, condition = 'none' AS is_clean, layer, strength, concept,
        sum(hits) FILTER (condition = 'concept') AS hits, sum(out_of) FILTER (condition = 'concept') AS out_of,
        sum(hits) FILTER (condition <> 'concept') AS control_hits, sum(out_of) FILTER (condition <> 'concept') AS control_of,
        sum(pending) AS pending, bool_and(certain) AS certain
    FROM query_table(tallies)
    WHERE condition IN ('concept', 'random', 'none')
    GROUP BY ALL
),

control_pairs AS (
    SELECT struct_pack(family, place, control := 'random') AS grain, concept, hits, out_of, control_hits, control_of
    FROM control_cells
    WHERE concept IS NOT NULL
),

control_places AS MATERIALIZED (
    SELECT
        family, place, sum(pending) AS pending,
        NOT is_clean AND sum(control_of) > 0 AND count(concept) FILTER (out_of > 0 AND control_of > 0) = 0 AS is_unpaired
    FROM control_cells
    GROUP BY family, place, is_clean
),

control_unpaired AS (
    SELECT c.*, sum(out_of) OVER cell / nullif(sum(control_of) OVER cell, 0) AS weight
    FROM control_cells AS c
    SEMI JOIN control_places AS p ON is_unpaired AND p.family IS NOT DISTINCT FROM c.family AND p.place IS NOT DISTINCT FROM c.place
    WINDOW cell AS (PARTITION BY family, place, layer, strength)
    QUALIFY sum(out_of) OVER cell > 0 AND sum(control_of) OVER cell > 0
),

control_sides AS (
    SELECT
        family, place, 'none' AS control, NOT is_clean AS is_treated, concept, certain, 1 AS weight,
        if(is_clean, control_hits, hits) AS hits, if(is_clean, control_of, out_of) AS out_of
    FROM control_cells
    UNION ALL BY NAME
    SELECT
        family, place, 'random' AS control, unnest([true, false]) AS is_treated, concept, false AS certain, unnest([1, weight]) AS weight,
        unnest([hits, control_hits]) AS hits, unnest([out_of, control_of]) AS out_of
    FROM control_unpaired
),

control_concepts AS (
    SELECT
        family, place, control, is_treated, concept, bool_and(certain) AS certain, sum(hits) AS hits, sum(out_of) AS out_of,
        sum(weight * hits) AS weighted_hits, sum(weight * out_of) AS weights, sum(weight * weight * out_of) AS squared_weights
    FROM control_sides
    WHERE out_of > 0
    GROUP BY ALL
),

control_arms AS MATERIALIZED (
    SELECT
        family, place, control, is_treated, count(concept) AS concepts, sum(hits)::BIGINT AS hits, sum(out_of)::BIGINT AS out_of,
        sum(weighted_hits) / sum(weights) AS rate,
        CASE
            WHEN bool_and(certain) AND NOT is_treated THEN 1e12
            WHEN count(concept) > 0 THEN effective_trials(weighted_hits, weights)
            ELSE pow(sum(weights), 2) / sum(squared_weights)
        END AS worth
    FROM control_concepts
    GROUP BY family, place, control, is_treated
),

control_arm_pairs AS (
    SELECT
        struct_pack(family := a.family, place := a.place, control := a.control) AS grain, a.concepts, a.hits, a.out_of, a.rate, a.worth,
        b.hits AS control_hits, b.out_of AS control_of, b.rate AS control_rate, b.worth AS control_worth
    FROM control_arms AS a
    JOIN control_arms AS b
        ON b.family IS NOT DISTINCT FROM a.family AND b.control = a.control
        AND b.place IS NOT DISTINCT FROM if(a.control = 'none', NULL, a.place)
    WHERE a.is_treated AND NOT b.is_treated
),

control_differences AS (
    SELECT grain.*, d.* EXCLUDE (grain)
    FROM (FROM paired_differences('control_pairs') UNION ALL FROM unpaired_differences('control_arm_pairs')) AS d
),

control_waits AS (
    SELECT d.*, own.pending + coalesce(clean.pending, 0) > 0 AS waits
    FROM control_differences AS d
    JOIN control_places AS own ON own.family IS NOT DISTINCT FROM d.family AND own.place IS NOT DISTINCT FROM d.place
    LEFT JOIN (SELECT *, 'none' AS control FROM control_places WHERE place IS NULL) AS clean
        ON clean.family IS NOT DISTINCT FROM d.family AND clean.control = d.control
)

SELECT * EXCLUDE (waits) REPLACE (
    if(waits, NULL, difference) AS difference, if(waits, NULL, low) AS low, if(waits, NULL, high) AS high, if(waits, NULL, p_value) AS p_value
)
FROM control_waits;
