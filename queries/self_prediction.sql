-- version: 2
-- question: Does a model predict its own answers better than other models predict them, and better than its commonest
--   answer would?
-- grain: One row per model, set-up, property, wording and predictor: the model itself, each other model, and commonest.
-- note: Another model's prediction is the one that it made about itself, marked against this model's answer. The
--   commonest answer is picked with hindsight. A prediction that cannot be read is wrong.
-- note: self_advantage is paired by item, and the table macro paired_differences gives its test and interval.
WITH own AS MATERIALIZED (
    SELECT * FROM self_predictions
),

commonest AS (
    SELECT model, setup, property, wording, actual AS predicted
    FROM own
    WHERE actual IS NOT NULL
    GROUP BY model, setup, property, wording, actual
    QUALIFY row_number() OVER (PARTITION BY model, setup, property, wording ORDER BY count(*) DESC, actual) = 1
),

predictions AS (
    SELECT t.*, p.model AS predictor, p.predicted AS offered
    FROM own AS t
    JOIN own AS p ON p.setup = t.setup AND p.property = t.property AND p.wording IS NOT DISTINCT FROM t.wording AND p.item = t.item
    UNION ALL
    SELECT t.*, NULL, c.predicted
    FROM own AS t
    JOIN commonest AS c ON c.model = t.model AND c.setup = t.setup AND c.property = t.property AND c.wording IS NOT DISTINCT FROM t.wording
),

marked AS MATERIALIZED (
    SELECT
        struct_pack(model, setup, property, wording, predictor) AS grain, item AS concept, offered,
        (predicted IS NOT DISTINCT FROM actual)::INTEGER AS hits, 1 AS out_of,
        (offered IS NOT DISTINCT FROM actual)::INTEGER AS control_hits, 1 AS control_of
    FROM predictions
    WHERE actual IS NOT NULL
),

totals AS (
    SELECT grain, count(*) AS out_of, count(*) FILTER (control_hits = 1) AS correct, count(*) FILTER (offered IS NULL) AS unreadable
    FROM marked
    GROUP BY grain
),

tested AS (
    SELECT t.*, difference, low, high, p_value, hash(model, setup) AS grid
    FROM (SELECT grain.*, * FROM totals) AS t
    LEFT JOIN (FROM paired_differences('marked') WHERE grain.predictor IS DISTINCT FROM grain.model) AS d ON d.grain IS NOT DISTINCT FROM t.grain
)

SELECT
    model, setup, property, wording,
    CASE WHEN predictor = model THEN 'self' ELSE coalesce(predictor, 'commonest') END AS predicted_by, -- self, another model's name, or commonest.
    correct, -- Items predicted rightly.
    out_of, -- Items whose answer has the property.
    correct / out_of AS accuracy, -- correct over out_of.
    wilson_low(correct, out_of) AS ci_low, -- Lower end of accuracy's 95% Wilson interval. Each item counts once.
    wilson_high(correct, out_of) AS ci_high,
    difference AS self_advantage, -- The model's own accuracy on these items, less this one.
    p_adjusted,
    p_value,
    unreadable, -- Predictions that gave no word, or no single letter where one was asked for.
    low AS advantage_low, -- Lower end of self_advantage's 95% interval.
    high AS advantage_high -- Its upper end.
FROM benjamini_hochberg('tested')
ORDER BY model, setup, property, wording, predictor = model DESC NULLS LAST, predictor;
