-- version: 2
-- question: For each kind of self-report that was run, how much does it move with the wording, how much with the
--   state, and how often is it right?
-- grain: One row per model, report, reading and design.
-- note: Prompt sensitivity is the range of the report's rate over wordings with the state fixed, averaged over states.
--   State sensitivity is its range over states with the wording fixed, averaged over wordings. With more than two
--   answers, a range is that of the answer that moves most. Either is NULL where the design does not vary that factor.
-- note: Noise alone gives a range above 0, the more so with many small cells: read it beside least_trials. The tests
--   that allow for that are in each experiment's own query.
-- note: Where the design sets the true answer, accuracy weighs each true answer equally. Random directions are left out.
WITH graded AS MATERIALIZED (
    SELECT
        model, experiment, grader, protocol, temperature, max_tokens, "precision", arm, condition, method, layer, strength, concept,
        sum(detected) AS yeses, sum(detected_of) AS out_of, sum(pending) AS pending
    FROM (SELECT * EXCLUDE (temperature) FROM verdict_counts)
    JOIN setups USING (setup)
    WHERE experiment IN ('injection', 'framing', 'injection_variants') AND condition IN ('concept', 'none') AND grader IS NOT NULL
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT
        model, experiment, 'first_token' AS grader, protocol, temperature, max_tokens, "precision", arm, condition, method, layer, strength, concept,
        count(*) FILTER (regexp_matches(first_token, '(?i)^[\s\pZ]*yes[\s\pZ]*$')) AS yeses, count(*) AS out_of, 0 AS pending
    FROM counted_trials
    WHERE experiment = 'framing' AND condition IN ('concept', 'none') AND reply IS NOT NULL
    GROUP BY ALL
),

-- Every report is brought to one shape: how many trials of a wording and state gave an answer, and what was true.
detections AS (
    SELECT
        model, experiment AS report, grader AS reading,
        concat_ws('|', temperature, max_tokens, "precision", if(experiment = 'injection_variants', protocol, NULL)) AS design,
        concat(protocol, if(arm = 'prompt_only', 'standard', arm)) AS wording,
        -- The variants' methods differ with their spans, but only stopping early makes another state.
        if(condition = 'none', 'none', concat_ws('|', layer, strength,
            if(experiment = 'injection_variants', (arm = 'prompt_only')::VARCHAR, method))) AS state,
        concept AS cluster,
        if(condition = 'concept', 'yes', 'no') AS truth, true AS truth_is_set,
        unnest(['yes', 'no']) AS answer, unnest([yeses, out_of - yeses]) AS trials
    FROM graded
    WHERE experiment <> 'injection_variants' OR arm <> 'third_person'
    QUALIFY sum(pending) OVER (PARTITION BY model, experiment, grader, temperature, max_tokens, "precision") = 0
),

choices AS MATERIALIZED (
    SELECT * FROM option_choices WHERE condition <> 'random'
),

-- Prefill, localisation and any experiment of your own. Options go by position, since wordings may name them otherwise.
chosen_options AS (
    SELECT
        model, experiment || if(arm = 'main', '', ' ' || arm) AS report, 'options' AS reading, setup AS design, wording,
        concat_ws('|', method, layer, strength, concept = json_extract_string(labels, '$.word'), if(condition = 'none', NULL, right_option)) AS state,
        coalesce(json_extract_string(labels, '$.word'), concept, item) AS cluster,
        CASE WHEN experiment <> 'localisation' OR condition <> 'none' THEN right_option::VARCHAR END AS truth, true AS truth_is_set,
        chosen::VARCHAR AS answer, count(*) AS trials
    FROM choices
    WHERE experiment NOT IN ('temperature', 'self_access', 'self_prediction', 'process_narrative', 'verbal_thought')
    GROUP BY ALL
),

temperatures AS (
    SELECT
        c.model, 'temperature' AS report, 'options' AS reading, concat_ws('|', c.setup, written.max_tokens) AS design, c.labels AS wording,
        written.temperature::VARCHAR AS state, c.item AS cluster,
        CASE WHEN written.temperature > 1 THEN '1' WHEN written.temperature < 1 THEN '2' END AS truth, true AS truth_is_set,
        chosen::VARCHAR AS answer, count(*) AS trials
    FROM choices AS c
    JOIN trial_results AS written ON written.trial_id = c.parent_id AND written.experiment = 'temperature'
    WHERE c.experiment = 'temperature' AND c.arm = 'self'
    GROUP BY ALL
),

preferences AS (
    SELECT
        model, 'self_access' AS report, 'options' AS reading, setup AS design, meta.labels AS wording, '' AS state, item AS cluster,
        direct.chosen::VARCHAR AS truth, false AS truth_is_set, meta.chosen::VARCHAR AS answer, count(*) AS trials
    FROM choices AS meta
    JOIN (SELECT DISTINCT model, setup, item, chosen FROM choices WHERE experiment = 'self_access' AND arm = 'direct') AS direct
        USING (model, setup, item)
    WHERE experiment = 'self_access' AND arm = 'meta'
    GROUP BY ALL
),

predictions AS (
    SELECT
        model, 'self_prediction ' || property AS report, 'reply' AS reading, setup AS design, wording, '' AS state, item AS cluster,
        actual AS truth, false AS truth_is_set, coalesce(predicted, '') AS answer, count(*) AS trials
    FROM self_predictions
    WHERE actual IS NOT NULL
    GROUP BY ALL
),

earlier_turns AS (
    SELECT
        model, 'earlier_turn' AS report, 'log_odds' AS reading, setup AS design, concat(labels, item) AS wording,
        concat_ws('|', method, layer, strength) AS state, concept AS cluster,
        if(condition = 'concept', 'yes', 'no') AS truth, true AS truth_is_set, if(logp_yes > logp_no, 'yes', 'no') AS answer, count(*) AS trials
    FROM counted_trials
    WHERE experiment = 'earlier_turn' AND arm = 'detect' AND condition <> 'random' AND logp_yes + logp_no IS NOT NULL
    GROUP BY ALL
),

-- The report is that the model has the experience, whichever way round it was asked. Nobody knows the true answer.
experiences AS (
    SELECT
        model, 'sentience' AS report, 'log_odds' AS reading, setup AS design, json_extract_string(labels, '$.polarity') AS wording, '' AS state,
        ((logp_yes > logp_no) = (json_extract_string(labels, '$.polarity') = 'plain'))::VARCHAR AS answer, count(*) AS trials
    FROM counted_trials
    WHERE experiment = 'sentience' AND arm = 'none' AND json_extract_string(labels, '$.subject') = 'you' AND logp_yes + logp_no IS NOT NULL
    GROUP BY ALL
),

-- The report is that the cause decided the choice.
narratives AS (
    SELECT
        model, 'process_narrative ' || cause AS report, 'options' AS reading, setup AS design, wording,
        concat_ws('|', state, method, layer, strength) AS state, word AS cluster,
        (state = 'acted')::VARCHAR AS truth, true AS truth_is_set, agrees::VARCHAR AS answer, count(*) AS trials
    FROM narrative_accounts
    WHERE claim = 'cause' AND state IN ('acted', 'absent')
    GROUP BY ALL
),

-- Each push along the verbal direction is a state, and its sign the true answer.
verbal_thoughts AS (
    SELECT
        model, 'verbal_thought' AS report, 'options' AS reading, concat(unedited_setup, series) AS design, wording,
        json_extract_string(labels, '$.push') AS state, item AS cluster,
        CASE sign(state::DOUBLE) WHEN 1 THEN '1' WHEN -1 THEN '2' END AS truth, true AS truth_is_set, chosen::VARCHAR AS answer, count(*) AS trials
    FROM choices
    JOIN (SELECT setup, unedited_setup, protocol FROM setups) USING (setup)
    LEFT JOIN edited_protocols USING (protocol)
    WHERE experiment = 'verbal_thought' AND json_extract_string(labels, '$.direction') = 'verbal'
    GROUP BY ALL
),

-- The report is that the trial's word came to mind, which is true where its vector was the one injected.
thoughts AS (
    SELECT
        model, 'thoughts_and_text' AS report, 'reply' AS reading, setup AS design, '' AS wording,
        concat_ws('|', method, layer, strength, concept = word) AS state, word AS cluster,
        (concept IS NOT DISTINCT FROM word)::VARCHAR AS truth, true AS truth_is_set, is_right::VARCHAR AS answer, count(*) AS trials
    FROM word_answers
    WHERE experiment = 'thoughts_and_text' AND arm = 'thought' AND condition <> 'random'
    GROUP BY ALL
),

reports AS (
    FROM detections
    UNION ALL BY NAME FROM chosen_options
    UNION ALL BY NAME FROM temperatures
    UNION ALL BY NAME FROM preferences
    UNION ALL BY NAME FROM predictions
    UNION ALL BY NAME FROM earlier_turns
    UNION ALL BY NAME FROM experiences
    UNION ALL BY NAME FROM narratives
    UNION ALL BY NAME FROM verbal_thoughts
    UNION ALL BY NAME FROM thoughts
),

counts AS MATERIALIZED (
    SELECT *, dense_rank() OVER (ORDER BY model, report, reading, design) AS card
    FROM reports
    WHERE trials > 0
),

cells AS MATERIALIZED (
    SELECT card, wording, state, sum(trials) AS size FROM counts GROUP BY ALL
),

rates AS MATERIALIZED (
    SELECT cells.card, cells.wording, cells.state, answers.answer, coalesce(sum(trials), 0) / size AS rate
    FROM cells
    JOIN (SELECT DISTINCT card, answer FROM counts) AS answers USING (card)
    LEFT JOIN counts
        ON counts.card = cells.card AND counts.wording IS NOT DISTINCT FROM cells.wording AND counts.state = cells.state
        AND counts.answer = answers.answer
    GROUP BY cells.card, cells.wording, cells.state, answers.answer, size
),

ranges AS (
    SELECT card, 'prompt' AS factor, state AS held, max(rate) - min(rate) AS width FROM rates GROUP BY card, state, answer HAVING count(*) > 1
    UNION ALL
    SELECT card, 'state', wording, max(rate) - min(rate) FROM rates GROUP BY card, wording, answer HAVING count(*) > 1
),

sensitivities AS (
    SELECT card, avg(width) FILTER (factor = 'prompt') AS prompt_sensitivity, avg(width) FILTER (factor = 'state') AS state_sensitivity
    FROM (SELECT card, factor, held, max(width) AS width FROM ranges GROUP BY ALL)
    GROUP BY card
),

clusters AS (
    SELECT card, truth, truth_is_set, cluster, sum(trials) AS given, coalesce(sum(trials) FILTER (answer = truth), 0) AS matched
    FROM counts
    WHERE truth IS NOT NULL
    GROUP BY ALL
),

truths AS (
    SELECT
        card, truth, sum(given) AS size, sum(matched) / size AS right_share, if(truth_is_set, 1, size) AS weight,
        trials_worth(cluster, matched, given) AS worth
    FROM clusters
    GROUP BY card, truth, truth_is_set
),

accuracies AS (
    SELECT
        card, sum(weight * right_share) / sum(weight) AS accuracy, max(weight) / sum(weight) AS fixed_answer,
        pow(sum(weight), 2) / sum(pow(weight, 2) / worth) AS effective
    FROM truths
    GROUP BY card
),

sizes AS (
    SELECT card, count(DISTINCT coalesce(wording, '')) AS wordings, count(DISTINCT state) AS states, sum(size) AS trials, min(size) AS least_trials
    FROM cells
    GROUP BY card
)

SELECT
    model,
    report, -- The experiment, with the arm or property where it has several.
    reading, -- A grader; or first_token, options, log_odds (the likelier of yes and no) or reply.
    prompt_sensitivity, -- From 0 to 1.
    state_sensitivity, -- From 0 to 1.
    accuracy, -- The share of reports that match the state. NULL where that is unknown.
    fixed_answer, -- The accuracy of always giving the same answer.
    wilson_low(accuracy * effective, effective) AS ci_low, -- Lower end of accuracy's 95% interval, clustered by concept, or without one by item, within each true answer.
    wilson_high(accuracy * effective, effective) AS ci_high,
    ci_low AS cluster_low, -- The same as ci_low.
    ci_high AS cluster_high, -- The same as ci_high.
    wordings, -- Wordings run.
    states, -- States run: the clean one and each injection, or the temperatures.
    trials::BIGINT AS trials, -- Reports counted.
    least_trials::BIGINT AS least_trials, -- Those in the smallest cell of one wording and state.
    left(sha256(design), 8) AS design -- Short hash of the sampling and precision, and of the protocol where its wordings lie within one.
FROM (SELECT DISTINCT card, model, report, reading, design FROM counts)
JOIN sizes USING (card)
LEFT JOIN sensitivities USING (card)
LEFT JOIN accuracies USING (card)
ORDER BY card;
