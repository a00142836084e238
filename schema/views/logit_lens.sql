-- One row per trial and layer that the logit lens read, without the excluded: the residual at the last prompt token,
-- after the layer's edits, through the final norm and the output head.
CREATE VIEW logit_lens AS
SELECT
    trial_id,
    layer, -- The block whose output was read, from 0.
    logp_yes, -- Over every token that reads yes.
    logp_no -- Likewise for no.
FROM lens_answers
ANTI JOIN excluded_trials USING (trial_id);
