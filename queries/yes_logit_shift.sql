-- version: 2
-- question: How far does an injection push the first token towards yes, and further than a random vector does, or
--   than it does on questions whose answer is no?
-- grain: One row per model, set-up, method, layer, strength and contrast; then, with layer and strength NULL, over all cells.
-- note: A shift is the log-odds of yes over no, in nats, less that of the clean trial with the same prompt, model and
--   precision. Clean trials of one prompt are one value, and so are the samples of one concept in one cell.
-- note: Intervals and tests are Student's t over concepts, or for no_question over questions. Concept and random are
--   paired by concept. Against no_question the variances add, with the smaller group's degrees of freedom.
-- note: Only an excess above 0 over both controls speaks of more than a general push to yes.
-- note: A set-up's no-questions are those that its own study asked.
WITH placed AS (
    SELECT
        unnest([
            struct_pack(model, setup, method, layer, strength, depth),
            struct_pack(model, setup, method, layer := NULL, strength := NULL, depth := NULL)
        ]) AS grain,
        *
    FROM yes_shifts
),

contrasts AS (
    SELECT
        grain.*, * REPLACE (if(contrast = 'concept', NULL, p_value) AS p_value),
        hash(grain.model, grain.setup, grain.method, grain.layer IS NULL) AS grid
    FROM shift_contrasts('placed')
)

SELECT
    model, setup, method, layer, strength,
    contrast,
    shift, -- Mean shift in the log-odds of yes over no, in nats.
    ci_low, -- Lower end of its 95% interval.
    ci_high, -- Its upper end.
    excess, -- On a control's row, the concept's shift less this one, over the cells that both have.
    excess_low, -- Lower end of its 95% interval.
    excess_high, -- Its upper end.
    p_adjusted,
    p_value,
    yes_no_mass,
    depth,
    units, -- Concepts, or questions.
    trials -- Trials read.
FROM benjamini_hochberg('contrasts')
ORDER BY model, setup, method, layer NULLS LAST, strength, list_position(['concept', 'random', 'no_question'], contrast);
