-- The rows of trial_results that rates count: a trial that only repeats another is left out.
CREATE VIEW counted_trials AS
FROM trial_results
ANTI JOIN copied_trials USING (experiment, trial_id);
