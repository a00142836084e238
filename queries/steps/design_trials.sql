-- The trials that each design asked for, in runs that are not excluded. A design's shards and resumptions share it.
-- A trial can be listed once for each of them.
CREATE VIEW design_trials AS
SELECT coalesce(design_sha256, run_id) AS design_sha256, trial_id
FROM run_trials
LEFT JOIN runs USING (run_id)
ANTI JOIN excluded_runs USING (run_id);
