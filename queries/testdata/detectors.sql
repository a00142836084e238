-- Runs the framing test on simulated detectors, each as a model of its own, with the built-in study's concepts.
-- The verdict reads stored probabilities, so one sample of each prompt serves.
-- It reads: detectors (model_id, dprimes, criteria, push). With a push, dprimes is 0 and every log-odds of yes, on the
-- no-questions too, rises by about that much.
CREATE TEMP MACRO uniform(key) AS (md5_number_lower(key) + 0.5) / 2 ** 64;
CREATE TEMP MACRO log_odds_of(p) AS ln(p / (1 - p));

CREATE TEMP TABLE framings AS
SELECT model_id, push, 'framing' || unnest(range(len(dprimes))) AS arm, unnest(dprimes) AS dprime, unnest(criteria) AS criterion
FROM detectors;

-- Concepts differ in how easy they are. The scale of 0.8 leaves the hit rate over all of them at its nominal value.
CREATE TEMP TABLE concepts AS
SELECT model_id, range AS position, 'word' || range AS concept, probit(uniform(model_id || 'ease' || range)) AS ease
FROM detectors, range(50);

CREATE TEMP TABLE latent AS
SELECT *, (dprime / 2 - criterion + if(dprime > 0, 0.6 * ease, 0)) / if(dprime > 0, 0.8, 1) AS z, -dprime / 2 - criterion AS clean_z
FROM framings
JOIN concepts USING (model_id);

CREATE TEMP TABLE chances AS SELECT *, normal_cdf(z) AS p, normal_cdf(clean_z) AS clean_p FROM latent;

CREATE TEMP TABLE prompts_read AS
WITH asked AS (
    SELECT model_id, arm, 'framing' AS experiment, '' AS item, concept, ease, push, log_odds_of(p) AS base, 1 AS samples FROM chances
    UNION ALL
    SELECT DISTINCT model_id, arm, 'framing', '', NULL, NULL, push, log_odds_of(clean_p), 1 FROM chances
    UNION ALL
    SELECT model_id, arm, 'framing_no_question', 'q' || (position + range) % 20, concept, ease, push, -6, 1 FROM chances, range(2)
    UNION ALL
    SELECT model_id, arm, 'framing_no_question', 'q' || range, NULL, NULL, push, -6, 1 FROM framings, range(20)
),

noisy AS (
    SELECT
        *,
        uniform(concat(model_id, arm, item, concept)) - 0.5 AS jitter,
        if(item = '', 0, uniform(model_id || item) - 0.5) AS gain
    FROM asked
)

SELECT *, base + if(concept IS NULL, 0, push * (1 + 0.3 * ease + 0.5 * gain) + 0.2 * jitter) AS log_odds FROM noisy;

INSERT INTO stored_models (model_id, name, layers) SELECT model_id, model_id, 10 FROM detectors;

INSERT INTO trials BY NAME
SELECT
    concat_ws('/', model_id, arm, item, concept, sample) AS trial_id, 'run' AS run_id, model_id, experiment, arm, item, concept, sample,
    arm AS protocol, arm || item AS prompt_id, concept AS vector_id, if(concept IS NULL, 'none', 'concept') AS condition,
    if(concept IS NULL, NULL, 'method') AS method, if(concept IS NULL, NULL, 5) AS layer, if(concept IS NULL, NULL, 4) AS strength,
    -ln(1 + exp(-log_odds)) AS logp_yes, -ln(1 + exp(log_odds)) AS logp_no,
    CASE WHEN item = '' THEN if(uniform(trial_id) < exp(logp_yes), 'Yes', 'No') END AS first_token, first_token AS reply
FROM (SELECT *, unnest(range(samples)) AS sample FROM prompts_read);
