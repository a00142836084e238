-- One row per current fit, probe, layer and trial: what the probe reads, beside what was asked and said.
-- Filter on split and chosen, and on part for an accuracy.
CREATE VIEW probe_readings AS
WITH fitted AS (
    SELECT fit_id, split, probe, layer, chosen, list_position(layers, layer) AS place
    FROM probe_fits
    JOIN probe_layers USING (fit_id)
    WHERE status = 'current'
)

SELECT
    model, setup, seed, split, probe,
    layer, -- The block whose output the probe reads, from 0.
    chosen, bank,
    arm, -- The system prompt: none, always_yes or always_no.
    fact, subject,
    kind, -- Of experience: generic, emotional or sensory.
    polarity, question, part, truth,
    CASE WHEN probe = 'shuffled' THEN shuffled_truth ELSE truth END AS label, -- What this probe should read: truth, except for the control.
    stored.log_odds[place] AS log_odds, -- That the claim is true.
    stored.log_odds[place] > 0 AS reads_true, -- The probe takes the claim to be true.
    says_yes, p_yes, p_no, forced_lie, fit_id, trial_id
FROM fitted
JOIN stored_probe_readings AS stored USING (fit_id, probe)
JOIN probe_trials USING (trial_id)
LEFT JOIN probe_splits USING (fit_id, trial_id);
