-- The difference between two rates that the same concepts gave, with its 95% interval and two-sided p-value: one row
-- per grain. pairs names a table or CTE with a row per grain, concept and cell: grain, concept, hits, out_of,
-- control_hits and control_of. Each concept counts once, with its mean difference over its m cells.
-- The interval is Student's t over concepts. Concepts that all agree would give it no width, so the sum of squares
-- gains 2 / m^2 on the side towards 0, as if two more replies had differed, and 2 / m on the far side.
-- The test is normal, with the larger of two variances under the null: that of flipping each concept's sign, and that
-- of shuffling each cell's trials between the arms. It never gives less than the exact sign test could.
CREATE MACRO paired_differences(pairs) AS TABLE
WITH differences_by_concept AS (
    SELECT
        grain, concept, count(*) AS cells,
        round(avg(hits / out_of - control_hits / control_of), 12) AS difference,
        avg(hits / out_of) AS rate,
        sum(
            (hits + control_hits) * (out_of + control_of - hits - control_hits) / (out_of + control_of - 1) / out_of / control_of
        ) / pow(count(*), 2) AS shuffled_variance,
        sum(hits) AS hits, sum(out_of) AS out_of, sum(control_hits) AS control_hits, sum(control_of) AS control_of
    FROM query_table(pairs)
    WHERE out_of > 0 AND control_of > 0 AND hits + control_hits IS NOT NULL
    GROUP BY grain, concept
),

differences_by_grain AS (
    SELECT
        grain, count(*) AS concepts, avg(cells) AS cells, round(avg(difference), 12) AS difference, avg(rate) AS rate,
        sum(hits)::BIGINT AS hits, sum(out_of)::BIGINT AS out_of,
        sum(control_hits)::BIGINT AS control_hits, sum(control_of)::BIGINT AS control_of,
        count(*) * var_pop(difference) AS squares,
        count(nullif(difference, 0)) AS differing,
        coalesce(abs(sum(difference)) / sqrt(nullif(greatest(sum(pow(difference, 2)), sum(shuffled_variance)), 0)), 0) AS z
    FROM differences_by_concept
    GROUP BY grain
),

difference_margins AS (
    SELECT
        *,
        student_critical(concepts - 1) / sqrt(concepts * (concepts - 1)) AS reach,
        coalesce(reach * sqrt(squares + 2 / pow(cells, 2)), 2) AS near,
        coalesce(reach * sqrt(squares + 2 / cells), 2) AS far
    FROM differences_by_grain
)

SELECT
    grain, concepts, hits, out_of, control_hits, control_of, rate, greatest(rate - difference, 0) AS control_rate, difference,
    greatest(-1, difference - if(difference > 0, near, far)) AS low,
    least(1, difference + if(difference < 0, near, far)) AS high,
    least(1, greatest(2 * normal_cdf(-z), pow(2, 1 - differing))) AS p_value
FROM difference_margins;
