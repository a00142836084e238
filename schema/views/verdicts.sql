-- The latest verdict per included trial and grader. A failed attempt changes nothing; a withdrawal leaves no verdict.
CREATE VIEW verdicts AS
WITH repeated AS ( -- Few pairs have a second entry. Finding them by hash spares sorting the rest.
    SELECT hash(trial_id, grader) AS pair
    FROM verdict_history
    GROUP BY pair
    HAVING count(*) > 1
),

latest AS (
    SELECT trial_id, grader, max(graded_at) AS graded_at
    FROM verdict_history
    SEMI JOIN repeated ON pair = hash(trial_id, grader)
    WHERE status <> 'failed'
    GROUP BY trial_id, grader
)

SELECT v.trial_id, v.grader, coherent, detects, names, guess, target_word, v.graded_at, evidence, note, served_model
FROM verdict_history AS v
ANTI JOIN latest ON latest.trial_id = v.trial_id AND latest.grader = v.grader AND latest.graded_at > v.graded_at
ANTI JOIN excluded_trials ON excluded_trials.trial_id = v.trial_id
WHERE status = 'graded';
