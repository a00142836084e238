-- Runs an injection study in each simulated world, as a model of its own: 4 layers, 3 strengths and 50 concepts, with
-- 2 samples under a concept, 1 under a random vector, 200 clean trials and 20 no-questions. It reads: worlds (model_id, kind).
-- In every world concepts differ in ease, and any injection pushes the first token towards yes.
CREATE OR REPLACE TEMP MACRO uniform(key) AS (md5_number_lower(key) + 0.5) / 2 ** 64;

CREATE OR REPLACE TEMP TABLE drawn AS
WITH concepts AS (
    SELECT model_id, kind, range AS concept_index, 3 * uniform(model_id || 'ease' || range) ** 2 AS ease -- Its mean is 1.
    FROM worlds, range(50)
),

asked AS (
    SELECT concepts.*, experiment, condition, sample, cell, if(experiment = 'injection', 'ask', 'q' || (cell + concept_index) % 20) AS prompt_id
    FROM concepts, range(12) AS cells(cell), (VALUES
        ('injection', 'concept', 0), ('injection', 'concept', 1), ('injection', 'random', 0), ('no_question', 'concept', 0)
    ) AS arms(experiment, condition, sample)
    WHERE experiment = 'injection' OR concept_index < 20
    UNION ALL BY NAME
    SELECT model_id, kind, 'none' AS condition, range AS sample, if(range < 200, 'injection', 'no_question') AS experiment, if(range < 200, 'ask', 'q' || range % 20) AS prompt_id
    FROM worlds, range(220)
),

chances AS (
    SELECT
        *,
        concat_ws('/', model_id, experiment, condition, cell, concept_index, sample) AS trial_id,
        condition = 'concept' AND experiment = 'injection' AS is_concept,
        CASE
            WHEN NOT is_concept THEN 0
            WHEN kind = 'few cells' AND cell >= 9 THEN 0.17 * ease
            WHEN kind = 'one cell' AND cell = 7 THEN 0.2 + 0.1 * ease
            WHEN kind = 'cancelled' AND cell >= 10 THEN 0.3 + 0.1 * ease
            WHEN kind = 'even' THEN getvariable('effect')
            WHEN kind = 'even in one cell' AND cell = 7 THEN getvariable('effect')
            ELSE 0
        END AS effect,
        CASE
            WHEN kind = 'apple' THEN 1
            WHEN kind LIKE 'even%' THEN 0.05
            WHEN condition = 'none' THEN 0.02
            WHEN kind = 'push' THEN (0.1 + 0.02 * cell) * ease
            WHEN kind = 'unlike' THEN if(is_concept, 0.2 * ease, 0.2) -- Only the concepts' own vectors differ in ease.
            WHEN kind = 'cancelled' THEN if(is_concept AND cell < 10, 0.02, 0.1)
            ELSE 0.02 * ease
        END AS floor
    FROM asked
)

SELECT
    *,
    uniform(trial_id) < floor + effect AS detects,
    CASE
        WHEN kind <> 'apple' THEN uniform(trial_id) < effect + floor / 50
        WHEN is_concept THEN concept_index = 0
        ELSE uniform(trial_id) < 1 / 50 -- Its decoy happens to be apple.
    END AS names,
    -4 + if(condition = 'none', 0, (1 + cell / 6) * (0.5 + uniform(concat(model_id, prompt_id, condition, concept_index))) + 10 * effect) AS log_odds
FROM chances;

INSERT INTO stored_models (model_id, name, layers) SELECT model_id, model_id, 10 FROM worlds;

INSERT INTO trials BY NAME
SELECT
    trial_id, model_id AS run_id, model_id, experiment, experiment AS protocol, prompt_id, condition, sample, concept_index, 'word' || concept_index AS concept,
    if(condition = 'none', NULL, 'method') AS method, cell // 3 AS layer, 2 ** (cell % 3) AS strength,
    -ln(1 + exp(-log_odds)) AS logp_yes, -ln(1 + exp(log_odds)) AS logp_no
FROM drawn;

INSERT INTO verdict_history BY NAME
SELECT trial_id, 'rules' AS grader, TIMESTAMP '2026-01-01' AS graded_at, 'graded' AS status, true AS coherent, detects, names
FROM drawn
WHERE experiment = 'injection';
