-- One row per model and token that its trials hold. Of trials from before format 2, only the first position's top tokens are known.
CREATE VIEW token_texts AS
WITH known AS (
    SELECT model_id, token_id, text FROM stored_token_texts
    UNION
    SELECT model_id, unnest(top_tokens), unnest(top_texts) FROM trials
)

SELECT
    model, token_id,
    min(text) AS text, -- The token decoded by itself. Part of a character is U+FFFD.
    model_id
FROM known
LEFT JOIN models USING (model_id)
GROUP BY model, model_id, token_id;
