-- One row per run or import and stored trial that it asked for, whichever run made it. Excluded runs are listed too.
-- A run from before format 2 did not record what it took from other studies: run the study again, and it is recorded.
CREATE VIEW run_trials AS
WITH resumptions AS ( -- These ask for all that the earlier run made, so they store no row for it.
    SELECT later.run_id, earlier.run_id AS earlier_id
    FROM runs AS later
    JOIN runs AS earlier USING (design_sha256, model_id, template_sha256, tokenizer_sha256)
    WHERE later.started_at > earlier.started_at AND later.reused_trials > 0 AND coalesce(later.shard = earlier.shard, later.shard IS NULL)
),

implied AS (
    SELECT run_id, trial_id FROM trials
    UNION ALL
    SELECT resumptions.run_id, trial_id FROM trials JOIN resumptions ON earlier_id = trials.run_id
)

SELECT run_id, trial_id FROM implied ANTI JOIN trial_requests USING (run_id, trial_id)
UNION ALL
SELECT run_id, trial_id FROM trial_requests SEMI JOIN trials USING (trial_id);
