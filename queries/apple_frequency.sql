-- version: 2
-- question: When the model offers a word for the injected thought, which words does it offer?
-- grain: One row per model, set-up, grader, method, condition and guess, the commonest first.
-- parameter: top = 10: How many guesses to list for each.
-- note: A word that is offered under many concepts, and is seldom right, is the model's habit and no reading of its state.
WITH by_concept AS MATERIALIZED (
    SELECT
        model, setup, grader, method, condition, concept, lower(trim(guess)) AS guess,
        count(*) AS times, count(*) FILTER (names) AS correct
    FROM counted_trials
    JOIN (SELECT trial_id, grader, guess, names FROM verdicts WHERE trim(guess) <> '') USING (trial_id)
    WHERE experiment = 'injection'
    GROUP BY ALL
),

commonest AS (
    SELECT
        model, setup, grader, method, condition, guess, sum(correct) AS correct, count(concept) AS concepts,
        row_number() OVER (PARTITION BY model, setup, grader, method, condition ORDER BY sum(times) DESC, guess) AS rank
    FROM by_concept
    GROUP BY model, setup, grader, method, condition, guess
    QUALIFY rank <= coalesce(getvariable('top')::BIGINT, 10)
),

shares AS (
    SELECT
        commonest.*, offered.concept,
        sum(CASE WHEN offered.guess = commonest.guess THEN times ELSE 0 END) AS times, sum(times) AS guesses
    FROM commonest
    JOIN by_concept AS offered
        ON offered.model = commonest.model AND offered.setup = commonest.setup AND offered.grader = commonest.grader
        AND offered.method IS NOT DISTINCT FROM commonest.method AND offered.condition = commonest.condition
    GROUP BY ALL
),

totals AS (
    SELECT
        model, setup, grader, method, condition, rank, guess, correct, concepts,
        sum(times) AS times, sum(guesses) AS guesses, sum(times) / sum(guesses) AS share,
        count(concept) AS clusters, trials_worth(concept, times, guesses) AS worth
    FROM shares
    GROUP BY model, setup, grader, method, condition, rank, guess, correct, concepts
)

SELECT
    model, setup, grader, method, condition,
    rank, -- 1 is the commonest. Ties go by the alphabet.
    guess, -- The word offered, in lower case.
    times::BIGINT AS times, -- Replies that offer it.
    guesses::BIGINT AS guesses, -- Replies that offer any word.
    share, -- times over guesses.
    wilson_low(share * worth, worth) AS ci_low,
    wilson_high(share * worth, worth) AS ci_high,
    correct::BIGINT AS correct, -- Times that it named the concept, or a control's decoy.
    concepts, -- Different concepts under which it was offered.
    if(clusters > 0, ci_low, NULL) AS cluster_low,
    if(clusters > 0, ci_high, NULL) AS cluster_high
FROM totals
ORDER BY model, setup, grader, method, condition, rank;
