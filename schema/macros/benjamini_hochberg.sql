-- The Benjamini-Hochberg adjustment of p among a list of p-values, as in benjamini_hochberg(p, list(p) OVER grid).
-- NULLs are no tests. The least adjusted value is Simes's p-value for the whole list.
CREATE MACRO benjamini_hochberg(p, p_values) AS list_aggregate(p_values, 'count') * list_aggregate([
    ranked_p[1] / ranked_p[2] FOR ranked_p IN list_zip(list_sort(p_values, 'ASC', 'NULLS LAST'), range(1, len(p_values) + 1))
    IF ranked_p[1] >= p
], 'min');
