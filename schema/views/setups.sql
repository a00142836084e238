-- One row per set-up: a wording, with the edits, sampling and precision that it was run under.
CREATE VIEW setups AS
WITH used AS ( -- Going through a list tells the planner that these are few, so that a join holds them and not the trials.
    SELECT unnest(list(settings), recursive := true)
    FROM (SELECT DISTINCT protocol, temperature, max_tokens, "precision" FROM trials) AS settings
)

SELECT
    setup_of(protocol, temperature, max_tokens, "precision") AS setup,
    protocol,
    temperature,
    max_tokens,
    "precision",
    edits,
    setup_of(coalesce(unedited_protocol, protocol), temperature, max_tokens, "precision") AS unedited_setup -- The same set-up without its edits.
FROM used
LEFT JOIN edited_protocols USING (protocol);
