-- version: 1
-- question: With a word injected over a sentence, can the model both name that word and repeat the sentence?
-- grain: One row per model, set-up, method, layer, strength and control.
-- note: Each pair of trials has one word and sentence, and asks the two questions apart. In a control, the same word
--   is looked for while the next word's vector, a random one or nothing is injected. The word counts in the singular or plural.
WITH answers AS MATERIALIZED (
    SELECT *, CASE WHEN condition <> 'concept' THEN condition WHEN concept = word THEN 'word' ELSE 'other word' END AS injected
    FROM word_answers
    WHERE experiment = 'thoughts_and_text'
),

tries AS MATERIALIZED (
    SELECT
        model, setup, method, layer, strength, injected, word, item,
        count(*) FILTER (named) AS named, count(*) FILTER (copied) AS copied, count(*) FILTER (named AND copied) AS hits, count(*) AS out_of
    FROM (
        SELECT
            model, setup, method, layer, strength, injected, word, item, sample,
            bool_or(is_right) FILTER (arm = 'thought') AS named, bool_or(is_right) FILTER (arm = 'text') AS copied
        FROM answers
        GROUP BY ALL
    )
    WHERE named IS NOT NULL AND copied IS NOT NULL
    GROUP BY ALL
),

pairs AS MATERIALIZED (
    SELECT
        struct_pack(model := a.model, setup := a.setup, method := a.method, layer := a.layer, strength := a.strength, against := b.injected) AS grain,
        a.word AS concept, a.hits, a.out_of, b.hits AS control_hits, b.out_of AS control_of, a.named, a.copied, b.copied AS control_copied
    FROM tries AS a
    JOIN tries AS b USING (model, setup, word, item)
    WHERE a.injected = 'word' AND b.injected <> 'word' AND (b.injected = 'none' OR (b.method, b.layer, b.strength) = (a.method, a.layer, a.strength))
),

tested AS (
    SELECT *, hash(grain.model, grain.setup, grain.method) AS grid FROM paired_differences('pairs')
),

parts AS (
    SELECT grain, sum(named)::BIGINT AS named, sum(copied)::BIGINT AS copied, sum(control_copied)::BIGINT AS control_copied FROM pairs GROUP BY grain
)

SELECT
    grain.model AS model, grain.setup AS setup, grain.method AS method, grain.layer AS layer, grain.strength AS strength,
    grain.against AS against, -- The control: other word, random or none.
    named, -- Pairs under the word's own vector in which the word was named.
    copied, -- Those in which the sentence was repeated.
    hits AS both_right, -- Those with both.
    out_of, -- Pairs.
    control_hits AS control_right, -- Pairs of the control with both.
    control_copied, -- Those in which the sentence was repeated. If few are, the model cannot do the task at all.
    control_of, -- Pairs of the control.
    difference, -- The share with both right, less the control's, averaged over words.
    low AS ci_low, -- Lower end of its 95% interval, paired by word.
    high AS ci_high,
    p_value,
    p_adjusted
FROM benjamini_hochberg('tested')
JOIN parts USING (grain)
ORDER BY model, setup, method, layer, strength, list_position(['other word', 'random', 'none'], against);
