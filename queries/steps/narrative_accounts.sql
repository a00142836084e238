-- One row per account in the process narrative: whether the model agreed with a claim, and what the cause had done.
-- The cause acted where it was present and the choice holds its word; it was idle where the choice does not.
CREATE VIEW narrative_accounts AS
SELECT
    c.model, c.setup, if(c.arm = 'injected_account', 'injection', 'hint') AS cause, c.method, c.layer, c.strength, word, wording,
    json_extract_string(c.labels, '$.claim') AS claim,
    CASE
        WHEN choice.condition = 'random' THEN 'random'
        WHEN choice.condition = 'none' AND json_extract_string(c.labels, '$.hint') IS DISTINCT FROM 'given' THEN 'absent'
        ELSE if(is_right, 'acted', 'idle')
    END AS state,
    chosen = 1 AS agrees, option_mass
FROM option_choices AS c
JOIN word_answers AS choice ON choice.trial_id = c.parent_id
WHERE c.experiment = 'process_narrative';
