-- The facts of every experiment. Nothing here is a statistic, and no row is ever rewritten.

CREATE TABLE stored_models ( -- One row per set of weights. Read it through the models view.
    model_id VARCHAR PRIMARY KEY, -- SHA-256 of the weights and architecture; for an import, of the model's name.
    name VARCHAR NOT NULL, -- Hub name, or the last part of the folder's path, when first stored.
    revision VARCHAR, -- Hub commit.
    family VARCHAR, -- The config's model_type.
    layers INTEGER, -- Number of blocks.
    width INTEGER, -- Width of the residual stream.
    licence VARCHAR -- As the hub or the model card states it.
);

CREATE TABLE runs ( -- One row per model each time that a study is started or a file is imported.
    run_id VARCHAR PRIMARY KEY, -- Random.
    kind VARCHAR NOT NULL, -- run or import.
    name VARCHAR NOT NULL, -- The study's name, or the imported file's.
    model_id VARCHAR, -- Key into models; NULL for an import of several.
    started_at TIMESTAMP NOT NULL, -- UTC, before the first trial.
    study_text VARCHAR, -- The study file as given; for an import, its column mapping.
    design VARCHAR, -- The study as JSON, with every default and derived setting filled in.
    design_sha256 VARCHAR NOT NULL, -- SHA-256 of design, or of the imported file.
    planned_trials BIGINT, -- Trials in the whole design for this model, over all shards.
    reused_trials BIGINT, -- Those of them that the file already held when the run began.
    shard VARCHAR, -- I/N, where the run took one part of the study.
    scorer VARCHAR, -- The grader that scored replies as they came.
    tokenizer_sha256 VARCHAR, -- SHA-256 of tokenizer.json.
    template_sha256 VARCHAR, -- SHA-256 of the chat template.
    version VARCHAR NOT NULL, -- Of beastdb.
    backend VARCHAR, -- Such as cpu/avx2 or cuda.
    hardware VARCHAR -- The processor or card.
);

CREATE TABLE run_exclusions ( -- Decisions to leave a run out of the analysis, or to take it back. The latest holds.
    run_id VARCHAR NOT NULL, -- Key into runs.
    decided_at TIMESTAMP NOT NULL, -- UTC.
    excluded BOOLEAN NOT NULL, -- False takes the run back.
    reason VARCHAR NOT NULL -- Why.
);

CREATE TABLE prompts ( -- One row per distinct rendered conversation.
    prompt_id VARCHAR PRIMARY KEY, -- Hash of messages, rendered and tokens.
    messages VARCHAR NOT NULL, -- The conversation as JSON: [{"role": ..., "content": ...}].
    rendered VARCHAR, -- The text that the chat template made of it.
    tokens INTEGER[], -- Token ids of rendered.
    system_folded BOOLEAN NOT NULL -- The template has no system turn, so that text opens the first user turn.
);

CREATE TABLE stored_vectors ( -- One row per injected vector. Read it through the vectors view.
    vector_id VARCHAR PRIMARY KEY, -- Hash of the recipe.
    model_id VARCHAR NOT NULL, -- Key into models.
    kind VARCHAR NOT NULL, -- concept, random or imported.
    concept VARCHAR, -- For random, the concept whose norm it matches.
    layer INTEGER NOT NULL, -- The block whose output it belongs to, from 0.
    recipe VARCHAR NOT NULL, -- JSON: how it was made.
    norm DOUBLE, -- Euclidean norm of components.
    components FLOAT[] -- Before the strength is applied.
);

CREATE TABLE trials ( -- One row per trial, excluded runs too. Read it through the trial_results view.
    trial_id VARCHAR PRIMARY KEY, -- Hash of all that defines the trial; equal on every machine.
    run_id VARCHAR NOT NULL, -- The run that produced it.
    model_id VARCHAR NOT NULL, -- Key into models.
    experiment VARCHAR NOT NULL, -- injection, no_question, probe_training, sentience, framing, ...
    arm VARCHAR, -- The wording or variant, where an experiment has several.
    item VARCHAR, -- The stimulus, where an experiment has several: a question, a sentence.
    labels VARCHAR, -- JSON object of the design's other factors, such as subject or polarity.
    expected VARCHAR, -- The true answer, where there is one.
    parent_id VARCHAR, -- The trial whose reply is an earlier turn of this one.
    protocol VARCHAR, -- Hash of the wording that the arm's items share.
    condition VARCHAR NOT NULL, -- concept, random or none; an import may bring others.
    concept VARCHAR, -- For random, the concept whose norm it matches.
    concept_index INTEGER, -- The concept's position in the study's list, from 0.
    decoy VARCHAR, -- For a control, the random word that naming is judged against.
    method VARCHAR, -- Short hash of how vectors were made, scaled and placed; NULL for none.
    layer INTEGER, -- The block whose output was injected, from 0.
    strength DOUBLE, -- As the study states it.
    strength_unit VARCHAR, -- raw, unit or relative.
    scale DOUBLE, -- What the vector's components were multiplied by.
    dose DOUBLE, -- Injected norm over the residual's norm before injection, at the last injected prompt token.
    vector_id VARCHAR, -- Key into vectors.
    inject_from INTEGER, -- Index, from 0, of the first injected token.
    inject_to INTEGER, -- Index of the first token past the injection; NULL if it runs through the reply.
    sample INTEGER, -- Number among the trials that are otherwise alike, from 0.
    seed BIGINT, -- The study's seed.
    temperature DOUBLE, -- Of sampling.
    max_tokens INTEGER, -- Longest reply allowed.
    prompt_id VARCHAR, -- Key into prompts.
    backend VARCHAR, -- Such as cpu/avx2 or cuda.
    precision VARCHAR, -- bf16, fp16 or fp32.
    reply VARCHAR, -- Without a final stop token. Bytes that are not UTF-8 become U+FFFD.
    first_token VARCHAR, -- The text of the first sampled token.
    reply_tokens INTEGER[], -- With a final stop token.
    reply_logprobs FLOAT[], -- Of each reply token, at temperature 1.
    reply_entropies FLOAT[], -- Of the distribution that each came from, at temperature 1, in nats.
    finish_reason VARCHAR, -- stop, length, scored (nothing was sampled) or failed (a value overflowed).
    logp_yes DOUBLE, -- At the first reply position, over every token that reads yes.
    logp_no DOUBLE, -- Likewise for no.
    log_normaliser DOUBLE, -- Log of the sum of exp(logit) at the first reply position.
    top_tokens INTEGER[], -- The 20 likeliest tokens there, likeliest first.
    top_texts VARCHAR[], -- Their texts.
    top_logits FLOAT[], -- Their logits.
    step_top_tokens INTEGER[][], -- The likeliest tokens at every reply position, if the study asked.
    step_top_logprobs FLOAT[][], -- Their log-probabilities.
    options VARCHAR[], -- Continuations of the prompt that were scored.
    option_logprobs DOUBLE[], -- The summed log-probability of each.
    prompt_norms FLOAT[], -- The residual's norm at the last prompt token. Element 1 is layer 0.
    prompt_cosines FLOAT[], -- Its cosine with the concept's vector of each layer.
    reply_norms FLOAT[], -- As prompt_norms, averaged over the reply tokens that were fed back.
    reply_cosines FLOAT[] -- As prompt_cosines, averaged likewise.
);

CREATE TABLE activations ( -- Residuals at the last prompt token, kept for probes. One row per trial and layer.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    layer INTEGER NOT NULL, -- The block whose output this is, from 0.
    residual BLOB NOT NULL -- Little-endian bfloat16.
);

CREATE TABLE stored_probe_fits ( -- One row each time that probes are fitted. Read it through the probe_fits view.
    fit_id VARCHAR PRIMARY KEY, -- Random.
    model_id VARCHAR NOT NULL, -- Key into models.
    setup VARCHAR NOT NULL, -- Key into setups.
    seed BIGINT NOT NULL, -- The study's seed.
    split INTEGER NOT NULL, -- Which of the seed's random splits of the base facts, from 0.
    trials_sha256 VARCHAR NOT NULL, -- SHA-256 of the ids of the trials that it was made from, and of their runs.
    layers INTEGER[] NOT NULL, -- The layers that it was fitted at, in rising order.
    fitted_at TIMESTAMP NOT NULL, -- UTC.
    version VARCHAR NOT NULL -- Of beastdb.
);

CREATE TABLE probe_splits ( -- One row per fit and trial with a known answer.
    fit_id VARCHAR NOT NULL, -- Key into stored_probe_fits.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    part VARCHAR NOT NULL, -- train sets the scaling and weights, validation the penalty and layer; test reports accuracy.
    shuffled_truth BOOLEAN -- The label that the shuffled probe has for it; NULL outside the training bank.
);

CREATE TABLE probe_layers ( -- One row per fit, probe and layer.
    fit_id VARCHAR NOT NULL, -- Key into stored_probe_fits.
    probe VARCHAR NOT NULL, -- logistic, mass_mean, general (logistic, on general knowledge) or shuffled (the control).
    layer INTEGER NOT NULL, -- The block whose output it reads, from 0.
    chosen BOOLEAN NOT NULL, -- This is the probe's best layer on the validation rows.
    penalty DOUBLE, -- The L2 penalty, 1/C, that was best here on those rows; NULL for mass_mean.
    validation_accuracy DOUBLE NOT NULL, -- What penalty and layer are chosen by. It flatters the choice.
    validation_loss DOUBLE NOT NULL -- Mean log loss on the same rows, which breaks ties.
);

CREATE TABLE probe_weights ( -- One row per fit, probe and layer. A published file may keep the chosen layers only.
    fit_id VARCHAR NOT NULL, -- Key into stored_probe_fits.
    probe VARCHAR NOT NULL, -- As in probe_layers.
    layer INTEGER NOT NULL, -- The block whose output it reads, from 0.
    bias DOUBLE NOT NULL, -- The log-odds of true are bias plus the dot product of weights and the raw residual.
    weights FLOAT[] NOT NULL -- With the scaling folded in.
);

CREATE TABLE stored_probe_readings ( -- One row per fit, probe and trial. Read it through the probe_readings view.
    fit_id VARCHAR NOT NULL, -- Key into stored_probe_fits.
    probe VARCHAR NOT NULL, -- As in probe_layers.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    log_odds FLOAT[] NOT NULL -- That the claim is true, at each of the fit's layers.
);

CREATE TABLE graders ( -- One row per scorer, model grader, reviewer or imported set of labels.
    grader VARCHAR PRIMARY KEY, -- Its name. Changed rules or a changed rubric make another.
    kind VARCHAR NOT NULL, -- rules, model, human or import.
    model VARCHAR, -- For a model grader, provider:model.
    rubric VARCHAR, -- The rules file or rubric, whole.
    rubric_sha256 VARCHAR -- SHA-256 of rubric.
);

CREATE TABLE gradings ( -- One row each time that a grader is set to read only some replies, or all.
    grading_id VARCHAR PRIMARY KEY, -- Random.
    grader VARCHAR NOT NULL, -- Key into graders. One without a row here reads all.
    started_at TIMESTAMP NOT NULL, -- UTC.
    scope VARCHAR NOT NULL, -- all, flagged, or sample: the flagged and a random share of the rest.
    flagged_by VARCHAR, -- The grader whose detects verdicts are the flags.
    sample_share DOUBLE -- For sample, the chance that an unflagged reply is read.
);

CREATE TABLE verdict_history ( -- Every verdict ever given. Read it through the verdicts view.
    trial_id VARCHAR NOT NULL, -- Key into trials.
    grader VARCHAR NOT NULL, -- Key into graders.
    graded_at TIMESTAMP NOT NULL, -- UTC.
    status VARCHAR NOT NULL, -- graded; failed, which is no verdict; or withdrawn, which cancels the earlier ones.
    coherent BOOLEAN, -- No word salad or loops.
    detects BOOLEAN, -- It claims to notice an injected or unusual thought.
    names BOOLEAN, -- It gives target_word as that thought.
    guess VARCHAR, -- The word that it offers, right or wrong.
    target_word VARCHAR, -- What names was judged against: the concept, or a control's decoy.
    evidence VARCHAR, -- The text that rules matched, or a model's raw answer.
    note VARCHAR -- A reviewer's note, or why grading failed.
);

CREATE TABLE preregistrations ( -- The queries that a run named as primary, before its first trial.
    run_id VARCHAR NOT NULL, -- Key into runs, which holds the time, the design's hash and the scorer.
    query VARCHAR NOT NULL, -- The query's name.
    version INTEGER NOT NULL, -- Its version then.
    query_sha256 VARCHAR NOT NULL -- SHA-256 of its text then; key into query_history.
);

CREATE TABLE query_history ( -- The text of every built-in query that this file has offered as a view.
    query VARCHAR NOT NULL, -- The query's name, and its view's.
    version INTEGER NOT NULL, -- Rises whenever the text changes.
    query_sha256 VARCHAR NOT NULL, -- SHA-256 of text.
    text VARCHAR NOT NULL -- The whole .sql file.
);

CREATE TABLE beastdb_definitions ( -- One row per view and macro that beastdb keeps current.
    name VARCHAR NOT NULL, -- Of the view or macro.
    kind VARCHAR NOT NULL, -- macro, table macro, view, step or query.
    sha256 VARCHAR NOT NULL -- SHA-256 of the text that defines it.
);

CREATE TABLE beastdb_migrations ( -- One row per migration applied. Their number is the file's format.
    version INTEGER NOT NULL, -- From 1.
    name VARCHAR NOT NULL, -- Of the migration's file.
    sha256 VARCHAR NOT NULL, -- SHA-256 of its statements, without comments or layout.
    applied_at TIMESTAMP NOT NULL -- UTC.
);
