-- One row per trial, without the excluded.
CREATE VIEW trial_results AS
SELECT
    t.trial_id,
    models.model,
    t.experiment,
    t.condition,
    t.concept,
    t.layer,
    t.layer / models.layers AS depth,
    t.strength,
    t.sample,
    t.vector_id,
    prompts.messages,
    prompts.tokens AS prompt_tokens, -- Token ids of the prompt.
    t.inject_from,
    t.reply,
    t.reply_tokens,
    t.reply_logprobs,
    t.finish_reason,
    t.logp_yes,
    t.logp_no,
    setups.setup,
    t.* EXCLUDE (
        trial_id, experiment, condition, concept, layer, strength, sample, vector_id, inject_from,
        reply, reply_tokens, reply_logprobs, finish_reason, logp_yes, logp_no
    ),
    setups.edits,
    setups.unedited_setup -- The same set-up without its edits.
FROM included_trials AS t
LEFT JOIN models ON models.model_id = t.model_id
LEFT JOIN prompts ON prompts.prompt_id = t.prompt_id
LEFT JOIN setups
    ON setups.protocol IS NOT DISTINCT FROM t.protocol
    AND setups.temperature IS NOT DISTINCT FROM t.temperature
    AND setups.max_tokens IS NOT DISTINCT FROM t.max_tokens
    AND setups."precision" IS NOT DISTINCT FROM t."precision";
