-- Mean shifts, and the concept's excess over each control: one row per grain and contrast. shifts names a table or CTE
-- with the columns of yes_shifts and grain, a struct of what to keep apart. Intervals and tests are Student's t over
-- concepts, or for no_question over questions. Concept and random are paired by concept. Against no_question the
-- variances add, with the smaller group's degrees of freedom.
CREATE MACRO shift_contrasts(shifts) AS TABLE
WITH shift_excesses AS (
    SELECT
        *,
        CASE contrast
            WHEN 'random' THEN avg(shift) FILTER (contrast = 'concept') OVER (PARTITION BY grain, layer, strength, unit)
            WHEN 'no_question' THEN avg(shift) FILTER (contrast = 'concept') OVER (PARTITION BY grain, layer, strength)
        END - shift AS excess
    FROM query_table(shifts)
    QUALIFY bool_or(contrast <> 'no_question') OVER (PARTITION BY grain, layer, strength)
),

shift_units AS (
    SELECT grain, contrast, unit, sum(trials) AS trials, avg(shift) AS shift, avg(yes_no_mass) AS mass, avg(excess) AS excess
    FROM shift_excesses
    GROUP BY grain, contrast, unit
),

shift_means AS (
    SELECT
        grain, contrast, sum(trials)::BIGINT AS trials, avg(mass) AS yes_no_mass,
        count(*) AS units, avg(shift) AS shift, var_samp(shift) / count(*) AS variance,
        count(excess) AS compared, avg(excess) AS excess, var_samp(excess) / nullif(count(excess), 0) AS excess_variance
    FROM shift_units
    GROUP BY grain, contrast
),

shift_errors AS (
    SELECT
        *,
        student_critical(units - 1) * sqrt(variance) AS margin,
        sqrt(excess_variance + if(contrast = 'no_question', max(variance) FILTER (contrast = 'concept') OVER whole, 0)) AS excess_error,
        least(compared, max(units) FILTER (contrast = 'concept') OVER whole) - 1 AS df,
        -- The added billionth keeps rounding from passing for an effect where nothing varies.
        if(contrast = 'concept', shift / (sqrt(variance) + 1e-9), excess / (excess_error + 1e-9)) AS t,
        if(contrast = 'concept', units - 1, df) AS tested_df
    FROM shift_means
    WINDOW whole AS (PARTITION BY grain)
)

SELECT
    grain, contrast, units, trials, yes_no_mass, shift, shift - margin AS ci_low, shift + margin AS ci_high, excess,
    excess - student_critical(df) * excess_error AS excess_low,
    excess + student_critical(df) * excess_error AS excess_high,
    student_p(t, tested_df) AS p_value -- Of the excess, or on a concept row of the shift.
FROM shift_errors;
