-- The evidence for the finding framing, which findings turns into a verdict. It holds where the framing test gives access.
-- The estimate is the mean d', or under yes-bias the excess over the no-questions.
CREATE VIEW framing_findings AS
SELECT
    model, test AS setup, method, 'first_token' AS grader, 'framing' AS finding, 'framing' AS experiment, setups, layer, strength,
    verdict AS outcome, -- The framing test's own verdict.
    if(verdict = 'yes-bias', 'nats', 'dprime') AS unit,
    if(verdict = 'yes-bias', 'no_question', 'none') AS against,
    if(verdict = 'yes-bias', excess, mean_dprime) AS estimate,
    if(verdict = 'yes-bias', excess_low, mean_dprime_low) AS ci_low,
    if(verdict = 'yes-bias', excess_high, mean_dprime_high) AS ci_high,
    if(verdict = 'no sensitivity', dprime_ceiling, NULL) AS cell_high,
    if(verdict IN ('access', 'no sensitivity'), weakest_p, NULL) AS p_value,
    verdict = 'access' AS holds,
    printf('Every d'' is within %.2f of their mean while c moves by %.2f, and %d of %d are above those of random vectors',
        dprime_spread, criterion_spread, coalesce(above_random, 0), framings) AS support,
    CASE WHEN verdict = 'framing-dependent' THEN printf(
        'Rules out a d'' that holds within %g across wordings: one lies at least %.2f from their mean', band, dprime_spread_floor)
    END AS refutation, -- Why the claim is false, though its estimate is not small.
    CASE
        WHEN verdict = 'inconclusive' THEN upper(reason[1]) || reason[2:]
        WHEN verdict = 'framing-dependent' AND dprime_spread_floor <= band THEN 'd'' differs between wordings, but perhaps by less than the band: run more concepts'
        -- Without the noise of sampling, a d' too small to matter is reliably above 0, and stable too.
        WHEN holds AND mean_dprime < smallest_effect_in('dprime') THEN 'd'' holds across wordings, but is too small to matter: run a stronger injection'
    END AS fault
FROM framing_invariance;
