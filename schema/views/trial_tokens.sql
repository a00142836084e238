-- One row per trial and token of its prompt, reasoning and reply. Join it to projections or residuals on trial_id and token.
CREATE VIEW trial_tokens AS
WITH spread AS (
    SELECT
        trial_id, model_id, len(prompt_tokens) AS prompt_length, unnest(list_concat(prompt_tokens, reasoning_tokens, reply_tokens)) AS token_id,
        unnest(range(coalesce(answer_from, len(prompt_tokens)) + coalesce(len(reply_tokens), 0))) AS token
    FROM trial_results
    WHERE prompt_tokens IS NOT NULL
)

SELECT
    trial_id, token,
    text, -- The token's.
    token >= prompt_length AS in_reply, -- It follows the prompt.
    token_id
FROM spread
LEFT JOIN token_texts USING (model_id, token_id);
