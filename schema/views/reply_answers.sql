-- One row per trial that has a sampled reply and an expected answer, the copies too. Case, punctuation and any
-- reasoning before the answer are ignored. A reply is not understood: "not Paris" holds "Paris".
CREATE VIEW reply_answers AS
WITH worded AS (
    SELECT trial_id, words_of(regexp_replace(reply, '(?s)^.*</think>|<think>.*', '', 'g')) AS said, words_of(expected) AS wanted
    FROM included_trials
    WHERE reply IS NOT NULL AND expected IS NOT NULL
)

SELECT
    trial_id,
    CASE
        WHEN wanted IN (' yes ', ' no ') THEN regexp_extract(said, ' (?:yes|no) ') = wanted
        WHEN regexp_matches(wanted, '^ [a-z] $') THEN starts_with(said, wanted)
        ELSE contains(said, wanted)
    END AS correct, -- The reply holds the expected words, whole and in order. A yes or no must be the first of the two, and a lone letter must open it.
    said = wanted AS exact -- It holds nothing else.
FROM worded;
