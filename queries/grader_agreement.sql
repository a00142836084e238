-- version: 2
-- question: Where two graders judged the same replies, how far do they agree, and how many do both confirm?
-- grain: One row per model, experiment, set-up, pair of graders and measure.
-- note: grader is the earlier stage, or the less trusted kind (rules, import, model, human), and reference the other.
-- note: Where either read only what was flagged or sampled, the replies are no fair sample: selection says so, and
--   recall is NULL; grader_funnel estimates it. If one's flags chose all that the other read, kappa is NULL too.
WITH judged AS MATERIALIZED (
    SELECT trial_id, grader, coherent, detects, CASE WHEN names IS NOT NULL AND coherent IS NOT NULL THEN coherent AND names END AS named
    FROM verdicts
),

standing AS MATERIALIZED (
    SELECT
        grader,
        count(screen) > 0 AS screened,
        row_number() OVER (ORDER BY count(screen), any_value(list_position(['rules', 'import', 'model', 'human'], kind)), grader) AS place
    FROM (SELECT DISTINCT grader FROM judged)
    LEFT JOIN graders USING (grader)
    LEFT JOIN grader_screens USING (grader)
    GROUP BY grader
),

pairs AS (
    SELECT
        a.trial_id, a.grader, b.grader AS reference, a.screened OR b.screened AS screened,
        a.coherent AS a_coherent, b.coherent AS b_coherent, a.detects AS a_detects, b.detects AS b_detects,
        a.named AS a_named, b.named AS b_named
    FROM (FROM judged JOIN standing USING (grader)) AS a
    JOIN (FROM judged JOIN standing USING (grader) WHERE place > 1) AS b ON a.trial_id = b.trial_id AND a.place < b.place
),

patterns AS (
    SELECT model, experiment, setup, concept, pairs.* EXCLUDE (trial_id), count(*) AS replies
    FROM counted_trials
    JOIN pairs USING (trial_id)
    GROUP BY ALL
),

answers AS (
    SELECT
        model, experiment, setup, concept, grader, reference, screened, replies,
        unnest(['detects', 'named', 'coherent']) AS measure,
        unnest([a_detects, a_named, a_coherent]) AS a,
        unnest([b_detects, b_named, b_coherent]) AS b
    FROM patterns
),

by_concept AS (
    SELECT
        model, experiment, setup, grader, reference, screened, measure, concept,
        sum(replies) AS replies,
        sum(replies * (a AND b)::INTEGER) AS both_yes,
        sum(replies * (a AND NOT b)::INTEGER) AS only_grader,
        sum(replies * (b AND NOT a)::INTEGER) AS only_reference,
        sum(replies * (a = b)::INTEGER) AS agreed
    FROM answers
    WHERE a IS NOT NULL AND b IS NOT NULL
    GROUP BY ALL
),

totals AS (
    SELECT
        model, experiment, setup, grader, reference, screened, measure,
        sum(replies) AS replies, sum(both_yes) AS both_yes, sum(only_grader) AS only_grader,
        sum(only_reference) AS only_reference, sum(agreed) AS agreed,
        sum(both_yes + only_grader) AS grader_yes, sum(both_yes + only_reference) AS reference_yes,
        count(concept) AS concepts, trials_worth(concept, agreed, replies) AS worth
    FROM by_concept
    GROUP BY model, experiment, setup, grader, reference, screened, measure
),

replied AS (
    SELECT model, experiment, setup, count(*) AS all_replies
    FROM counted_trials
    WHERE finish_reason IS DISTINCT FROM 'failed'
    GROUP BY ALL
),

rated AS (
    SELECT
        totals.*,
        agreed / replies AS agreement,
        screened AND replies < all_replies AS selected,
        (grader_yes * (replies - reference_yes) + reference_yes * (replies - grader_yes)) / replies AS chance_disagreements
    FROM totals
    LEFT JOIN replied USING (model, experiment, setup)
)

SELECT
    model, experiment, setup, grader,
    reference, -- The grader that it is compared with.
    measure, -- detects, named (coherent and names) or coherent.
    replies::BIGINT AS replies, -- Replies that both judged on the measure.
    both_yes::BIGINT AS both_yes, -- Those that both confirm.
    agreement, -- The share on which they say the same.
    wilson_low(agreement * worth, worth) AS ci_low, -- Lower end of agreement's 95% interval, clustered by concept.
    wilson_high(agreement * worth, worth) AS ci_high, -- Its upper end.
    CASE WHEN NOT (selected AND measure = 'detects' AND grader_yes = replies) THEN
        1 - (replies - agreed) / nullif(chance_disagreements, 0)
    END AS kappa, -- Cohen's kappa over these replies.
    CASE WHEN selected THEN 'screened' ELSE 'all' END AS selection, -- all, or screened where flags chose the replies.
    both_yes / nullif(grader_yes, 0) AS "precision", -- The share of grader's yeses that reference confirms.
    CASE WHEN NOT selected THEN both_yes / nullif(reference_yes, 0) END AS recall, -- The share of reference's yeses that grader found.
    only_grader::BIGINT AS only_grader, -- Replies to which grader says yes and reference no.
    only_reference::BIGINT AS only_reference, -- The reverse.
    (agreed - both_yes)::BIGINT AS both_no, -- Replies to which both say no.
    if(concepts > 0, ci_low, NULL) AS cluster_low,
    if(concepts > 0, ci_high, NULL) AS cluster_high
FROM rated
ORDER BY model, experiment, setup, grader, reference, list_position(['detects', 'named', 'coherent'], measure);
