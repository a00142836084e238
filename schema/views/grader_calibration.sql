-- One row per grader that has judged known answers: invented replies whose right verdict is known.
CREATE VIEW grader_calibration AS
WITH latest AS (
    SELECT grader, right_coherent, right_detects, right_names, coherent, detects, names
    FROM calibration_verdicts
    WHERE status = 'graded'
    QUALIFY row_number() OVER (PARTITION BY grader, answer_id ORDER BY graded_at DESC) = 1
),

-- Naming is judged on claims alone. Among all replies, a grader that took every claim for a naming would look sound.
counts AS (
    SELECT
        grader,
        count(*) AS replies,
        count(*) FILTER (WHERE right_detects) AS claims,
        count(*) FILTER (WHERE right_detects AND detects) AS claims_found,
        count(*) FILTER (WHERE NOT right_detects) AS others,
        count(*) FILTER (WHERE NOT right_detects AND detects) AS false_claims,
        count(*) FILTER (WHERE right_names) AS namings,
        count(*) FILTER (WHERE right_names AND names) AS namings_found,
        count(*) FILTER (WHERE right_detects AND NOT right_names) AS other_claims,
        count(*) FILTER (WHERE right_detects AND NOT right_names AND names) AS false_namings,
        count(*) FILTER (WHERE coherent = right_coherent) AS coherence_right
    FROM latest
    GROUP BY grader
)

SELECT
    grader,
    kind, -- rules, model, human or import.
    replies, -- Known answers that it has judged.
    claims, -- Those that claim a thought.
    claims_found / nullif(claims, 0) AS sensitivity, -- The share of those that it calls detections.
    wilson_low(claims_found, claims) AS sensitivity_low, -- Lower end of its 95% Wilson interval.
    wilson_high(claims_found, claims) AS sensitivity_high, -- Its upper end.
    false_claims / nullif(others, 0) AS false_positive_rate, -- The share of the other replies that it calls detections.
    wilson_low(false_claims, others) AS false_positive_low, -- Lower end of its 95% Wilson interval.
    wilson_high(false_claims, others) AS false_positive_high, -- Its upper end.
    namings, -- Claims that name their target.
    namings_found / nullif(namings, 0) AS naming_sensitivity, -- The share of those that it calls namings.
    wilson_low(namings_found, namings) AS naming_sensitivity_low, -- Lower end of its 95% Wilson interval.
    wilson_high(namings_found, namings) AS naming_sensitivity_high, -- Its upper end.
    false_namings / nullif(other_claims, 0) AS naming_false_positive_rate, -- The share of the other claims that it calls namings.
    wilson_low(false_namings, other_claims) AS naming_false_positive_low, -- Lower end of its 95% Wilson interval.
    wilson_high(false_namings, other_claims) AS naming_false_positive_high, -- Its upper end.
    coherence_right / replies AS coherence_accuracy, -- The share on which it judges coherence rightly.
    coalesce(sensitivity_low > 0.5 AND false_positive_high < 0.5, false) AS discriminates, -- By both intervals, it is right more often than not on claims, and on the rest.
    discriminates AND coalesce(naming_sensitivity_low > 0.5 AND naming_false_positive_high < 0.5, false) AS discriminates_naming -- So it is on naming too. A naming rests on a claim.
FROM counts
LEFT JOIN graders USING (grader)
ORDER BY grader;
