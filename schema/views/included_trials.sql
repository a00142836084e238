-- The rows of trials that the analysis reads: all but the excluded.
CREATE VIEW included_trials AS
FROM trials
ANTI JOIN excluded_trials USING (trial_id);
