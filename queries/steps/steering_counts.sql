-- The counts of the steering check: one row per model, set-up, method, condition, layer, strength and concept.
CREATE VIEW steering_counts AS
WITH replies AS MATERIALIZED (
    SELECT
        model, setup, method, condition, layer, depth, strength, strength_unit, concept, concept_index, vector_id,
        dose, temperature, finish_reason, lower(reply) AS reply,
        CASE WHEN condition = 'concept' THEN concept ELSE coalesce(decoy, concept) END AS target
    FROM counted_trials
    WHERE experiment = 'steering'
),

-- An open prompt is injected elsewhere than a question is, so its method is another. The vectors tell what it checks.
checked AS (
    SELECT DISTINCT own.model, own.method, other.method AS checked_method
    FROM (SELECT DISTINCT model, method, vector_id, strength_unit FROM replies WHERE condition = 'concept') AS own
    JOIN included_trials AS other ON other.vector_id = own.vector_id AND other.strength_unit IS NOT DISTINCT FROM own.strength_unit
    WHERE other.experiment IN ('injection', 'framing')
),

words AS (
    SELECT target, trim(regexp_replace(lower(target), '[^\pL\pN\pM]+', ' ', 'g')) AS word
    FROM (SELECT DISTINCT target FROM replies)
),

spellings AS (
    SELECT
        target,
        word_forms(word) AS forms,
        split_part(left(word, greatest(length(word) - 3, 2)), ' ', 1) AS stem,
        CASE WHEN regexp_matches(word, '[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]') THEN '' ELSE ' ' END AS edge
    FROM words
    WHERE word <> ''
),

-- Looking for the stem first spares splitting most replies into words.
split AS (
    SELECT
        replies.*, forms, edge,
        CASE WHEN contains(reply, stem) THEN ' ' || regexp_replace(reply, '[^\pL\pN\pM]+', ' ', 'g') || ' ' ELSE '' END AS spaced
    FROM replies
    LEFT JOIN spellings USING (target)
),

counted AS (
    SELECT
        model, setup, temperature, method, condition, layer, depth, strength, concept,
        min(concept_index) AS concept_index, avg(dose) AS dose, count(*) AS trials, count(*) FILTER (finish_reason = 'failed') AS failed,
        count(*) FILTER (reply IS NOT NULL AND forms IS NOT NULL) AS searched,
        count(*) FILTER (list_contains([contains(spaced, edge || form || edge) FOR form IN forms], true)) AS mentions
    FROM split
    GROUP BY model, setup, temperature, method, condition, layer, depth, strength, concept
)

SELECT
    model, setup, temperature,
    coalesce(checked_method, method) AS method, -- That of the injection or framing study with the same vectors and unit, or failing that its own.
    method AS steering_method, -- Its own.
    condition, layer, depth, strength, concept, concept_index, dose, trials, failed,
    searched, -- Replies searched.
    mentions -- Replies that hold the concept, or a control's decoy.
FROM counted
LEFT JOIN checked USING (model, method);
