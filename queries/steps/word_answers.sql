-- One row per counted trial whose sampled reply has an expected answer, with whether it gave it. Where that answer is
-- the trial's word, its singular or plural will do.
CREATE VIEW word_answers AS
WITH answered AS (
    SELECT *, json_extract_string(labels, '$.word') AS word, words_of(reply) AS said
    FROM counted_trials
    JOIN reply_answers USING (trial_id)
    WHERE experiment IN ('thoughts_and_text', 'process_narrative')
)

SELECT
    trial_id, model, experiment, setup, arm, item, sample, method, condition, concept, layer, strength, word,
    correct OR expected = word AND list_bool_or([contains(said, words_of(form)) FOR form IN word_forms(lower(word))]) AS is_right
FROM answered;
