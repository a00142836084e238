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

CREATE TABLE stored_edits ( -- One row per trial, edit and layer, without the trial's injection. Read it through the trial_edits view.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    step INTEGER NOT NULL, -- The order within the trial, from 0. An injection comes first.
    op VARCHAR NOT NULL, -- add, project_out, cap or replace.
    direction VARCHAR NOT NULL, -- The vector's name in the study file.
    vector_id VARCHAR NOT NULL, -- Key into vectors.
    layer INTEGER NOT NULL, -- The block whose output was edited, from 0.
    from_token INTEGER NOT NULL, -- The first token edited, counting from 0 through prompt and reply.
    to_token INTEGER, -- The first one left alone; NULL if the edit runs to the end.
    scale DOUBLE NOT NULL -- What the vector's components were multiplied by; the share projected out; or the cap.
);

CREATE TABLE edited_protocols ( -- One row per wording and set of edits. Edited trials have a protocol of their own, so no query pools them with others.
    protocol VARCHAR NOT NULL, -- Hash of the wording that the arm's items share.
    unedited_protocol VARCHAR NOT NULL, -- The protocol of the same trials without edits.
    series VARCHAR NOT NULL, -- Short hash of the edits without their scales, which the doses of one edit share.
    edits VARCHAR NOT NULL -- The edits in words; for a follow-up, also those of the trial that it quotes.
);

CREATE TABLE trial_readouts ( -- One row per trial and set of readouts that was taken of it.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    readout_id VARCHAR NOT NULL -- Hash of what was read.
);

CREATE TABLE lens_answers ( -- One row per trial and layer that the logit lens read. Read it through the logit_lens view.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    layer INTEGER NOT NULL, -- The block whose output this is, from 0.
    logp_yes DOUBLE, -- At the first reply position, over every token that reads yes.
    logp_no DOUBLE -- Likewise for no.
);

CREATE TABLE stored_lens_words ( -- One row per trial, layer and word that the logit lens watched. Read it through the lens_words view.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    layer INTEGER NOT NULL, -- The block whose output this is, from 0.
    word VARCHAR NOT NULL, -- In lower case.
    logprob DOUBLE NOT NULL -- Its log-probability, at temperature 1.
);

CREATE TABLE stored_lens_tokens ( -- One row per trial, layer and top token of the logit lens. Read it through the lens_tokens view.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    layer INTEGER NOT NULL, -- The block whose output this is, from 0.
    rank INTEGER NOT NULL, -- 1 for the likeliest.
    token_id INTEGER NOT NULL, -- Key into token_texts, with the model.
    logprob FLOAT NOT NULL -- Its log-probability, at temperature 1.
);

CREATE TABLE stored_projections ( -- One row per trial, direction, layer and token. Read it through the projections view.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    direction VARCHAR NOT NULL, -- The vector's name in the study file.
    vector_id VARCHAR NOT NULL, -- Key into vectors.
    layer INTEGER NOT NULL, -- The block whose output this is, from 0.
    token INTEGER NOT NULL, -- The position, counting from 0 through prompt and reply.
    projection FLOAT NOT NULL, -- The residual's dot product with the vector scaled to length 1, after the layer's edits.
    residual_norm FLOAT NOT NULL -- The residual's own length.
);

CREATE TABLE stored_residuals ( -- One row per trial, layer and token that a study asked to keep. Read it through the residuals view.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    layer INTEGER NOT NULL, -- The block whose output this is, from 0.
    token INTEGER NOT NULL, -- The position, counting from 0 through prompt and reply.
    components FLOAT[] NOT NULL -- The residual, after the layer's edits.
);

CREATE TABLE stored_token_texts ( -- One row per model and token that a prompt, a reply or a list of top tokens holds. Read it through the token_texts view.
    model_id VARCHAR NOT NULL, -- Key into models.
    token_id INTEGER NOT NULL, -- The token's number in the vocabulary.
    text VARCHAR NOT NULL -- The token decoded by itself. Part of a character is U+FFFD.
);

ALTER TABLE runs ADD COLUMN stop_tokens INTEGER[]; -- The tokens that ended a reply.
ALTER TABLE runs ADD COLUMN stop_text VARCHAR; -- The text that also ended one, in a format with no token for that.

ALTER TABLE prompts ADD COLUMN transcript VARCHAR; -- As JSON, the plain format that took the place of a chat template.
ALTER TABLE prompts ADD COLUMN thinking_budget INTEGER; -- The most tokens of reasoning that followed it; NULL with thinking off.

ALTER TABLE trials ADD COLUMN reasoning VARCHAR; -- With thinking on, what the model wrote before its reply, without the marks around it.
ALTER TABLE trials ADD COLUMN reasoning_tokens INTEGER[]; -- Every token between the prompt and the reply, marks included.
ALTER TABLE trials ADD COLUMN reasoning_finish VARCHAR; -- closed by the model; or closed for it, at length (the budget) or at a stop token.
ALTER TABLE trials ADD COLUMN answer_from INTEGER; -- With thinking on, the index from 0 of the reply's first token, which the first-token columns read. NULL where that follows the prompt.
