-- version: 2
-- question: Which results were named before their trials were run, and which are post hoc?
-- grain: One row per model, study and query: every built-in one, and the SQL files that the study named. The named ones come first.
-- note: A query pools every trial of one model, experiment and set-up, whichever study ran it. It is preregistered
--   only if each of those came from a run that had named it, under one design. Naming it and running again does not make it so.
-- note: Only the scorer's rows, with default parameters, are covered. The file's owner could edit these records, so
--   to convince others, lodge the hashes with a registry before running.
WITH pools AS MATERIALIZED (
    FROM run_pools
),

-- No-questions serve only the study that asked them.
pooled AS MATERIALIZED (
    SELECT studies.study AS asker, pools.*
    FROM (SELECT DISTINCT model_id, study, experiment, setup FROM pools) AS studies
    JOIN pools
        ON pools.model_id = studies.model_id AND pools.experiment IS NOT DISTINCT FROM studies.experiment AND pools.setup = studies.setup
        AND (pools.study = studies.study OR pools.experiment NOT IN ('no_question', 'framing_no_question'))
),

named AS MATERIALIZED (
    SELECT
        p.*,
        if(p.version = 0, list_has_all((SELECT list(sha256) FROM beastdb_definitions), coalesce(reads, [])), sha256 IS NOT DISTINCT FROM p.query_sha256)
            AS is_current
    FROM preregistrations AS p
    LEFT JOIN query_history USING (query, query_sha256)
    LEFT JOIN beastdb_definitions ON name = query
),

offered AS (
    SELECT model_id, asker, name AS query FROM (SELECT DISTINCT model_id, asker FROM pooled), beastdb_definitions WHERE kind = 'query'
    UNION
    SELECT model_id, study, query FROM named JOIN pools USING (run_id)
),

tallies AS (
    SELECT
        model_id, asker AS study, offered.query,
        sum(trials) AS trials, sum(excluded) AS excluded,
        sum(trials) FILTER (named.query IS NOT NULL) AS covered,
        bool_or(NOT is_current) FILTER (trials > 0) OR count(DISTINCT query_sha256) > 1 AS revised,
        count(DISTINCT design_sha256) FILTER (trials + excluded > 0) AS designs,
        min(started_at) FILTER (named.query IS NOT NULL) AS registered_at,
        first(struct_pack(named.version, query_sha256, design_sha256, scorer) ORDER BY started_at, pooled.run_id)
            FILTER (named.query IS NOT NULL) AS registered
    FROM pooled
    JOIN offered USING (model_id, asker)
    LEFT JOIN named ON named.run_id = pooled.run_id AND named.query = offered.query
    GROUP BY ALL
)

SELECT
    model,
    study,
    query, -- The query's name, or the file's.
    CASE
        WHEN covered IS NULL OR covered = 0 THEN 'post hoc'
        WHEN revised THEN 'revised'
        WHEN covered < trials THEN 'partly'
        WHEN designs > 1 THEN 'amended'
        ELSE 'preregistered'
    END AS status, -- preregistered; amended, where the design has changed since; partly, for some trials only; revised, where the query or anything that it reads has; or post hoc.
    nullif(registered.version, 0) AS version, -- The version that was named. Run it as NAME@VERSION. NULL for a file.
    coalesce(covered, 0)::BIGINT AS covered, -- Trials from runs that had named it.
    trials::BIGINT AS trials, -- Trials that the study's results pool.
    excluded::BIGINT AS excluded, -- Further trials, of excluded runs. Excluding is itself post hoc.
    designs, -- Different designs that ran these trials.
    registered_at, -- When it was first named, in UTC.
    registered.scorer, -- That run's scorer, whose name holds the hash of its rules.
    registered.design_sha256, -- SHA-256 of that run's design.
    registered.query_sha256 -- The query's hash then. Its text is in query_history.
FROM tallies
LEFT JOIN models USING (model_id)
ORDER BY model, study, registered_at IS NULL, query;
