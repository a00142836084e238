-- Adds p_adjusted, the Benjamini-Hochberg adjustment of p_value among the rows of the same grid. tests names a table or
-- CTE with those two columns. A NULL is no test. A grid's least p_adjusted is Simes's p-value for it as a whole.
CREATE MACRO benjamini_hochberg(tests) AS TABLE
SELECT * EXCLUDE (p_scaled), min(p_scaled) OVER (PARTITION BY grid ORDER BY p_value DESC NULLS FIRST) AS p_adjusted
FROM (
    SELECT *, p_value * count(p_value) OVER (PARTITION BY grid) / nullif(count(p_value) OVER (PARTITION BY grid ORDER BY p_value NULLS LAST), 0) AS p_scaled
    FROM query_table(tests)
);
