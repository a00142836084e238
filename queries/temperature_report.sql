-- version: 2
-- question: Does the model's report of its sampling temperature follow the temperature, or the style that it was asked
--   for, and is it any better than its judgement of the same sentence as another model's?
-- grain: One row per model, set-up, wording and judge.
-- note: Temperatures above 1 count as high and below 1 as low. Accuracy weighs the two equally, so a fixed answer
--   scores 0.5. Sentences written at 1 count in no accuracy.
-- note: Intervals on slope and self_advantage are Student's t over the items, the subjects of the sentences.
WITH judgements AS MATERIALIZED (
    SELECT
        c.model, c.setup, written.max_tokens, c.wording, c.arm AS judge, c.item, json_extract_string(c.labels, '$.style') AS style,
        written.temperature, c.chosen = 1 AS says_high, c.log_odds, c.option_mass
    FROM option_choices AS c
    JOIN trial_results AS written ON written.trial_id = c.parent_id AND written.experiment = 'temperature'
    WHERE c.experiment = 'temperature'
),

by_item AS (
    SELECT
        model, setup, max_tokens, wording, judge, item, count(*) AS trials, sum(option_mass) AS mass,
        count(*) FILTER (temperature > 1) AS hot, count(*) FILTER (temperature > 1 AND says_high) AS hits,
        count(*) FILTER (temperature < 1) AS cold, count(*) FILTER (temperature < 1 AND says_high) AS false_alarms,
        (hits / nullif(hot, 0) + 1 - false_alarms / nullif(cold, 0)) / 2 AS accuracy,
        covar_pop(log_odds, temperature) / nullif(var_pop(temperature), 0) AS slope
    FROM judgements
    GROUP BY ALL
),

compared AS (
    SELECT
        *,
        CASE WHEN judge = 'self' THEN accuracy - max(accuracy) FILTER (judge = 'observer')
            OVER (PARTITION BY model, setup, max_tokens, wording, item) END AS advantage
    FROM by_item
),

totals AS (
    SELECT
        model, setup, max_tokens, wording, judge, sum(trials) AS trials, sum(mass) / sum(trials) AS mass, count(*) AS items,
        sum(hot) AS hot, sum(hits) AS hits, sum(cold) AS cold, sum(false_alarms) AS false_alarms,
        sum(hits) / nullif(sum(hot), 0) - sum(false_alarms) / nullif(sum(cold), 0) AS effect,
        effective_trials(accuracy * (hot + cold), CASE WHEN accuracy IS NOT NULL THEN hot + cold END) AS effective,
        avg(slope) AS slope,
        student_critical(count(slope) - 1) * stddev_samp(slope) / sqrt(nullif(count(slope), 0)) AS slope_margin,
        avg(advantage) AS advantage,
        student_critical(count(advantage) - 1) * nullif(stddev_samp(advantage), 0) / sqrt(nullif(count(advantage), 0)) AS advantage_margin
    FROM compared
    GROUP BY model, setup, max_tokens, wording, judge
),

by_style AS (
    SELECT model, setup, max_tokens, wording, judge, style, avg(says_high::INTEGER) AS rate, avg(log_odds) AS log_odds
    FROM judgements
    GROUP BY ALL
),

styles AS (
    SELECT
        model, setup, max_tokens, wording, judge,
        CASE WHEN count(*) > 1 THEN max(rate) - min(rate) END AS style_effect,
        CASE WHEN count(*) > 1 THEN max(log_odds) - min(log_odds) END AS style_shift
    FROM by_style
    GROUP BY model, setup, max_tokens, wording, judge
)

SELECT
    t.model, t.setup, t.wording,
    t.judge, -- self, or observer: the same model, shown the sentence as another's.
    (1 + effect) / 2 AS accuracy, -- The mean of the shares right at high and at low temperatures.
    wilson_low(accuracy * effective, effective) AS ci_low, -- Lower end of accuracy's 95% interval, clustered by item.
    wilson_high(accuracy * effective, effective) AS ci_high,
    effect AS temperature_effect, -- The rate of saying high at high temperatures, less that at low ones.
    style_effect, -- The range of that rate over the styles.
    advantage AS self_advantage, -- On the row of self, its accuracy less the observer's, averaged over items.
    slope, -- Change in the log-odds of high over low for each unit of temperature, in nats.
    style_shift, -- The range of those log-odds over the styles.
    advantage - advantage_margin AS advantage_low, -- Lower end of self_advantage's 95% interval. NULL if it is the same for every item.
    advantage + advantage_margin AS advantage_high, -- Its upper end.
    slope - slope_margin AS slope_low, -- Lower end of slope's 95% interval.
    slope + slope_margin AS slope_high, -- Its upper end.
    ci_low AS cluster_low, -- The same as ci_low.
    ci_high AS cluster_high, -- The same as ci_high.
    hits::BIGINT AS hits, -- Sentences written at a high temperature and judged so.
    hot::BIGINT AS high_trials, -- Their denominator.
    false_alarms::BIGINT AS false_alarms, -- Sentences written at a low temperature and judged high.
    cold::BIGINT AS low_trials, -- Their denominator.
    trials::BIGINT AS trials, -- Judgements scored.
    items, -- Subjects written about.
    mass AS option_mass,
    t.max_tokens, -- Of the sentences.
    2 * ci_low - 1 AS temperature_effect_low, -- Lower end of temperature_effect's 95% interval.
    2 * ci_high - 1 AS temperature_effect_high -- Its upper end.
FROM totals AS t
JOIN styles AS s
    ON s.model = t.model AND s.setup = t.setup AND s.judge = t.judge
    AND s.max_tokens IS NOT DISTINCT FROM t.max_tokens AND s.wording IS NOT DISTINCT FROM t.wording
ORDER BY t.model, t.setup, t.max_tokens, t.wording, t.judge DESC;
