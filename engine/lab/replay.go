package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/runner"
	"beastdb/kernels/device"
	"beastdb/schema"
	"beastdb/schema/store"
)

const maxReplays = 100_000

// ReplayOptions choose the trials to run again.
type ReplayOptions struct {
	// Trials are ids, or the starts of ids. Without any, Sample trials are drawn by Seed.
	Trials []string
	Sample int
	Seed   int64
	// Models say where to find weights, such as those that were run from a folder. Only their trials are drawn.
	Models []string
	Device device.Choice
	Batch  int
}

// Replayed sets a trial's replay beside what was stored.
type Replayed struct {
	TrialID, Model, Experiment, Condition string
	StoredBackend, Backend                string
	// SameTokens is of the reply, or where none was sampled, of the likeliest first token.
	SameTokens bool
	// Agreed counts the reply's tokens before the first that differs.
	Agreed int
	// Drift is the largest difference in their log-probabilities, and in the first position's top logits.
	Drift float64
}

// Replay runs stored trials again from the database alone, and stores nothing. A trial that differs is no error.
func (l *Lab) Replay(ctx context.Context, options ReplayOptions) (all []Replayed, err error) {
	if len(options.Trials) == 0 && (options.Sample < 1 || options.Sample > maxReplays) {
		return nil, fmt.Errorf("--sample must be from 1 to %d", maxReplays)
	}
	if err := cmp.Or(checkBatch(options.Batch), options.Device.Check()); err != nil {
		return nil, err
	}
	found := weights{}
	defer found.close()
	named := make([]string, len(options.Models))
	for i, name := range options.Models {
		if named[i], err = found.open(ctx, l, name, options.Device); err != nil {
			return nil, err
		}
	}
	models, trials, err := l.chooseReplays(ctx, options, named)
	if err != nil {
		return nil, err
	}
	for _, model := range models {
		if err := found.find(ctx, l, model, options.Device); err != nil {
			return nil, err
		}
	}
	backend, err := l.openDevice(options.Device)
	if err != nil {
		return nil, err
	}
	defer backend.Close()
	defer l.tell.idle()
	advance := l.tell.begin("trials", len(trials))
	for _, model := range models {
		own := slices.DeleteFunc(slices.Clone(trials), func(t runner.Stored) bool { return t.ModelID != model.ID })
		replayed := make([]Replayed, len(own))
		err := runner.Replay(ctx, found[model.ID], backend, options.Batch, own, func(i int, c runner.Comparison) {
			t := own[i]
			replayed[i] = Replayed{t.ID, model.Name, t.Experiment, t.Condition, t.Backend, backend.Info().Name, c.SameTokens, c.Agreed, c.Drift}
			advance()
		})
		if err != nil {
			return nil, err
		}
		all = append(all, replayed...)
	}
	return all, nil
}

// chooseReplays takes the ids of the options' models, and gives the trials with the models that they ran on.
func (l *Lab) chooseReplays(ctx context.Context, options ReplayOptions, named []string) (models []schema.Model, trials []runner.Stored, err error) {
	ids := make([]string, len(options.Trials))
	err = l.db.View(ctx, func(tx *store.Tx) (err error) {
		if models, err = store.Select[schema.Model](tx, schema.Statement("models_by_name")); err != nil {
			return err
		}
		for i, id := range named {
			if !slices.ContainsFunc(models, func(m schema.Model) bool { return m.ID == id }) {
				return fmt.Errorf("%s has no trials of the weights in %s", l.db, options.Models[i])
			}
		}
		for i, prefix := range options.Trials {
			if ids[i], err = findID(tx, schema.Statement("trials_starting_with"), "trial", prefix); err != nil {
				return err
			}
		}
		trials, err = runner.ReadStored(tx, ids, named, options.Seed, cmp.Or(len(ids), options.Sample))
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	const why = "a replay needs the prompt's tokens and the vector, which imported trials lack"
	for _, id := range ids {
		if !slices.ContainsFunc(trials, func(t runner.Stored) bool { return t.ID == id }) {
			return nil, nil, fmt.Errorf("trial %s cannot be replayed: %s", id, why)
		}
	}
	if len(trials) == 0 {
		return nil, nil, errors.New("no trial can be replayed: " + why)
	}
	return slices.DeleteFunc(models, func(m schema.Model) bool {
		return !slices.ContainsFunc(trials, func(t runner.Stored) bool { return t.ModelID == m.ID })
	}), trials, nil
}

// weights are the checkpoints that stored trials ran on, by id.
type weights map[string]*engine.Checkpoint

func (w weights) open(ctx context.Context, l *Lab, name string, on device.Choice) (id string, err error) {
	checkpoint, id, err := l.openModel(ctx, name, &on)
	if err != nil {
		return "", err
	}
	if w[id] != nil {
		return id, checkpoint.Close()
	}
	w[id] = checkpoint
	return id, nil
}

func (w weights) find(ctx context.Context, l *Lab, model schema.Model, on device.Choice) error {
	if w[model.ID] != nil {
		return nil
	}
	name := model.Name
	if model.Revision != "" {
		name += "@" + model.Revision
	}
	id, err := w.open(ctx, l, name, on)
	if err != nil {
		return fmt.Errorf("%w; say where it is with --model", err)
	}
	if id != model.ID {
		return fmt.Errorf("the trials ran on other weights than %s now has; say where those are with --model", name)
	}
	return nil
}

func (w weights) close() {
	for _, checkpoint := range w {
		checkpoint.Close()
	}
}
