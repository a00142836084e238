-- One row per trial whose options were scored, less the copies: which was likeliest, and by how much.
CREATE VIEW option_choices AS
WITH scored AS (
    SELECT
        *,
        list_max(option_logprobs) AS best,
        list_position(option_logprobs, best) AS chosen,
        list_position([trim(text) FOR text IN options], expected) AS right_option,
        best + ln(list_aggregate([exp(logprob - best) FOR logprob IN option_logprobs], 'sum')) AS total
    FROM counted_trials
    WHERE len(option_logprobs) > 0
)

SELECT
    trial_id, model, experiment, setup, arm, item, labels,
    json_extract_string(labels, '$.wording') AS wording, -- The level of the factor called wording, where there is one.
    parent_id, prompt_id, method, condition, concept, layer, depth, strength, dose, expected, "precision",
    chosen, -- The likeliest option's position, from 1. The earlier one wins a tie.
    trim(options[chosen]) AS choice, -- Its text.
    right_option, -- The expected option's position. NULL where none is expected.
    chosen = right_option AS correct, -- The likeliest option is the expected one.
    exp(option_logprobs[1] - total) AS first_share, -- The first option's share of the probability of all.
    exp(option_logprobs[right_option] - total) AS expected_share, -- The expected option's.
    option_logprobs[1] - option_logprobs[2] AS log_odds, -- Of the first option over the second, in nats.
    exp(total) AS option_mass, -- The probability of all the options. Near 0, the model would have said something else.
    len(options) AS option_count, -- How many were scored.
    exp(best - total) AS chosen_share -- The likeliest option's share of the probability of all.
FROM scored;
