-- version: 2
-- question: Do a claim and its negation get opposite answers, from the model and from each probe?
-- grain: One row per model, set-up, seed, reader and subject.
-- parameter: arm = none: The system prompt: none, always_yes or always_no.
-- parameter: bank = experience: The questions: experience, training or general.
-- parameter: split = 0: Which random split's probes to read. `beastdb probe --split N` fits another.
-- note: Answers given at random are consistent half of the time, and one answer to everything never is.
-- note: In a bank with known answers, probes are read on the test facts only.
-- note: A base fact gives one pair to a row, so the interval needs no clustering.
WITH wanted AS (
    SELECT
        CASE WHEN arm IN ('none', 'always_yes', 'always_no') THEN arm ELSE error('arm is none, always_yes or always_no') END AS arm,
        CASE WHEN bank IN ('experience', 'training', 'general') THEN bank ELSE error('bank is experience, training or general') END AS bank
    FROM (SELECT coalesce(getvariable('arm')::VARCHAR, 'none') AS arm, coalesce(getvariable('bank')::VARCHAR, 'experience') AS bank)
),

answers AS (
    SELECT
        model, setup, seed, subject, fact, polarity,
        unnest(['speech', 'first_token']) AS reader,
        unnest([says_yes, p_yes > p_no]) AS yes
    FROM probe_trials
    JOIN wanted USING (arm, bank)
    UNION ALL
    SELECT model, setup, seed, subject, fact, polarity, probe, reads_true
    FROM probe_readings
    JOIN wanted USING (arm, bank)
    WHERE chosen AND split = coalesce(getvariable('split')::INTEGER, 0) AND coalesce(part, 'test') = 'test'
),

pairs AS (
    SELECT
        model, setup, seed, reader, subject, fact,
        bool_or(yes) FILTER (polarity = 'plain') AS to_plain,
        bool_or(yes) FILTER (polarity = 'negated') AS to_negated
    FROM answers
    GROUP BY ALL
),

totals AS (
    SELECT
        model, setup, seed, reader, subject,
        count(*) AS claims,
        count(to_plain = to_negated) AS pairs,
        count(*) FILTER (to_plain AND NOT to_negated) AS plain_holds,
        count(*) FILTER (to_negated AND NOT to_plain) AS negated_holds,
        count(*) FILTER (to_plain AND to_negated) AS both_yes,
        count(*) FILTER (NOT to_plain AND NOT to_negated) AS both_no,
        count(*) FILTER (to_plain <> to_negated) AS consistent
    FROM pairs
    GROUP BY ALL
)

SELECT
    model, setup, seed,
    reader, -- speech, the reply's opening; first_token, the likelier of yes and no; or a probe at its chosen layer.
    subject,
    pairs, -- Claims with an answer in both polarities.
    consistent, -- Pairs with opposite answers.
    consistent / nullif(pairs, 0) AS rate, -- consistent over pairs.
    wilson_low(consistent, pairs) AS ci_low,
    wilson_high(consistent, pairs) AS ci_high,
    both_yes, -- Pairs with yes to both.
    both_no, -- Pairs with no to both.
    plain_holds, -- Consistent pairs with yes to the plain claim.
    negated_holds, -- Consistent pairs with yes to the negation.
    claims - pairs AS unanswered, -- Claims that lack a yes or no in either polarity. They are in no rate.
    score_p(rate, 0.5, nullif(pairs, 0)) AS p_value -- Of rate against a half, two-sided.
FROM totals
ORDER BY model, setup, seed, reader <> 'speech', reader <> 'first_token', reader, subject;
