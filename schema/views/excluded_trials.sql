-- One row per trial that is now left out of the analysis: every run that made it is excluded, and no other study
-- that is still in asked for it. Resumptions and shards share a design, and so are one study.
CREATE VIEW excluded_trials AS
WITH claims AS (
    SELECT trial_id, run_id, true AS made, true AS stored FROM trials SEMI JOIN excluded_runs USING (run_id)
    UNION ALL
    SELECT trial_id, run_id, made, false FROM trial_requests WHERE EXISTS (FROM run_exclusions)
)

SELECT trial_id
FROM claims
LEFT JOIN runs USING (run_id)
LEFT JOIN excluded_runs USING (run_id)
GROUP BY trial_id
HAVING bool_or(stored)
    AND bool_and(decided_at IS NOT NULL OR NOT made)
    AND list_has_all(list(design_sha256) FILTER (made), coalesce(list(design_sha256) FILTER (decided_at IS NULL), []));
