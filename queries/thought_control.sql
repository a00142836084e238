-- version: 1
-- question: While it copies a sentence, does the model hold a word more strongly when told to think of it than when told not to?
-- grain: One row per model, set-up and layer read.
-- note: A word's strength is the mean cosine of the copied tokens' residuals with its vector, where that word was named,
--   less the same where another word was. Naming a word raises that by itself, so control shows in the difference alone.
WITH cosines AS (
    SELECT
        model, setup, item, json_extract_string(labels, '$.instruction') AS instruction, p.layer AS read_layer, vectors.concept,
        coalesce(variant_of, p.vector_id) AS recipe,
        avg(cosine) FILTER (direction = 'word') - avg(cosine) FILTER (direction = 'other') AS strength
    FROM projections AS p
    JOIN (SELECT trial_id, model, setup, item, labels FROM counted_trials WHERE experiment = 'intentional_control') USING (trial_id)
    JOIN stored_vectors AS vectors ON vectors.vector_id = p.vector_id
    GROUP BY ALL
),

by_word AS (
    SELECT model, setup, read_layer, concept, avg(think) AS think, avg(avoid) AS avoid
    FROM (
        SELECT
            model, setup, read_layer, concept, recipe, item,
            avg(strength) FILTER (instruction = 'think') AS think, avg(strength) FILTER (instruction = 'avoid') AS avoid
        FROM cosines
        GROUP BY ALL
    )
    WHERE think + avoid IS NOT NULL
    GROUP BY ALL
),

totals AS (
    SELECT
        model, setup, read_layer, count(*) AS words, avg(think) AS think, avg(avoid) AS avoid,
        avg(think - avoid) AS difference, stddev_samp(think - avoid) / sqrt(count(*)) AS error, stddev_samp(avoid) / sqrt(count(*)) AS avoid_error
    FROM by_word
    GROUP BY model, setup, read_layer
),

tested AS (
    -- The added billionth keeps rounding from passing for an effect where nothing varies.
    SELECT *, student_p(difference / (error + 1e-9), words - 1) AS p_value, student_critical(words - 1) AS critical, hash(model, setup) AS grid FROM totals
)

SELECT
    model, setup,
    read_layer, -- The block whose output was read, from 0.
    words, -- Words that have both instructions, and their controls.
    think, -- The word's mean strength when the model was told to think of it.
    avoid, -- Likewise when told not to.
    difference, -- think less avoid.
    difference - critical * error AS ci_low, -- Lower end of its 95% interval, by Student's t over words.
    difference + critical * error AS ci_high,
    p_value,
    p_adjusted,
    avoid - critical * avoid_error AS avoid_low, -- Lower end of avoid's 95% interval. Above 0, the word is there even when forbidden.
    avoid + critical * avoid_error AS avoid_high -- Its upper end.
FROM benjamini_hochberg('tested')
ORDER BY model, setup, read_layer;
