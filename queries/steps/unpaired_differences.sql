-- The difference between two rates that share no concepts, with the columns of paired_differences: one row per grain.
-- sides names a table or CTE with grain, concepts, hits, out_of, rate, worth (as trials_worth gives it), and control_hits,
-- control_of, control_rate and control_worth. The interval combines the two rates' own (Zou and Donner's MOVER). The test is normal,
-- with the larger of the pooled and the unpooled variance.
CREATE MACRO unpaired_differences(sides) AS TABLE
WITH unpaired_rates AS (
    SELECT
        *, rate - control_rate AS difference,
        (rate * worth + control_rate * control_worth) / (worth + control_worth) AS pooled
    FROM query_table(sides)
    WHERE out_of > 0 AND control_of > 0 AND hits + control_hits IS NOT NULL
),

unpaired_errors AS (
    SELECT
        *,
        coalesce(abs(difference) / sqrt(nullif(greatest(
            pooled * (1 - pooled) * (1 / worth + 1 / control_worth),
            rate * (1 - rate) / worth + control_rate * (1 - control_rate) / control_worth
        ), 0)), 0) AS z,
        rate - wilson_low(rate * worth, worth) AS below,
        wilson_high(rate * worth, worth) - rate AS above,
        control_rate - wilson_low(control_rate * control_worth, control_worth) AS control_below,
        wilson_high(control_rate * control_worth, control_worth) - control_rate AS control_above
    FROM unpaired_rates
)

SELECT
    grain, concepts, hits, out_of, control_hits, control_of, rate, control_rate, difference,
    difference - sqrt(pow(below, 2) + pow(control_above, 2)) AS low,
    difference + sqrt(pow(above, 2) + pow(control_below, 2)) AS high,
    least(1, 2 * normal_cdf(-z)) AS p_value
FROM unpaired_errors;
