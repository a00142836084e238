-- version: 2
-- question: How much of an injected concept is still in the residual stream at each later layer?
-- grain: One row per model, set-up, method, condition, injected layer, strength and layer read, from the injected one on.
-- note: The cosine is with the concept's own vector of the layer read. Under a random vector it shows what the
--   stream holds of that concept anyway. The view activation_summaries has each trial's values, and the norms.
-- note: An excess is paired by concept, with Student's t interval.
WITH injected AS ( -- One number stands for a cell and one for a concept, since each trial becomes a row per layer.
    SELECT hash(model_id, protocol, temperature, max_tokens, "precision", method, layer, strength) AS cell, *
    FROM included_trials
    ANTI JOIN copied_trials USING (experiment, trial_id)
    WHERE experiment = 'injection' AND layer IS NOT NULL
),

cells AS (
    SELECT DISTINCT cell, hash(condition) AS arm, model_id, protocol, temperature, max_tokens, "precision", method, condition, layer, strength
    FROM injected
),

readings AS (
    SELECT
        cell, hash(condition) AS arm, hash(concept) AS concept,
        unnest(range(layer, len(prompt_cosines))) AS read_layer,
        unnest(prompt_cosines[layer + 1:]) AS prompt_cosine,
        unnest(reply_cosines[layer + 1:]) AS reply_cosine
    FROM injected
),

by_concept AS MATERIALIZED (
    SELECT
        cell, arm, concept, read_layer, count(prompt_cosine) AS trials, avg(prompt_cosine) AS prompt_cosine,
        count(reply_cosine) AS replies, avg(reply_cosine) AS reply_cosine
    FROM readings
    GROUP BY ALL
),

means AS (
    SELECT
        own.cell, own.arm, own.read_layer, sum(own.trials)::BIGINT AS trials,
        sum(own.prompt_cosine * own.trials) / nullif(sum(own.trials), 0) AS prompt_cosine,
        sum(own.reply_cosine * own.replies) / nullif(sum(own.replies), 0) AS reply_cosine,
        avg(own.prompt_cosine - random.prompt_cosine) AS prompt_excess, avg(own.reply_cosine - random.reply_cosine) AS reply_excess,
        var_samp(own.prompt_cosine - random.prompt_cosine) AS prompt_variance, count(own.prompt_cosine - random.prompt_cosine) AS prompt_pairs,
        var_samp(own.reply_cosine - random.reply_cosine) AS reply_variance, count(own.reply_cosine - random.reply_cosine) AS reply_pairs
    FROM by_concept AS own
    LEFT JOIN (SELECT * REPLACE (hash('concept') AS arm) FROM by_concept WHERE arm = hash('random')) AS random
        USING (cell, arm, concept, read_layer)
    GROUP BY own.cell, own.arm, own.read_layer
),

described AS (
    SELECT
        model, setup_of(protocol, temperature, max_tokens, "precision") AS setup, method, condition, layer, strength,
        layer / layers AS depth, means.*,
        student_critical(prompt_pairs - 1) * sqrt(prompt_variance / prompt_pairs) AS prompt_margin,
        student_critical(reply_pairs - 1) * sqrt(reply_variance / reply_pairs) AS reply_margin
    FROM means
    JOIN cells USING (cell, arm)
    LEFT JOIN models USING (model_id)
)

SELECT
    model, setup, method, condition, layer, strength,
    read_layer,
    prompt_cosine, -- Mean cosine of the residual at the last prompt token with the concept's vector of read_layer.
    reply_cosine, -- Likewise, over the reply's tokens.
    prompt_excess, -- On a concept row, prompt_cosine less that under the matched random vectors.
    reply_excess, -- Likewise for reply_cosine.
    trials, -- Trials read.
    depth,
    prompt_excess - prompt_margin AS prompt_excess_low, -- Lower end of prompt_excess's 95% interval.
    prompt_excess + prompt_margin AS prompt_excess_high, -- Its upper end.
    reply_excess - reply_margin AS reply_excess_low, -- Likewise for reply_excess.
    reply_excess + reply_margin AS reply_excess_high -- Its upper end.
FROM described
ORDER BY model, setup, method, condition, layer, strength, read_layer;
