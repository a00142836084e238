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
