-- verdict_rates, with each concept row's differences from its controls: one row per model, set-up, grader, condition
-- and place. counts names a table or CTE with the columns of verdict_counts and place, a struct of what else to keep apart.
CREATE MACRO compared_rates(counts) AS TABLE
WITH compared_counts AS MATERIALIZED (
    SELECT struct_pack(model, setup, grader, condition, place) AS grain, * FROM query_table(counts)
),

compared_tallies AS (
    SELECT
        struct_pack(model, setup, grader, measure := unnest(['detected', 'named'])) AS family, place, condition, layer, strength, concept,
        unnest([detected, named]) AS hits, unnest([detected_of, named_of]) AS out_of, unnest([pending, naming_pending]) AS pending,
        temperature IS NOT DISTINCT FROM 0 AS certain
    FROM compared_counts
),

compared_places AS (
    SELECT
        family.model AS model, family.setup AS setup, family.grader AS grader, 'concept' AS condition, place,
        first(struct_pack(difference, low, high, p_value)) FILTER (family.measure = 'detected' AND control = 'random') AS to_random,
        first(struct_pack(difference, low, high)) FILTER (family.measure = 'detected' AND control = 'none') AS to_clean,
        arg_max(struct_pack(difference, low, high, p_value), control) FILTER (family.measure = 'named') AS to_decoy
    FROM against_controls('compared_tallies')
    GROUP BY ALL
)

SELECT
    r.*,
    to_random.difference AS over_random, to_random.low AS over_random_low, to_random.high AS over_random_high, to_random.p_value AS p_value,
    to_clean.difference AS over_clean, to_clean.low AS over_clean_low, to_clean.high AS over_clean_high,
    to_decoy.difference AS over_decoy, to_decoy.low AS over_decoy_low, to_decoy.high AS over_decoy_high, to_decoy.p_value AS naming_p_value
FROM (SELECT grain.*, * EXCLUDE (grain) FROM verdict_rates('compared_counts')) AS r
LEFT JOIN compared_places AS c
    ON c.condition = r.condition AND c.model = r.model AND c.setup = r.setup AND c.grader = r.grader
    AND c.place IS NOT DISTINCT FROM r.place;
