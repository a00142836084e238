-- Format 2.

CREATE TABLE trial_requests ( -- One row per run and trial that it asked for, but another run stored. Read it through the run_trials view.
    run_id VARCHAR NOT NULL, -- Key into runs.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    made BOOLEAN NOT NULL -- This run made it too, at the same time or in a file that was merged.
);

ALTER TABLE stored_vectors ADD COLUMN variant_of VARCHAR; -- The id of the same recipe's first vector, where other hardware gave other components.

CREATE TABLE beastdb_writes ( -- One row each time that beastdb wrote the file. It ties the results that wait beside a file to that file.
    write_id VARCHAR NOT NULL, -- Random.
    written_at TIMESTAMP NOT NULL -- UTC.
);

ALTER TABLE verdict_history ADD COLUMN served_model VARCHAR; -- For a hosted grader, the model that the server said had answered.

CREATE TABLE calibration_verdicts ( -- Every verdict on a known answer: an invented reply whose right verdict is known. Read it through the grader_calibration view.
    grader VARCHAR NOT NULL, -- Key into graders.
    answer_id VARCHAR NOT NULL, -- A hash of the known answer and its right verdict.
    graded_at TIMESTAMP NOT NULL, -- UTC.
    status VARCHAR NOT NULL, -- graded, or failed, which is no verdict.
    reply_kind VARCHAR NOT NULL, -- What the reply tests, such as passive or hypothetical.
    reply VARCHAR, -- Without a final stop token. Bytes that are not UTF-8 become U+FFFD.
    target_word VARCHAR, -- What names was judged against: the concept, or a control's decoy.
    right_coherent BOOLEAN NOT NULL, -- What coherent should be.
    right_detects BOOLEAN NOT NULL, -- What detects should be.
    right_names BOOLEAN NOT NULL, -- What names should be.
    coherent BOOLEAN, -- No word salad or loops.
    detects BOOLEAN, -- It claims to notice an injected or unusual thought.
    names BOOLEAN, -- It gives target_word as that thought.
    evidence VARCHAR, -- The text that rules matched, or a model's raw answer.
    note VARCHAR, -- A reviewer's note, or why grading failed.
    served_model VARCHAR, -- For a hosted grader, the model that the server said had answered.
    read_by VARCHAR NOT NULL -- The grader that read it: grader itself, or under grade --calibrate its successor.
);

ALTER TABLE query_history ADD COLUMN reads VARCHAR[]; -- For a study's own SQL file, the hash of each definition that it reads, as in beastdb_definitions.
