-- The smallest rise in detection that a design finds four times in five: one row, with the effect if it is spread
-- evenly over the cells, and if it lies in one cell. Either is NULL where no effect can be found. It takes false
-- alarms to be 5% and concepts to be alike, and follows the tests of against_controls and family_test by the normal approximation.
CREATE MACRO findable_effects(concepts, cells, samples, random_samples, clean_trials) AS TABLE
WITH findable_cases AS (
    SELECT
        in_pool, range / 1000 AS effect, 0.05 AS alarms, alarms + effect AS claims, if(in_pool, cells, 1) AS spread,
        0.025 / if(in_pool, 1, cells) AS level,
        (claims * samples + alarms * random_samples) / (samples + random_samples) AS mixed,
        (claims * (1 - claims) / samples + alarms * (1 - alarms) / random_samples) / spread AS variance,
        concepts / least(1, 1 / (samples * spread) + 2 / concepts) AS worth,
        (claims * worth + alarms * clean_trials) / (worth + clean_trials) AS pooled,
        claims * (1 - claims) / worth + alarms * (1 - alarms) / clean_trials AS clean_variance
    FROM range(1, 951), (VALUES (true), (false)) AS places(in_pool)
    WHERE least(samples, random_samples, clean_trials) > 0
),

findable_powers AS (
    SELECT
        *,
        -probit(level) AS critical,
        (effect * sqrt(concepts) - critical * sqrt(greatest(variance + pow(effect, 2), mixed * (1 - mixed) * (1 / samples + 1 / random_samples) / spread)))
            / sqrt(variance) AS random_z,
        (effect - critical * sqrt(greatest(clean_variance, pooled * (1 - pooled) * (1 / worth + 1 / clean_trials))))
            / sqrt(claims * (1 - claims) / (concepts * samples * spread) + alarms * (1 - alarms) / clean_trials) AS clean_z
    FROM findable_cases
)

SELECT min(effect) FILTER (in_pool) AS over_all_cells, min(effect) FILTER (NOT in_pool) AS in_one_cell
FROM findable_powers
WHERE normal_cdf(random_z) * normal_cdf(clean_z) >= 0.8 AND pow(2, -concepts) < level;
