-- An aggregate like effective_trials, over rows that each name their cluster. Where none has one, as with clean
-- trials, the trials are independent, and are worth their number.
CREATE MACRO trials_worth(cluster, k, n) AS CASE WHEN count(cluster) > 0 THEN effective_trials(k, n) ELSE nullif(sum(n), 0) END;
