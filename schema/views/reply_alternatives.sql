-- What the model nearly said: one row per trial, token of its reply and alternative that record_top_k kept there.
CREATE VIEW reply_alternatives AS
WITH steps AS (
    SELECT
        trial_id, model_id, unnest(range(len(step_top_tokens))) + coalesce(answer_from, len(prompt_tokens)) AS token,
        unnest(reply_tokens) AS sampled, unnest(step_top_tokens) AS tokens, unnest(step_top_logprobs) AS logprobs
    FROM trial_results
    WHERE step_top_tokens IS NOT NULL
),

ranked AS (
    SELECT trial_id, model_id, token, sampled, unnest(range(len(tokens))) + 1 AS rank, unnest(tokens) AS token_id, unnest(logprobs) AS logprob
    FROM steps
)

SELECT
    trial_id, token, rank,
    text, -- The alternative's.
    logprob,
    token_id = sampled AS was_sampled, -- The reply took it.
    token_id
FROM ranked
LEFT JOIN token_texts USING (model_id, token_id);
