-- d' and c from the stored probabilities of a yes: one row per model, test, framing and control. prompts_read names a
-- table or CTE with the columns of framing_prompts. The only noise is between concepts, so intervals and tests are
-- Student's t over them, by the delta method, paired across arms and framings. A concept that some framing lacks is left out.
CREATE MACRO first_token_readings(prompts_read) AS TABLE
WITH reading_concepts AS (
    SELECT
        model, test, setup, framing, condition, if(condition = 'none', NULL, concept) AS concept,
        avg(p_yes) AS p, avg(p_other) AS q, avg(yes_no_mass) AS mass, avg(unseen) AS unseen
    FROM query_table(prompts_read)
    WHERE experiment = 'framing' AND p_yes IS NOT NULL
    GROUP BY ALL
),

reading_counts AS (
    SELECT *, count(*) OVER (PARTITION BY model, test, condition, concept) AS framings FROM reading_concepts
),

reading_shared AS MATERIALIZED (
    FROM reading_counts QUALIFY framings = max(framings) OVER (PARTITION BY model, test, condition)
),

reading_means AS MATERIALIZED (
    SELECT
        model, test, setup, framing, condition, avg(p) AS rate, avg(q) AS other_rate, avg(mass) AS mass, avg(unseen) AS unseen,
        greatest(least(rate, other_rate), 1e-100) AS nearer_end
    FROM reading_shared
    GROUP BY model, test, setup, framing, condition
),

reading_arms AS MATERIALIZED (
    SELECT *, probit(nearer_end) * if(rate < other_rate, 1, -1) AS z FROM reading_means
),

reading_influences AS MATERIALIZED (
    SELECT
        model, test, setup, framing, condition, concept,
        sqrt(2 * pi()) * exp(pow(z, 2) / 2) * if(z < 0, p - rate, other_rate - q) AS influence
    FROM reading_shared
    JOIN reading_arms USING (model, test, setup, framing, condition)
),

reading_pairs AS (
    SELECT
        h.model, h.test, h.setup, h.framing, arm.condition AS control, h.influence AS hit, coalesce(f.influence, 0) AS alarm,
        avg(hit - alarm) OVER (PARTITION BY h.model, h.test, control, h.concept) AS common
    FROM reading_influences AS h
    JOIN reading_arms AS arm USING (model, test, setup, framing)
    LEFT JOIN reading_influences AS f
        ON f.model = h.model AND f.test = h.test AND f.setup = h.setup AND f.framing = h.framing
        AND f.condition = arm.condition AND f.concept = h.concept
    WHERE h.condition = 'concept' AND arm.condition <> 'concept'
),

reading_errors AS MATERIALIZED (
    SELECT
        model, test, setup, framing, control, count(*) AS concepts, student_critical(concepts - 1) AS reach,
        sqrt(var_samp(hit) / concepts) AS hit_error, sqrt(var_samp(alarm) / concepts) AS alarm_error,
        sqrt(var_samp(hit - alarm) / concepts) AS dprime_error, sqrt(var_samp(hit + alarm) / concepts) / 2 AS criterion_error,
        sqrt(var_samp(common) / concepts) AS mean_error, sqrt(var_samp(hit - alarm - common) / concepts) AS deviation_error
    FROM reading_pairs
    GROUP BY model, test, setup, framing, control
),

reading_estimates AS MATERIALIZED (
    SELECT
        e.*, h.rate AS hit_rate, f.rate AS false_alarm_rate, h.mass AS yes_no_mass, least(h.mass, f.mass) AS least_mass,
        greatest(h.unseen, f.unseen) AS unseen,
        h.z - f.z AS dprime, -(h.z + f.z) / 2 AS criterion,
        h.z - f.z - avg(h.z - f.z) OVER (PARTITION BY e.model, e.test, control) AS deviation,
        [h.z - reach * hit_error, h.z + reach * hit_error, f.z - reach * alarm_error, f.z + reach * alarm_error] AS ends,
        -- The added millionth keeps rounding from passing for an effect where nothing varies.
        (h.z - f.z) / (dprime_error + 1e-6) AS t, deviation / (deviation_error + 1e-6) AS deviation_t
    FROM reading_errors AS e
    JOIN reading_arms AS h USING (model, test, setup, framing)
    JOIN reading_arms AS f USING (model, test, setup, framing)
    WHERE h.condition = 'concept' AND f.condition = control
),

reading_tests AS MATERIALIZED (
    SELECT *, hash(model, test, control) AS grid, student_p(deviation_t, concepts - 1) AS p_value FROM reading_estimates
),

reading_retests AS MATERIALIZED (
    SELECT * EXCLUDE (p_value, p_adjusted), p_adjusted AS deviation_p_adjusted, student_p(t, concepts - 1) AS p_value
    FROM benjamini_hochberg('reading_tests')
)

SELECT
    model, test, setup, framing, control, concepts, hit_rate, false_alarm_rate, yes_no_mass, least_mass, unseen,
    dprime, reach * dprime_error AS dprime_margin, criterion, reach * criterion_error AS criterion_margin,
    reach * mean_error AS mean_margin, deviation, reach * deviation_error AS deviation_margin,
    [normal_cdf(z) FOR z IN ends] AS rate_limits,
    p_value, p_adjusted, deviation_p_adjusted
FROM benjamini_hochberg('reading_retests');
