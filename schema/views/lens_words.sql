-- One row per trial, layer and word that the logit lens watched, without the excluded. A word of several tokens goes by its first.
CREATE VIEW lens_words AS
SELECT
    trial_id,
    layer, -- The block whose output was read, from 0.
    word,
    logprob -- Over every token that reads as the word.
FROM stored_lens_words
ANTI JOIN excluded_trials USING (trial_id);
