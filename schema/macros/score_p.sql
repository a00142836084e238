-- The two-sided p-value of a rate against chance, in that many independent trials. It is below 0.05 just where
-- Wilson's interval leaves chance out.
CREATE MACRO score_p(rate, chance, n) AS [
    least(1, 2 * normal_cdf(-score_z)) FOR score_z IN [abs(rate - chance) / sqrt(nullif(greatest(chance * (1 - chance), 0), 0) / n)] IF score_z >= 0
][1];
