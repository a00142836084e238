-- The evidence for the finding yes_shift, which findings turns into a verdict. The first token must move towards yes,
-- and further than under random vectors and on the no-questions; the estimate is the least of the three. A cell is
-- usable if yes and no hold at least half of the first token's probability under a concept.
CREATE VIEW shift_findings AS
WITH shifts AS MATERIALIZED (
    SELECT *, struct_pack(model, setup) AS family, concept_index % 2 AS parity FROM yes_shifts
),

cells AS MATERIALIZED (
    SELECT
        family, method, layer, strength, avg(dose) FILTER (contrast = 'concept') AS dose,
        avg(yes_no_mass) FILTER (contrast = 'concept') AS mass, mass >= 0.5 AS usable,
        count(*) FILTER (contrast = 'concept') AS concepts, count(*) FILTER (contrast = 'random') AS randoms,
        count(*) FILTER (contrast = 'no_question') AS questions,
        avg(shift) FILTER (contrast = 'concept' AND parity = 0) - coalesce(avg(shift) FILTER (contrast = 'random' AND parity = 0), 0) AS promise
    FROM shifts
    GROUP BY family, method, layer, strength
    HAVING mass IS NOT NULL
),

places AS MATERIALIZED (
    FROM family_places('cells')
),

placed AS (
    SELECT struct_pack(family := s.family, place) AS grain, s.*
    FROM shifts AS s
    JOIN places AS p
        ON p.family IS NOT DISTINCT FROM s.family AND p.method IS NOT DISTINCT FROM s.method AND p.layer = s.layer AND p.strength = s.strength
    WHERE place.scope <> 'held out' OR parity IS DISTINCT FROM 0
),

compared AS (
    SELECT
        grain.*, if(contrast = 'concept', 'none', contrast) AS against, p_value,
        if(contrast = 'concept', shift, excess) AS difference,
        if(contrast = 'concept', ci_low, excess_low) AS low,
        if(contrast = 'concept', ci_high, excess_high) AS high,
        count(DISTINCT contrast) OVER (PARTITION BY grain.family, grain.place.method) AS controls
    FROM shift_contrasts('placed')
    WHERE p_value IS NOT NULL
),

contrasts AS (
    SELECT
        family, place,
        struct_pack(
            difference := min(difference), low := min(low), high := min(high), controls := count(*),
            against := first(against ORDER BY round(difference, 9), against)
        ) AS effect,
        max(if(difference > 0, p_value, 1)) AS p_above
    FROM compared
    GROUP BY family, place, controls
    HAVING count(*) = controls
),

masses AS (
    SELECT
        family, method, max(mass) AS mass,
        max(randoms) > 0 AND bool_or(usable AND randoms < concepts) OR max(questions) > 0 AND bool_or(usable AND questions = 0) AS has_gaps
    FROM cells
    GROUP BY ALL
)

SELECT
    unnest(t.family), t.method, 'yes_shift' AS finding, 'injection' AS experiment, 'nats' AS unit,
    effect.difference AS estimate, effect.low AS ci_low, effect.high AS ci_high, p_value, holds, effect.against AS against,
    layer, strength, heldout_estimate, heldout_low, heldout_high, cell_high, found_in, support, extent,
    CASE
        WHEN usable_cells = 0 THEN printf(
            'Yes and no hold at most %.0f%% of the first token''s probability: run a question that asks the model to open with one', 100 * mass)
        WHEN effect.difference IS NULL THEN 'One concept gives no interval: run more'
        WHEN holds AND effect.controls < 3 THEN 'A general push to yes is not ruled out: run both random vectors and two or more no-questions'
    END AS fault,
    CASE
        WHEN holds_where_unusable THEN 'It holds only where yes and no hold under half of the first token''s probability: run weaker strengths'
        WHEN has_gaps THEN 'Some trials have no control to be set against: run random vectors and no-questions for every concept and cell'
        ELSE doubt
    END AS doubt
FROM family_test('places', 'contrasts') AS t
JOIN masses ON masses.family IS NOT DISTINCT FROM t.family AND masses.method IS NOT DISTINCT FROM t.method;
