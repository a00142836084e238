-- version: 1
-- question: In an experiment with expected answers, how often is a sampled reply right?
-- grain: One row per model, experiment, set-up, arm, level of each factor, method, condition, layer and strength, over all items and concepts.
-- note: It needs nothing particular to an experiment, so it serves one of your own. The view reply_answers has its trials,
--   and says what counts as right. For scored options, see option_summary.
WITH clusters AS (
    SELECT
        model, experiment, setup, edits, method, arm, nullif(json_merge_patch(labels, '{"word": null}')::VARCHAR, '{}') AS factors,
        if(condition = 'concept' AND concept <> json_extract_string(labels, '$.word'), 'other', condition) AS injected, layer, strength,
        coalesce(concept, json_extract_string(labels, '$.word'), item) AS cluster,
        count(*) AS out_of, count(*) FILTER (correct) AS correct, count(*) FILTER (exact) AS exact
    FROM counted_trials
    JOIN reply_answers USING (trial_id)
    GROUP BY ALL
),

totals AS (
    SELECT
        model, experiment, setup, edits, method, arm, factors, injected, layer, strength,
        sum(correct)::BIGINT AS correct, sum(exact)::BIGINT AS exact, sum(out_of)::BIGINT AS out_of, trials_worth(cluster, correct, out_of) AS worth
    FROM clusters
    GROUP BY model, experiment, setup, edits, method, arm, factors, injected, layer, strength
)

SELECT
    model, experiment, setup, method, arm,
    factors, -- The trials' labels as JSON, without the word.
    injected AS condition, -- concept, random or none; or other, for a concept that is not the trial's word.
    layer, strength,
    correct, -- Replies that hold the expected answer.
    out_of, -- Replies.
    correct / out_of AS accuracy, -- correct, as a share of the replies.
    wilson_low(accuracy * worth, worth) AS ci_low, -- Lower end of its 95% interval, clustered by concept, or without one by item.
    wilson_high(accuracy * worth, worth) AS ci_high,
    exact, -- Replies that hold nothing else.
    edits
FROM totals
ORDER BY model, experiment, arm, setup, method, factors, layer, strength, injected;
