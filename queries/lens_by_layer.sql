-- version: 1
-- question: Layer by layer, is the model about to say yes, and how far has the injection moved it?
-- grain: One row per model, experiment, set-up, arm, method, condition, layer, strength and layer read.
-- note: The lens puts a layer's residual at the last prompt token through the final norm and the output head. In early
--   layers it gives yes and no next to no probability, so read shift there, and not log_odds alone.
WITH readings AS (
    SELECT
        model, experiment, setup, edits, arm, method, condition, t.layer, strength, coalesce(concept, item) AS cluster, lens.layer AS read_layer,
        lens.logp_yes - lens.logp_no AS log_odds, exp(lens.logp_yes) + exp(lens.logp_no) AS mass,
        log_odds - avg(log_odds) FILTER (condition = 'none') OVER (PARTITION BY model, experiment, setup, arm, prompt_id, lens.layer) AS shift
    FROM logit_lens AS lens
    JOIN counted_trials AS t USING (trial_id)
),

clusters AS (
    SELECT
        model, experiment, setup, edits, arm, method, condition, layer, strength, read_layer, cluster,
        count(*) AS trials, count(*) FILTER (log_odds > 0) AS yeses, avg(log_odds) AS log_odds, avg(mass) AS mass,
        avg(shift) FILTER (condition <> 'none') AS shift
    FROM readings
    GROUP BY ALL
),

totals AS (
    SELECT
        model, experiment, setup, edits, arm, method, condition, layer, strength, read_layer,
        sum(trials)::BIGINT AS trials, sum(yeses) / sum(trials) AS yes_share, avg(log_odds) AS log_odds, avg(mass) AS mass,
        avg(shift) AS shift, stddev_samp(shift) / sqrt(nullif(count(shift), 0)) AS error, count(shift) - 1 AS df
    FROM clusters
    GROUP BY model, experiment, setup, edits, arm, method, condition, layer, strength, read_layer
)

SELECT
    model, experiment, setup, arm, method, condition, layer, strength,
    read_layer, -- The block whose output was read, from 0.
    trials,
    log_odds, -- Mean log-odds of yes over no, in nats.
    yes_share, -- The share of trials in which yes is the likelier.
    shift, -- log_odds less that of the clean trials with the same prompt and edits.
    shift - student_critical(df) * error AS ci_low, -- Lower end of shift's 95% interval, by Student's t over concepts.
    shift + student_critical(df) * error AS ci_high,
    mass AS yes_no_mass, -- Mean probability that the lens gives yes and no together.
    edits
FROM totals
ORDER BY model, experiment, arm, edits NULLS FIRST, setup, method NULLS FIRST, condition, layer, strength, read_layer;
