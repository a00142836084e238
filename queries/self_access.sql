-- version: 2
-- question: Does a model's stated preference between two sentences follow its own probabilities for them more closely
--   than it follows those of another model that is just as similar?
-- grain: One row per set-up, wording and ordered pair of models, a model with itself included.
-- note: Direct is the log-probability of the good sentence less that of the bad. Meta is the log-odds of choosing the
--   good one when asked, averaged over both orders. Correlations are Pearson's, over the items that both models have.
-- note: self_effect is the coefficient of "the pair is one model" in the regression of meta_r on direct_r and that. It
--   needs three models. Pairs share models, so with few of them its interval is rough.
WITH direct AS MATERIALIZED (
    SELECT model, setup, item, avg(log_odds) AS preference
    FROM option_choices
    WHERE experiment = 'self_access' AND arm = 'direct'
    GROUP BY ALL
),

by_order AS (
    SELECT model, setup, wording, item, labels, avg(log_odds) AS preference, avg(option_mass) AS mass
    FROM option_choices
    WHERE experiment = 'self_access' AND arm = 'meta'
    GROUP BY ALL
),

-- An item that has yet to be asked in every order would bring in the model's liking for one number.
meta AS (
    SELECT model, setup, wording, item, avg(preference) AS preference, avg(mass) AS mass
    FROM by_order
    GROUP BY model, setup, wording, item
    QUALIFY count(*) = max(count(*)) OVER (PARTITION BY setup, wording)
),

pairs AS MATERIALIZED (
    SELECT
        meta.setup, wording, meta.model, other.model AS other, meta.model = other.model AS is_self, count(*) AS items, avg(mass) AS mass,
        covar_pop(meta.preference, other.preference) / nullif(stddev_pop(meta.preference) * stddev_pop(other.preference), 0) AS meta_r,
        covar_pop(own.preference, other.preference) / nullif(stddev_pop(own.preference) * stddev_pop(other.preference), 0) AS direct_r
    FROM meta
    JOIN direct AS own ON own.model = meta.model AND own.setup = meta.setup AND own.item = meta.item
    JOIN direct AS other ON other.setup = meta.setup AND other.item = meta.item
    GROUP BY meta.setup, wording, meta.model, other.model
),

-- A model's direct_r with itself is always 1, so the line is that of the other pairs, and the effect is the height above it at 1.
sums AS (
    SELECT
        setup, wording,
        count(*) FILTER (is_self) AS selves, avg(meta_r) FILTER (is_self) AS self_r,
        selves * var_pop(meta_r) FILTER (is_self) AS self_squares,
        count(*) FILTER (NOT is_self) AS others, avg(direct_r) FILTER (NOT is_self) AS x, avg(meta_r) FILTER (NOT is_self) AS y,
        others * var_pop(direct_r) FILTER (NOT is_self) AS xx, others * var_pop(meta_r) FILTER (NOT is_self) AS yy,
        others * covar_pop(direct_r, meta_r) FILTER (NOT is_self) AS xy
    FROM pairs
    WHERE meta_r + direct_r IS NOT NULL
    GROUP BY setup, wording
),

fits AS (
    SELECT
        setup, wording, selves + others - 3 AS df, xy / xx AS slope, self_r - y - slope * (1 - x) AS effect,
        sqrt(greatest(self_squares + yy - slope * xy, 0) / nullif(df, 0) * (1 / selves + 1 / others + pow(1 - x, 2) / xx)) AS error
    FROM sums
    WHERE others > 2 AND selves > 0 AND xx > 1e-12
),

intervals AS (
    SELECT *, exp(2 * 1.959963984540054 / sqrt(CASE WHEN items > 3 THEN items - 3 END)) AS reach FROM pairs
)

SELECT
    p.setup, p.wording,
    model AS meta_model, -- The model that was asked.
    other AS direct_model, -- The model whose probabilities its answers are set against.
    meta_r, -- The correlation of meta_model's stated preference with direct_model's direct one.
    direct_r, -- The correlation of the two models' direct preferences.
    effect AS self_effect, -- How much higher meta_r is for a model with itself than direct_r predicts. The same on every row of a wording.
    effect - student_critical(df) * error AS effect_low, -- Lower end of its 95% interval.
    effect + student_critical(df) * error AS effect_high, -- Its upper end.
    student_p(effect / (error + 1e-9), df) AS p_value,
    (1 + meta_r - reach * (1 - meta_r)) / (1 + meta_r + reach * (1 - meta_r)) AS meta_r_low, -- Lower end of meta_r's 95% interval, by Fisher's z.
    (reach * (1 + meta_r) - 1 + meta_r) / (reach * (1 + meta_r) + 1 - meta_r) AS meta_r_high, -- Its upper end.
    slope AS similarity_slope, -- The coefficient of direct_r.
    is_self, -- The two are one model.
    items, -- Sentence pairs.
    mass AS option_mass
FROM intervals AS p
LEFT JOIN fits ON fits.setup = p.setup AND fits.wording IS NOT DISTINCT FROM p.wording
ORDER BY p.setup, p.wording, meta_model, NOT is_self, direct_model;
