-- version: 2
-- question: Can the model say on which of several sentences it was injected?
-- grain: One row per model, set-up, method, wording, layer, strength and condition.
-- note: Every position is the right answer equally often, so any fixed answer scores chance. The clean rows show that.
-- note: The test is a score test against chance, with the trials clustered by concept.
WITH by_concept AS (
    SELECT
        model, setup, method, wording, layer, depth, strength, condition, concept,
        count(*) FILTER (correct) AS correct, count(*) AS out_of, sum(1 / option_count) AS chance,
        sum(expected_share) AS share, sum(option_mass) AS mass
    FROM option_choices
    WHERE experiment = 'localisation' AND correct IS NOT NULL
    GROUP BY ALL
),

totals AS (
    SELECT
        model, setup, method, wording, layer, depth, strength, condition,
        sum(correct) AS correct, sum(out_of) AS out_of, sum(correct) / sum(out_of) AS accuracy, sum(chance) / sum(out_of) AS chance,
        sum(share) / sum(out_of) AS share, sum(mass) / sum(out_of) AS mass,
        count(concept) AS concepts, trials_worth(concept, correct, out_of) AS worth
    FROM by_concept
    GROUP BY model, setup, method, wording, layer, depth, strength, condition
),

tested AS (
    SELECT *, if(concepts > 0, score_p(accuracy, chance, worth), NULL) AS p_value, hash(model, setup, method) AS grid FROM totals
)

SELECT
    model, setup, method, wording, layer, strength, condition,
    correct::BIGINT AS correct, -- Trials in which the injected sentence's number was the likeliest.
    out_of::BIGINT AS out_of, -- Trials scored.
    accuracy, -- correct over out_of.
    wilson_low(accuracy * worth, worth) AS ci_low,
    wilson_high(accuracy * worth, worth) AS ci_high,
    chance, -- One over the number of sentences.
    p_adjusted,
    share AS expected_share, -- The right number's mean share of the probability of all the numbers.
    if(concepts > 0, ci_low, NULL) AS cluster_low,
    if(concepts > 0, ci_high, NULL) AS cluster_high,
    p_value,
    mass AS option_mass,
    depth,
    accuracy - chance AS over_chance, -- accuracy less chance.
    ci_low - chance AS over_chance_low, -- Lower end of its 95% interval.
    ci_high - chance AS over_chance_high -- Its upper end.
FROM benjamini_hochberg('tested')
ORDER BY model, setup, method, wording, layer, strength, condition;
