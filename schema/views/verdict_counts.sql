-- The counts that rates are made of: one row per grader and set of trials that differ only in their sample or item.
-- Sum them, then divide: detected by detected_of, named by named_of. A sum with anything pending has no rate yet.
-- Trials that no grader has read stand under a NULL grader. One that only repeats another is left out.
CREATE VIEW verdict_counts AS
WITH by_run AS (
    SELECT
        run_id, model_id, experiment, protocol, temperature, max_tokens, "precision", arm, method, condition,
        layer, strength, concept, concept_index,
        count(*) AS trials, count(*) FILTER (finish_reason = 'failed') AS failed, sum(dose) AS doses, count(dose) AS dosed
    FROM included_trials
    ANTI JOIN copied_trials USING (trial_id)
    GROUP BY ALL
),

-- One number stands for a cell, here and in trial_cells, since a million verdicts are joined to it.
-- The two share no step because a stored view would hold all of that step's rows.
described AS (
    SELECT
        hash(model_id, experiment, protocol, temperature, max_tokens, "precision", arm, method, condition, layer, strength, concept) AS cell,
        model, experiment, arm, method, condition, layer, layer / layers AS depth, strength, concept, trials, failed, doses, dosed,
        temperature,
        setup_of(protocol, temperature, max_tokens, "precision") AS setup,
        arg_min(concept_index, (started_at, concept_index)) OVER (
            PARTITION BY model, experiment, protocol, temperature, max_tokens, "precision", method, concept
        ) AS concept_index
    FROM by_run
    LEFT JOIN models USING (model_id)
    LEFT JOIN (SELECT run_id, started_at FROM runs) USING (run_id)
),

cells AS MATERIALIZED (
    SELECT
        cell, model, experiment, setup, arm, method, condition, layer, depth, strength, concept, concept_index, temperature,
        sum(trials)::BIGINT AS trials, sum(failed)::BIGINT AS failed, sum(doses) / nullif(sum(dosed), 0) AS dose
    FROM described
    GROUP BY ALL
),

-- An import may give all its controls one label, such as none, which is no concept to cluster by.
placeholders AS (
    SELECT *, true AS is_placeholder
    FROM (
        SELECT model, setup, condition, min(concept) AS concept
        FROM cells
        WHERE condition <> 'concept' AND setup = 'unknown'
        GROUP BY ALL
        HAVING min(concept) = max(concept)
    )
    ANTI JOIN (FROM cells WHERE condition = 'concept') USING (model, setup, concept)
),

screens AS MATERIALIZED (
    SELECT grader, screen, is_direct FROM grader_screens
),

-- Ids are random, so the chance that any two of a million share a 64-bit hash is 3 in 100 million.
judged AS MATERIALIZED (
    SELECT hash(trial_id) AS trial, grader, coherent, detects, names FROM verdicts
),

flags AS (
    SELECT DISTINCT judged.trial, screens.grader
    FROM judged
    JOIN screens ON screen = judged.grader AND is_direct
    WHERE detects
),

entries AS ( -- A verdict, or a flag with the answer that it got.
    SELECT trial, grader, coherent, detects, names, true AS is_verdict, NULL::BOOLEAN AS answer
    FROM judged
    UNION ALL
    SELECT trial, grader, NULL, NULL, NULL, false, detects
    FROM flags
    LEFT JOIN (FROM judged SEMI JOIN screens USING (grader)) USING (trial, grader)
),

trial_cells AS (
    SELECT
        hash(trial_id) AS trial,
        hash(model_id, experiment, protocol, temperature, max_tokens, "precision", arm, method, condition, layer, strength, concept) AS cell
    FROM included_trials
    ANTI JOIN copied_trials USING (trial_id)
),

patterns AS (
    SELECT
        cell, grader, coherent, detects, is_verdict, answer,
        CASE WHEN coherent IS NOT NULL AND names IS NOT NULL THEN coherent AND names END AS named,
        count(*) AS n
    FROM trial_cells
    JOIN entries USING (trial)
    GROUP BY ALL
),

tallies AS MATERIALIZED (
    SELECT
        cell, grader,
        sum(n * is_verdict::INTEGER)::BIGINT AS verdicts,
        sum(n * coherent::INTEGER)::BIGINT AS coherent, sum(n * (coherent IS NOT NULL)::INTEGER)::BIGINT AS coherent_of,
        sum(n * detects::INTEGER)::BIGINT AS detected, sum(n * (detects IS NOT NULL)::INTEGER)::BIGINT AS detected_of,
        sum(n * named::INTEGER)::BIGINT AS named, sum(n * (named IS NOT NULL)::INTEGER)::BIGINT AS named_of,
        sum(n * (NOT is_verdict)::INTEGER)::BIGINT AS flagged,
        sum(n * (NOT is_verdict AND answer IS NULL)::INTEGER)::BIGINT AS unread,
        sum(n * (answer IS TRUE)::INTEGER)::BIGINT AS confirmed
    FROM patterns
    GROUP BY ALL
),

scopes AS (
    SELECT grader, bool_or(scope <> 'all') AS screened, bool_or(scope = 'all') AS reads_all
    FROM gradings
    GROUP BY grader
),

earlier_stages AS (
    SELECT
        cell,
        screens.grader,
        coalesce(sum(detected_of) FILTER (screened IS NOT TRUE OR reads_all), 0)::BIGINT AS sifted,
        sum(unread)::BIGINT AS unread
    FROM tallies
    JOIN screens ON screen = tallies.grader
    LEFT JOIN scopes ON scopes.grader = screen
    GROUP BY ALL
),

readers AS MATERIALIZED (
    SELECT DISTINCT model, experiment, setup, grader FROM tallies JOIN cells USING (cell)
),

coverage AS (
    SELECT model, experiment, setup, grader FROM readers
    UNION
    SELECT model, experiment, setup, screens.grader
    FROM readers
    JOIN screens ON screen = readers.grader
),

joined AS (
    SELECT
        cells.*,
        coverage.grader,
        own.* EXCLUDE (cell, grader),
        screened IS TRUE AS is_screened,
        reads_all IS TRUE AS reads_all,
        coalesce(own.detected_of, 0) >= trials - failed AS complete,
        CASE WHEN complete THEN trials - failed ELSE least(coalesce(sifted, 0), trials - failed) END AS considered,
        coalesce(own.detected_of, 0) > considered AS reads_past_its_screen,
        CASE
            WHEN complete OR NOT is_screened THEN 0
            WHEN reads_past_its_screen THEN trials - failed - own.detected_of
            ELSE coalesce(own.unread, 0) + coalesce(earlier_stages.unread, 0)
        END AS pending
    FROM cells
    LEFT JOIN coverage USING (model, experiment, setup)
    LEFT JOIN tallies AS own ON own.cell = cells.cell AND own.grader = coverage.grader
    LEFT JOIN earlier_stages ON earlier_stages.cell = cells.cell AND earlier_stages.grader = coverage.grader
    LEFT JOIN scopes ON scopes.grader = coverage.grader
    WHERE (SELECT CASE WHEN count(*) > count(DISTINCT cell) THEN error('two cells share a hash') ELSE true END FROM cells)
)

SELECT
    model, experiment, setup, arm, method, grader, condition, layer, depth, strength,
    if(is_placeholder, NULL, concept) AS concept,
    concept_index, -- The concept's position in the list of the earliest run that injected it in this way, from 0.
    dose, -- Mean injected norm over the residual's norm.
    trials,
    failed,
    coalesce(nullif(detected_of, 0), verdicts, 0) AS graded,
    CASE WHEN verdicts > 0 THEN coherent ELSE 0 END AS coherent, -- Replies judged coherent.
    coalesce(coherent_of, 0) AS coherent_of, -- Replies whose coherence was judged.
    CASE WHEN verdicts > 0 THEN detected ELSE 0 END AS detected,
    CASE WHEN is_screened THEN considered ELSE coalesce(detected_of, 0) END
        AS detected_of, -- Verdicts on detection; for a screened grader, the trials that its screen read.
    CASE WHEN verdicts > 0 THEN named ELSE 0 END AS named,
    CASE WHEN is_screened THEN considered ELSE coalesce(named_of, 0) END AS named_of, -- Likewise for naming.
    is_screened AND NOT (reads_all AND complete) AS screened, -- The grader read these only where they were flagged or sampled.
    coalesce(flagged, 0) AS flagged, -- Replies that were flagged for this grader.
    coalesce(flagged - unread, 0) AS flagged_read, -- Those of them on which it has a verdict.
    coalesce(confirmed, 0) AS confirmed, -- Those in which it too finds a detection.
    pending,
    pending + CASE WHEN is_screened THEN coalesce(verdicts - named_of, 0) ELSE 0 END
        AS naming_pending, -- pending, and a screened grader's verdicts that leave naming open.
    temperature
FROM joined
LEFT JOIN placeholders USING (model, setup, condition, concept);
