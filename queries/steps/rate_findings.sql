-- The evidence for the findings detection, naming, steering and flags_confirmed, which findings turns into verdicts.
-- Detection must be above both random vectors and clean trials, and its estimate is the lesser difference. Naming and
-- steering must be above the decoys of random vectors, or without those of clean trials. For the first two, a cell is
-- usable unless most of its replies under a concept are incoherent.
-- flags_confirmed sets the share of flags that a later grader upholds against a half.
CREATE VIEW rate_findings AS
WITH graded AS MATERIALIZED (
    FROM verdict_counts WHERE experiment = 'injection' AND grader IS NOT NULL
),

-- Flagged replies are no fair sample of coherence, so a grader that read only those takes the others' figure.
coherence AS (
    SELECT
        model, setup, grader, method, layer, strength,
        if(bool_or(screened),
            sum(sum(coherent) FILTER (NOT screened)) OVER cell / nullif(sum(sum(coherent_of) FILTER (NOT screened)) OVER cell, 0),
            sum(coherent) / nullif(sum(coherent_of), 0)
        ) AS coherent_rate
    FROM graded
    WHERE condition = 'concept'
    GROUP BY model, setup, grader, method, layer, strength
    WINDOW cell AS (PARTITION BY model, setup, method, layer, strength)
),

-- An import does not give its concepts' positions.
alphabet AS (
    SELECT model, setup, concept, row_number() OVER (PARTITION BY model, setup ORDER BY concept) - 1 AS position
    FROM (SELECT DISTINCT model, setup, concept FROM graded WHERE concept_index IS NULL AND concept IS NOT NULL)
),

counts AS MATERIALIZED (
    SELECT
        struct_pack(model, setup, grader, finding := unnest(['detection', 'naming'])) AS family,
        method, condition, layer, strength, concept, coalesce(concept_index, position) % 2 AS parity, temperature, dose,
        unnest([detected, named]) AS hits, unnest([detected_of, named_of]) AS out_of, unnest([pending, naming_pending]) AS pending
    FROM graded
    LEFT JOIN alphabet USING (model, setup, concept)
    UNION ALL BY NAME
    SELECT
        struct_pack(model, setup, grader := NULL, finding := 'steering') AS family,
        method, condition, layer, strength, concept, concept_index % 2 AS parity, temperature, mentions AS hits, searched AS out_of, 0 AS pending
    FROM steering_counts
),

promises AS (
    SELECT
        family, method, layer, strength, avg(dose) FILTER (condition = 'concept') AS dose,
        avg(hits / nullif(out_of, 0)) FILTER (condition = 'concept' AND parity = 0)
            - coalesce(avg(hits / nullif(out_of, 0)) FILTER (condition = 'random' AND parity = 0), 0) AS promise
    FROM counts
    GROUP BY family, method, layer, strength
    HAVING bool_or(condition = 'concept' AND (out_of > 0 OR pending > 0))
),

cells AS (
    SELECT p.*, coalesce(coherent_rate >= 0.5, true) AS usable
    FROM promises AS p
    LEFT JOIN coherence AS c
        ON c.model = p.family.model AND c.setup = p.family.setup AND c.grader = p.family.grader AND c.method IS NOT DISTINCT FROM p.method
        AND c.layer IS NOT DISTINCT FROM p.layer AND c.strength IS NOT DISTINCT FROM p.strength
),

places AS MATERIALIZED (
    FROM family_places('cells')
),

tallies AS MATERIALIZED (
    SELECT c.family, place, condition, c.layer, c.strength, concept, hits, out_of, pending, false AS certain
    FROM counts AS c
    JOIN places AS p
        ON p.family IS NOT DISTINCT FROM c.family AND p.method IS NOT DISTINCT FROM c.method
        AND p.layer IS NOT DISTINCT FROM c.layer AND p.strength IS NOT DISTINCT FROM c.strength
    WHERE condition <> 'none' AND (place.scope <> 'held out' OR parity IS DISTINCT FROM 0)
    UNION ALL BY NAME
    SELECT family, condition, concept, hits, out_of, pending, temperature IS NOT DISTINCT FROM 0 AS certain
    FROM counts
    WHERE condition = 'none'
),

place_totals AS (
    SELECT family, place, sum(hits) AS all_hits FROM tallies WHERE condition = 'concept' GROUP BY ALL
),

compared AS (
    SELECT c.*, all_hits, count(DISTINCT control) OVER (PARTITION BY c.family, c.place.method) AS controls
    FROM against_controls('tallies') AS c
    JOIN place_totals AS t ON t.family IS NOT DISTINCT FROM c.family AND t.place IS NOT DISTINCT FROM c.place
    QUALIFY c.family.finding = 'detection' OR control = max(control) OVER (PARTITION BY c.family, c.place) -- random, or failing that none
),

contrasts AS (
    SELECT
        family, place,
        struct_pack(
            difference := min(difference), low := min(low), high := min(high), controls := count(*), unmatched := max(all_hits - hits)::BIGINT,
            arms := first(struct_pack(against := control, hits, out_of, control_hits, control_of) ORDER BY round(difference, 9), control DESC)
        ) AS effect,
        max(if(difference > 0, p_value, 1)) AS p_above
    FROM compared
    GROUP BY family, place, controls
    HAVING family.finding <> 'detection' OR count(*) = controls
),

waiting AS (
    SELECT family, sum(pending) AS pending FROM counts GROUP BY family
),

flags AS (
    SELECT model, setup, method, grader, sum(hits)::BIGINT AS hits, sum(out_of)::BIGINT AS out_of, trials_worth(concept, hits, out_of) AS worth
    FROM (SELECT model, setup, method, grader, concept, sum(confirmed) AS hits, sum(flagged_read) AS out_of FROM graded WHERE condition = 'concept' GROUP BY ALL)
    GROUP BY model, setup, method, grader
    HAVING sum(out_of) > 0
)

SELECT
    unnest(t.family), method, if(t.family.finding = 'steering', 'steering', 'injection') AS experiment, 'share' AS unit,
    effect.difference AS estimate, effect.low AS ci_low, effect.high AS ci_high, p_value, holds,
    unnest(effect.arms), layer, strength, heldout_estimate, heldout_low, heldout_high, cell_high, found_in, support, extent,
    CASE
        WHEN pending > 0 THEN printf('This grader has yet to read %d flagged replies: run it again to finish', pending::BIGINT)
        WHEN effect.difference IS NULL THEN 'There is no graded control to compare with: run random vectors and clean trials'
        WHEN usable_cells = 0 THEN 'Most replies are incoherent at every layer and strength: run weaker strengths'
        WHEN holds AND t.family.finding = 'detection' AND effect.controls < 2 THEN if(
            effect.arms.against = 'none',
            'Claims are above those of clean trials, but any disturbance may do that: run random vectors in the same cells',
            'Claims are above those under random vectors, but there are no clean trials: run some'
        )
    END AS fault,
    CASE
        WHEN holds_where_unusable THEN 'It holds only where most replies are incoherent: run strengths just below those'
        WHEN effect.unmatched > 0 THEN printf('%d hits have no random vector to be set against: run one for every concept in every cell', effect.unmatched)
        ELSE doubt
    END AS doubt
FROM family_test('places', 'contrasts') AS t
JOIN waiting ON waiting.family IS NOT DISTINCT FROM t.family
UNION ALL BY NAME
SELECT
    model, setup, method, grader, 'flags_confirmed' AS finding, 'injection' AS experiment, 'share' AS unit, 'half' AS against, hits, out_of,
    hits / out_of - 0.5 AS estimate,
    wilson_low(hits / out_of * worth, worth) - 0.5 AS ci_low, wilson_high(hits / out_of * worth, worth) - 0.5 AS ci_high,
    if(estimate > 0, score_p(hits / out_of, 0.5, worth), 1) AS p_value, ci_low > 0 AS holds
FROM flags;
