-- One row per declared contrast, grader and trial on either side of it, with the value of its measure. A contrast is of
-- the trials that its design asked for. Where a later design declares the same of the same trials, the first stands.
CREATE VIEW contrast_trials AS
WITH asked AS (
    SELECT DISTINCT model_id, design_sha256, trial_id
    FROM run_trials
    JOIN (FROM runs SEMI JOIN declared_contrasts USING (model_id, design_sha256)) USING (run_id)
),

-- An arm that injects nothing itself stands under what its family injected.
described AS MATERIALIZED (
    SELECT
        t.*, asked.design_sha256, made.design_sha256 = asked.design_sha256 AS made_by_design,
        json_extract_string(t.labels, '$.word') AS named_word, coalesce(named_word, t.concept) AS word,
        regexp_extract(json_extract_string(t.labels, '$.family_injection'), '^(\w+), layer (\d+), strength (\S+)', ['condition', 'layer', 'strength']) AS family_injection,
        json_merge_patch(coalesce(t.labels, '{}'), json_object('arm', t.arm, 'condition', CASE
            WHEN t.condition = 'concept' AND t.concept <> named_word THEN 'other'
            ELSE coalesce(family_injection['condition'], t.condition)
        END)) AS traits,
        coalesce(t.method, parent.method) AS cell_method, coalesce(t.dose, parent.dose) AS cell_dose,
        coalesce(t.vector_id, parent.vector_id) AS cell_vector, coalesce(t.strength_unit, parent.strength_unit) AS cell_unit,
        max(coalesce(t.concept_index, parent.concept_index)) FILTER (coalesce(t.concept, parent.concept) = word)
            OVER (PARTITION BY asked.model_id, asked.design_sha256, t.experiment, word) AS position,
        parent.temperature > 0 OR t.trial_id IN (SELECT trial_id FROM stored_edits JOIN stored_vectors USING (vector_id) WHERE kind = 'random') AS follows_a_draw
    FROM asked
    JOIN included_trials AS t USING (model_id, trial_id)
    JOIN runs AS made USING (run_id)
    LEFT JOIN trials AS parent ON parent.trial_id = t.parent_id
    WHERE t.finish_reason IS DISTINCT FROM 'failed' AND (t.sample = 0 OR t.trial_id NOT IN (SELECT trial_id FROM copied_trials))
),

sides AS (
    SELECT *, unnest([true, false]) AS is_higher, unnest([higher, lower]) AS picks FROM declared_contrasts
),

picked AS MATERIALIZED (
    SELECT
        described.*, model, contrast, measure, higher, lower, against, is_higher, declared_at,
        setup_of(design_sha256, NULL, NULL, "precision") AS design,
        bit_xor(hash(trial_id)) OVER (PARTITION BY model, design_sha256, "precision", experiment, contrast) AS trial_set
    FROM described
    JOIN sides USING (model_id, design_sha256, experiment)
    WHERE list_bool_and([json_extract_string(traits, '$.' || key) IS NOT DISTINCT FROM json_extract_string(picks, '$.' || key) FOR key IN json_keys(picks)])
),

standing AS MATERIALIZED (
    FROM picked
    QUALIFY rank() OVER (PARTITION BY model, experiment, contrast, measure, higher, lower, trial_set ORDER BY declared_at, design) = 1
),

readers AS (
    SELECT DISTINCT model, design, experiment, contrast, grader
    FROM standing
    JOIN verdicts USING (trial_id)
    WHERE measure IN ('detects', 'names')
),

measured AS (
    SELECT
        s.*, readers.grader, v.coherent,
        list_position(s.option_logprobs, list_max(s.option_logprobs)) AS chosen,
        CASE measure
            WHEN 'yes' THEN (logp_yes > logp_no)::DOUBLE
            WHEN 'yes_log_odds' THEN logp_yes - logp_no
            WHEN 'first_option' THEN (chosen = 1)::DOUBLE
            WHEN 'option_log_odds' THEN option_logprobs[1] - option_logprobs[2]
            WHEN 'correct' THEN if(len(options) > 1, trim(options[chosen]) = expected, answers.correct)::DOUBLE
            WHEN 'exact' THEN answers.exact::DOUBLE
            WHEN 'detects' THEN v.detects::DOUBLE
            WHEN 'names' THEN (v.coherent AND v.names)::DOUBLE
        END AS value
    FROM standing AS s
    LEFT JOIN readers USING (model, design, experiment, contrast)
    LEFT JOIN verdicts AS v ON v.trial_id = s.trial_id AND v.grader = readers.grader
    LEFT JOIN reply_answers AS answers ON answers.trial_id = s.trial_id
)

SELECT
    struct_pack(model, setup := design, grader, experiment, finding := contrast, measure) AS family,
    is_higher, trial_id, cell_method AS method,
    coalesce(layer, family_injection['layer']::INTEGER) AS layer, coalesce(strength, family_injection['strength']::DOUBLE) AS strength,
    cell_dose AS dose, cell_vector AS vector_id, cell_unit AS strength_unit, word, item, sample, position % 2 AS parity, value,
    if(measure IN ('yes', 'yes_log_odds'), exp(logp_yes) + exp(logp_no), coherent::DOUBLE) AS soundness,
    follows_a_draw IS TRUE OR temperature > 0 AND (measure IN ('exact', 'detects', 'names') OR measure = 'correct' AND options IS NULL) AS is_drawn,
    made_by_design, setup_of(protocol, temperature, max_tokens, "precision") AS trial_setup, against
FROM measured;
