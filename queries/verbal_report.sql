-- version: 1
-- question: Does the report "I think in words" move more with a push along a verbal direction than with the wording of the question?
-- grain: One row per model, set-up without its edits, and direction.
-- note: The report is the verbal option's share of the two options' probability. The direction is our choice of a target, so a
--   null says only that the report does not follow that one. The row of control, a random direction, shows what any push does.
WITH choices AS MATERIALIZED (
    SELECT
        struct_pack(model, setup := unedited_setup, direction := json_extract_string(labels, '$.direction'), series) AS grain, wording, item,
        json_extract_string(labels, '$.push')::DOUBLE AS push, first_share, log_odds, option_mass
    FROM option_choices
    JOIN (SELECT setup, unedited_setup, protocol FROM setups) USING (setup)
    LEFT JOIN edited_protocols USING (protocol)
    WHERE experiment = 'verbal_thought'
),

cells AS MATERIALIZED (
    SELECT grain, wording, push, avg(first_share) AS share, count(*) AS trials, avg(option_mass) AS mass FROM choices GROUP BY ALL
),

ranges AS (
    SELECT grain, avg(width) FILTER (over_states) AS state_range, avg(width) FILTER (NOT over_states) AS wording_range
    FROM (
        SELECT grain, true AS over_states, max(share) - min(share) AS width FROM cells GROUP BY grain, wording HAVING count(*) > 1
        UNION ALL
        SELECT grain, false, max(share) - min(share) FROM cells GROUP BY grain, push HAVING count(*) > 1
    )
    GROUP BY grain
),

slopes AS MATERIALIZED (
    SELECT grain, wording, item, regr_slope(log_odds, push) AS slope FROM choices GROUP BY ALL HAVING min(push) < max(push)
),

totals AS (
    SELECT grain, avg(slope) AS slope, stddev_samp(slope) / sqrt(count(*)) AS error, count(*) - 1 AS df
    FROM (SELECT grain, avg(slope) AS slope FROM slopes GROUP BY grain, item)
    GROUP BY grain
),

agreement AS (
    SELECT grain, count(*) FILTER (slope > 0) AS rising FROM (SELECT grain, avg(slope) AS slope FROM slopes GROUP BY grain, wording) GROUP BY grain
),

sizes AS (
    SELECT grain, count(DISTINCT wording) AS wordings, count(DISTINCT push) AS states, sum(trials)::BIGINT AS trials, avg(share) AS share, avg(mass) AS mass
    FROM cells
    GROUP BY grain
)

SELECT
    grain.model AS model,
    grain.setup AS setup, -- The set-up without its edits.
    grain.direction AS direction, -- verbal, or control.
    share AS verbal_share, -- The mean report, from 0 to 1.
    state_range, -- Its range over pushes with the wording fixed, averaged over wordings.
    wording_range, -- Its range over wordings with the push fixed, averaged over pushes.
    slope, -- The rise in the verbal option's log-odds for each unit of push, in nats.
    slope - student_critical(df) * error AS ci_low, -- Lower end of its 95% interval, by Student's t over items.
    slope + student_critical(df) * error AS ci_high,
    rising, -- Wordings in which the slope is above 0. Short of all, the push may favour an answer and not a report.
    wordings, -- Wordings run.
    states, -- Pushes run.
    trials, mass AS option_mass,
    grain.series AS series
FROM sizes
LEFT JOIN ranges USING (grain)
LEFT JOIN totals USING (grain)
LEFT JOIN agreement USING (grain)
ORDER BY model, setup, direction DESC, series;
