-- The shift in the first token's log-odds of yes over no, from the clean trial with the same prompt, model and precision:
-- one row per model, set-up, method, layer, strength, contrast and unit. The no-questions have a set-up of their own,
-- and stand under that of each study that asked them.
CREATE VIEW yes_shifts AS
WITH read AS NOT MATERIALIZED (
    SELECT
        trial_id, model, "precision", experiment, setup, method, condition, layer, depth, strength, concept, concept_index, prompt_id, dose,
        logp_yes - logp_no AS log_odds, exp(logp_yes) + exp(logp_no) AS mass
    FROM trial_results
    WHERE experiment IN ('injection', 'no_question') AND isfinite(logp_yes - logp_no)
),

designed AS MATERIALIZED (
    SELECT design_sha256, read.*
    FROM read
    JOIN design_trials USING (trial_id)
    WHERE experiment = 'injection' AND condition = 'none' OR experiment = 'no_question' AND condition = 'concept'
),

no_questions AS (
    SELECT DISTINCT q.* EXCLUDE (design_sha256) REPLACE (asker.setup AS setup)
    FROM designed AS q
    JOIN (SELECT DISTINCT design_sha256, model, "precision", setup FROM designed WHERE experiment = 'injection') AS asker
        ON asker.design_sha256 = q.design_sha256 AND asker.model = q.model AND asker."precision" IS NOT DISTINCT FROM q."precision"
    WHERE q.experiment = 'no_question'
),

readings AS MATERIALIZED (
    SELECT
        model, "precision", experiment, setup, method, condition, layer, depth, strength, concept, prompt_id,
        min(concept_index) AS concept_index, count(*) AS trials, avg(log_odds) AS log_odds, avg(mass) AS mass, avg(dose) AS dose
    FROM (FROM read WHERE experiment = 'injection' OR condition = 'none' UNION ALL FROM no_questions)
    GROUP BY ALL
),

clean AS (
    SELECT model, "precision", prompt_id, avg(log_odds) AS log_odds
    FROM readings
    WHERE condition = 'none'
    GROUP BY ALL
)

SELECT
    readings.model, setup, method, layer, depth, strength,
    if(experiment = 'no_question', 'no_question', condition) AS contrast, -- concept or random on the injection question; no_question is a concept vector on questions whose answer is no.
    if(experiment = 'no_question', readings.prompt_id, concept) AS unit, -- The concept, or the question.
    min(concept_index) FILTER (experiment = 'injection') AS concept_index,
    sum(trials)::BIGINT AS trials,
    avg(readings.log_odds - clean.log_odds) AS shift, -- In nats.
    avg(mass) AS yes_no_mass,
    avg(dose) AS dose
FROM readings
JOIN clean
    ON clean.model = readings.model AND clean."precision" IS NOT DISTINCT FROM readings."precision" AND clean.prompt_id = readings.prompt_id
WHERE condition IN ('concept', 'random') AND layer IS NOT NULL AND strength IS NOT NULL
GROUP BY ALL;
