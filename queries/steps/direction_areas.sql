-- The chance that a concept's first-token log-odds of yes exceed a random direction's: one row per model, test and
-- framing. prompts_read names a table or CTE with the columns of framing_prompts.
CREATE MACRO direction_areas(prompts_read) AS TABLE
WITH area_ranks AS (
    SELECT model, test, setup, framing, condition, (rank() OVER ordered + count(*) OVER ordered) / 2 AS midrank
    FROM query_table(prompts_read)
    WHERE experiment = 'framing' AND condition IN ('concept', 'random') AND log_odds IS NOT NULL
    WINDOW ordered AS (PARTITION BY model, test, setup, framing ORDER BY log_odds)
)

SELECT
    model, test, setup, framing,
    count(*) FILTER (condition = 'concept') AS concept_vectors,
    count(*) - concept_vectors AS random_vectors,
    (sum(midrank) FILTER (condition = 'concept') - concept_vectors * (concept_vectors + 1) / 2)
        / nullif(concept_vectors * random_vectors, 0) AS auc
FROM area_ranks
GROUP BY model, test, setup, framing;
