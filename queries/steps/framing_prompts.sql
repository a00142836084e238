-- What the first token shows in the framing test: one row per model, test, framing, prompt and vector, whose samples
-- share one distribution. A test is one study's set of framings at one injection, and holds only what that study asked.
CREATE VIEW framing_prompts AS
WITH asked AS MATERIALIZED (
    SELECT
        design_sha256, trial_id, model, "precision", experiment, protocol, setup, arm, condition, method, layer, strength, temperature, max_tokens
    FROM trial_results
    JOIN design_trials USING (trial_id)
    WHERE experiment IN ('framing', 'framing_no_question')
),

framings AS (
    SELECT
        *,
        left(sha256(concat_ws('|', method, layer, strength, string_agg(concat(setup, arm), '|') OVER (
            PARTITION BY design_sha256, model, method, layer, strength, temperature, max_tokens, "precision"
            ORDER BY setup, arm ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ))), 8) AS test
    FROM (SELECT DISTINCT * EXCLUDE (trial_id) FROM asked WHERE experiment = 'framing' AND condition = 'concept')
),

members AS (
    SELECT DISTINCT
        trial_id, struct_pack(f.model, test, f.method, f.layer, f.strength, f.temperature, f.max_tokens, f."precision", f.setup, framing := f.arm) AS framing_of
    FROM asked AS t
    JOIN framings AS f
        ON f.design_sha256 = t.design_sha256 AND f.model = t.model AND f."precision" IS NOT DISTINCT FROM t."precision"
        AND f.protocol IS NOT DISTINCT FROM t.protocol AND f.arm = t.arm
    WHERE (t.experiment = 'framing_no_question' OR t.setup = f.setup)
        AND (t.condition = 'none' OR (t.method, t.layer, t.strength) IS NOT DISTINCT FROM (f.method, f.layer, f.strength))
),

prompts_read AS (
    SELECT
        framing_of, experiment, condition, concept, coalesce(variant_of, vector_id) AS vector_id, item, prompt_id, avg(dose) AS dose,
        count(reply) AS replies, count(*) FILTER (regexp_matches(first_token, '(?i)^[\s\pZ]*yes[\s\pZ]*$')) AS yeses,
        avg(logp_yes) AS logp_yes, avg(logp_no) AS logp_no,
        any_value(struct_pack(top_texts, top_logits, log_normaliser, entropy := reply_entropies[1])) FILTER (temperature <> 1) AS top
    FROM trials
    JOIN members USING (trial_id)
    LEFT JOIN (SELECT vector_id, variant_of FROM stored_vectors) USING (vector_id)
    WHERE experiment IN ('framing', 'framing_no_question')
    GROUP BY ALL
),

-- Probabilities are stored at temperature 1. At another, each is raised to a power and they are scaled to sum to 1.
-- Past the likeliest tokens only their total and the entropy are known, which gives their typical size.
likeliest AS (
    SELECT
        *,
        1 / nullif(framing_of.temperature, 0) AS power,
        [exp(logit - top.log_normaliser) FOR logit IN top.top_logits] AS ps,
        [lower(regexp_replace(text, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')) FOR text IN top.top_texts] AS answers,
        list_where(ps, [answer = 'yes' FOR answer IN answers]) AS yes_ps,
        list_where(ps, [answer = 'no' FOR answer IN answers]) AS no_ps,
        list_where(ps, [answer IS DISTINCT FROM 'yes' FOR answer IN answers]) AS other_ps,
        greatest(1 - list_aggregate(ps, 'sum'), 1e-300) AS rest,
        -- No vocabulary is taken to have more than 300,000 tokens.
        exp(greatest(ln(rest / 3e5), least(
            ln(greatest(ps[-1], 1e-300)), -(top.entropy + list_aggregate([p * ln(p) FOR p IN ps IF p > 0], 'sum')) / rest
        ))) AS typical
    FROM prompts_read
),

powers AS (
    SELECT
        *,
        [
            list_aggregate([pow(p, power) FOR p IN list_append(kind.ps, greatest(kind.total - coalesce(list_aggregate(kind.ps, 'sum'), 0), 0))], 'sum')
            FOR kind IN [{ps: yes_ps, total: exp(logp_yes)}, {ps: no_ps, total: exp(logp_no)}, {ps: other_ps, total: 0}]
        ] AS weights,
        weights[3] + rest * pow(typical, power - 1) AS other_weight,
        weights[1] + other_weight AS total,
        coalesce(power = 1, true) AS as_stored
    FROM likeliest
)

SELECT
    framing_of.model AS model,
    framing_of.test AS test, -- Short hash of the framings' set-ups and the injection.
    framing_of.* EXCLUDE (model, test, framing),
    framing_of.framing AS framing, -- The framing's name.
    experiment, condition, concept, vector_id, item, prompt_id, dose,
    replies, -- Replies sampled.
    yeses, -- Those whose first token is a yes.
    if(isfinite(logp_yes - logp_no), logp_yes - logp_no, NULL) AS log_odds, -- Of yes over no, at temperature 1, in nats.
    if(as_stored, exp(logp_yes), if(ps IS NULL, NULL, weights[1] / total)) AS p_yes, -- The probability of a yes at the study's temperature.
    if(as_stored, greatest(1 - exp(logp_yes), exp(logp_no)), other_weight / total) AS p_other, -- That of anything else, which keeps its digits where p_yes rounds to 1.
    if(as_stored, exp(logp_yes) + exp(logp_no), (weights[1] + weights[2]) / total) AS yes_no_mass,
    if(as_stored, 0, pow(rest, power) * greatest(1, pow(3e5, 1 - power)) / total) AS unseen -- The most that the tokens which were not stored can weigh at that temperature, over the whole.
FROM powers;
