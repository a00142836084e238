-- One row per trial, layer and top token of the logit lens, without the excluded.
CREATE VIEW lens_tokens AS
SELECT
    trial_id,
    layer, -- The block whose output was read, from 0.
    rank,
    text, -- The token's.
    logprob, token_id
FROM stored_lens_tokens
JOIN (SELECT trial_id, model_id FROM included_trials) USING (trial_id)
LEFT JOIN stored_token_texts USING (model_id, token_id);
