-- The evidence for the contrasts that studies declare, which findings turns into verdicts. The sides are paired by word;
-- where neither has one, by item; and with no items, by sample. A side without words, such as the clean trials of one
-- prompt, is compared unpaired. Shares are tested as detection is, and log-odds by Student's t. A cell is usable unless,
-- on either side, yes and no hold under half of the probability, or most graded replies are incoherent.
CREATE VIEW contrast_findings AS
WITH measured AS MATERIALIZED (
    FROM contrast_trials
),

shared_items AS (
    SELECT DISTINCT family, true AS shares_items FROM measured WHERE item IS NOT NULL GROUP BY family, item HAVING count(DISTINCT is_higher) = 2
),

shapes AS MATERIALIZED (
    SELECT
        family, arg_max(method, (is_higher, method)) AS method, min(against) AS against,
        ends_with(family.measure, 'log_odds') AS in_nats, count(shares_items) > 0 AS by_item,
        count(DISTINCT is_higher) FILTER (word IS NOT NULL) AS worded_sides,
        count(DISTINCT is_higher) FILTER (layer IS NOT NULL) AS injected_sides,
        worded_sides = 2 OR worded_sides = 0 AND (by_item OR count(item) = 0) AS is_paired,
        count(*) AS trials, count(value) AS valued, bool_and(made_by_design) AS made_by_design, list(DISTINCT trial_setup) AS setups
    FROM measured
    LEFT JOIN shared_items USING (family)
    GROUP BY family
),

-- The steering check lists the same vectors under a method of its own.
steering_methods AS (
    SELECT family, min(listed.method) AS steering_method
    FROM (SELECT DISTINCT family, vector_id, strength_unit FROM measured)
    JOIN (SELECT DISTINCT vector_id, strength_unit, method FROM included_trials WHERE experiment = 'steering') AS own USING (vector_id, strength_unit)
    JOIN steering_counts AS listed ON listed.model = family.model AND listed.steering_method = own.method
    GROUP BY family
),

side_cells AS MATERIALIZED (
    SELECT
        family, layer, strength, is_higher, avg(dose) AS dose, avg(soundness) AS soundness,
        if(is_higher, 1, -1) * avg(value) FILTER (parity = 0 OR layer IS NULL) AS promise
    FROM measured
    GROUP BY family, layer, strength, is_higher
),

-- A side with nothing injected stands in every cell of the other.
cells AS MATERIALIZED (
    SELECT
        c.family, coalesce(min(steering_method), '') AS method, c.layer, c.strength, avg(s.dose) AS dose,
        coalesce(min(s.soundness) >= 0.5, true) AS usable, if(c.layer IS NOT NULL AND count(s.promise) = 2, sum(s.promise), NULL) AS promise
    FROM (SELECT DISTINCT family, layer, strength FROM side_cells QUALIFY layer IS NOT NULL OR count(layer) OVER (PARTITION BY family) = 0) AS c
    JOIN side_cells AS s ON s.family IS NOT DISTINCT FROM c.family AND (s.layer IS NULL OR s.layer = c.layer AND s.strength = c.strength)
    LEFT JOIN steering_methods AS m ON m.family IS NOT DISTINCT FROM c.family
    GROUP BY c.family, c.layer, c.strength
),

places AS MATERIALIZED (
    FROM family_places('cells')
),

placed AS MATERIALIZED (
    SELECT DISTINCT
        struct_pack(family := m.family, place) AS grain, trial_id, is_higher, value, is_drawn, in_nats, is_paired, by_item, word,
        if(by_item, item, NULL) AS shared_item, word IS NOT NULL OR item IS NOT NULL AND NOT by_item AS is_one_of_many,
        if(injected_sides = 2, concat(m.layer, '|', m.strength), '') AS cell,
        CASE WHEN word IS NOT NULL THEN word WHEN by_item AND NOT is_paired THEN sample::VARCHAR ELSE coalesce(item, sample::VARCHAR) END AS cluster
    FROM measured AS m
    JOIN shapes ON shapes.family IS NOT DISTINCT FROM m.family
    JOIN places AS p ON p.family IS NOT DISTINCT FROM m.family AND (m.layer IS NULL OR m.layer = p.layer AND m.strength = p.strength)
    WHERE value IS NOT NULL AND (place.scope <> 'held out' OR parity IS DISTINCT FROM 0)
),

pairs AS MATERIALIZED (
    SELECT
        grain, in_nats, cluster AS concept, sum(value) FILTER (is_higher) AS hits, count(*) FILTER (is_higher) AS out_of,
        sum(value) FILTER (NOT is_higher) AS control_hits, count(*) FILTER (NOT is_higher) AS control_of
    FROM placed
    WHERE is_paired
    GROUP BY grain, in_nats, cluster, cell, shared_item
),

-- In nats, each item's own level is taken out, since the two sides share it.
clusters AS MATERIALIZED (
    SELECT grain, in_nats, is_higher, cluster, bool_or(is_drawn OR is_one_of_many) AS varies, sum(value) AS hits, count(*) AS out_of
    FROM (
        SELECT * REPLACE (value - if(in_nats AND by_item, avg(value) FILTER (word IS NULL) OVER (PARTITION BY grain, shared_item), 0) AS value)
        FROM placed
        WHERE NOT is_paired
    )
    WHERE value IS NOT NULL
    GROUP BY grain, in_nats, is_higher, cluster
),

sides AS MATERIALIZED (
    SELECT
        grain, in_nats, is_higher, count(*) AS concepts, sum(hits) AS hits, sum(out_of) AS out_of, avg(hits / out_of) AS mean,
        if(bool_or(varies), effective_trials(hits, out_of), 1e12) AS worth,
        if(bool_or(varies), var_samp(hits / out_of) / count(*), 0) AS variance, if(bool_or(varies), count(*) - 1, 1e9) AS df
    FROM clusters
    GROUP BY grain, in_nats, is_higher
),

side_pairs AS MATERIALIZED (
    SELECT
        a.grain, a.in_nats, a.concepts, a.hits, a.out_of, a.worth, b.hits AS control_hits, b.out_of AS control_of, b.worth AS control_worth,
        a.hits / a.out_of AS rate, b.hits / b.out_of AS control_rate,
        a.mean - b.mean AS shift, sqrt(a.variance + b.variance) AS error, nullif(least(a.df, b.df), 1e9) AS df
    FROM sides AS a
    JOIN sides AS b ON b.grain IS NOT DISTINCT FROM a.grain AND a.is_higher AND NOT b.is_higher
),

paired_shares AS (
    FROM pairs WHERE NOT in_nats
),

unpaired_shares AS (
    FROM side_pairs WHERE NOT in_nats
),

shifts AS (
    SELECT grain, avg(shift) AS difference, stddev_samp(shift) / sqrt(count(shift)) AS error, count(shift) - 1 AS df
    FROM (SELECT grain, avg(hits / out_of - control_hits / control_of) AS shift FROM pairs WHERE in_nats GROUP BY grain, concept)
    GROUP BY grain
    UNION ALL
    SELECT grain, shift, error, df FROM side_pairs WHERE in_nats
),

differences AS (
    FROM paired_differences('paired_shares')
    UNION ALL BY NAME FROM unpaired_differences('unpaired_shares')
    UNION ALL BY NAME
    SELECT
        grain, difference, difference - student_critical(df) * error AS low, difference + student_critical(df) * error AS high,
        -- The added billionth keeps rounding from passing for an effect where nothing varies.
        student_p(difference / (error + 1e-9), df) AS p_value
    FROM shifts
),

contrasts AS (
    SELECT
        grain.*, struct_pack(difference, low, high, hits, out_of, control_hits, control_of) AS effect, if(difference > 0, p_value, 1) AS p_above
    FROM differences
)

SELECT
    t.family.model, t.family.setup, t.family.grader, t.family.finding, t.family.experiment, t.family.measure, shapes.method, if(in_nats, 'nats', 'share') AS unit,
    effect.difference AS estimate, effect.low AS ci_low, effect.high AS ci_high, p_value, holds, against,
    effect.hits::BIGINT AS hits, effect.out_of::BIGINT AS out_of, effect.control_hits::BIGINT AS control_hits, effect.control_of::BIGINT AS control_of,
    layer, strength, heldout_estimate, heldout_low, heldout_high, cell_high, found_in,
    if(injected_sides = 0, 'It holds over the trials that were run', support) AS support, if(injected_sides = 0, '', extent) AS extent,
    setups, NOT made_by_design AS declared_late,
    CASE
        WHEN valued < trials AND t.family.grader IS NOT NULL THEN printf('This grader has judged %d of the %d replies: run it with --scope all', valued, trials)
        WHEN effect.difference IS NULL THEN 'The two sides have no trials in common cells yet: finish the run'
        WHEN effect.low IS NULL THEN 'One word or item gives no interval: run more'
        WHEN usable_cells = 0 AND t.family.grader IS NULL THEN 'Yes and no hold under half of the first token''s probability: ask for one, or edit more gently'
        WHEN usable_cells = 0 THEN 'Most replies are incoherent: run weaker strengths or edits'
    END AS fault,
    if(holds_where_unusable, 'It holds only where the measurement failed: run weaker strengths or edits', doubt) AS doubt
FROM family_test('places', 'contrasts') AS t
JOIN shapes ON shapes.family IS NOT DISTINCT FROM t.family;
