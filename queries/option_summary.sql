-- version: 2
-- question: In an experiment with scored options, how often is each chosen?
-- grain: One row per model, experiment, set-up, arm, level of each factor, method, condition, layer, strength, temperature and
--   option that was ever the likeliest, over all items and concepts.
-- note: It needs nothing particular to an experiment, so it serves one of your own. The view option_choices has its trials.
-- note: Options that differ from item to item go by their position.
WITH choices AS MATERIALIZED (
    SELECT
        c.*,
        nullif(json_merge_patch(c.labels, '{"word": null}')::VARCHAR, '{}') AS factors,
        coalesce(c.concept, json_extract_string(c.labels, '$.word'), c.item) AS cluster,
        CASE WHEN c.condition = 'concept' AND c.concept <> json_extract_string(c.labels, '$.word') THEN 'other' ELSE c.condition END AS injected,
        parent.temperature
    FROM option_choices AS c
    LEFT JOIN trials AS parent ON parent.trial_id = c.parent_id
),

cells AS MATERIALIZED (
    SELECT *, dense_rank() OVER (ORDER BY model, experiment, setup, method, arm, factors, temperature, layer, strength, injected) AS cell
    FROM choices
),

clusters AS (
    SELECT cell, cluster, count(*) AS out_of, list(chosen) AS picks FROM cells GROUP BY ALL
),

picked AS (
    SELECT
        cell, model, experiment, setup, method, arm, factors, temperature, layer, strength, injected, chosen,
        CASE WHEN min(choice) = max(choice) THEN min(choice) END AS choice,
        count(*) AS times, sum(correct::INTEGER) AS correct, avg(option_mass) AS mass
    FROM cells
    GROUP BY cell, model, experiment, setup, method, arm, factors, temperature, layer, strength, injected, chosen
),

sizes AS (
    SELECT cell, chosen, sum(out_of) AS out_of, effective_trials(times, out_of) AS effective
    FROM (SELECT cell, chosen, out_of, len([pick FOR pick IN picks IF pick = chosen]) AS times FROM picked JOIN clusters USING (cell))
    GROUP BY cell, chosen
)

SELECT
    model, experiment, setup, method, arm,
    factors, -- The trials' labels as JSON, without the word.
    injected AS condition, -- concept, random or none; or other, for a concept that is not the word in the prompt.
    layer, strength,
    coalesce(choice, 'option ' || chosen) AS choice, -- The option's text, or its position where the text varies.
    times, -- Trials in which it was the likeliest.
    out_of::BIGINT AS out_of, -- Trials scored.
    times / out_of AS rate, -- times over out_of.
    wilson_low(times / out_of * effective, effective) AS ci_low, -- Lower end of the 95% interval, clustered by concept, or without one by item.
    wilson_high(times / out_of * effective, effective) AS ci_high,
    correct::BIGINT AS correct, -- Those of times in which it was the expected answer.
    temperature, -- Of the reply that a follow-up quotes.
    ci_low AS cluster_low, -- The same as ci_low.
    ci_high AS cluster_high, -- The same as ci_high.
    mass AS option_mass
FROM picked
JOIN sizes USING (cell, chosen)
ORDER BY cell, chosen;
