package probe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"beastdb/engine/lab/internal/build"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Check says why the set cannot be fitted on the given split, if it cannot.
func (s Set) Check(split int) error {
	switch {
	case s.Trials < s.Planned():
		return fmt.Errorf("only %d of its %d trials are here; finish the run, or merge the other shards", s.Trials, s.Planned())
	case s.Trials > s.Planned():
		return fmt.Errorf("it has %d trials for a design of %d, from runs whose chat template or stop tokens differ; exclude all but one", s.Trials, s.Planned())
	case len(s.trials) == 0:
		return errors.New("every trial failed")
	case len(s.Layers) == 0:
		return errors.New("the file does not hold its activations")
	case split != 0 && len(s.Layers) < s.Blocks:
		return fmt.Errorf("the file keeps %d of its %d layers, and another split would test on the facts that chose them", len(s.Layers), s.Blocks)
	}
	_, err := s.tasks(split)
	return err
}

// Fit fits every probe at every layer, and stores all of the outcome or none. It calls read, from any goroutine, once a layer.
func (s Set) Fit(ctx context.Context, db *store.DB, split int, read func()) error {
	if err := s.Check(split); err != nil {
		return err
	}
	tasks, err := s.tasks(split)
	if err != nil {
		return err
	}
	reader := newReader(s, db, readBytes)
	probes, err := Fit(ctx, tasks, s.Layers, func(layer int) (*mat.Dense, error) {
		defer read()
		return reader.take(ctx, layer)
	})
	if err != nil {
		return err
	}
	fit := schema.ProbeFit{
		ID: rand.Text(), ModelID: s.ModelID, Setup: s.Setup, Seed: s.Seed, Split: split, TrialsSHA256: s.SHA256,
		Layers: s.Layers, FittedAt: time.Now(), Version: build.Version,
	}
	rows := append(s.splitRows(fit.ID, tasks), fit)
	for i, task := range tasks {
		rows = append(rows, s.probeRows(fit.ID, task, probes[i])...)
	}
	return db.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Add(rows...)
		return err
	})
}

const control = "shuffled"

func (s Set) tasks(split int) ([]Task, error) {
	// The model is no part of the seed, so every model is tested on the same facts.
	seed := fmt.Sprint(s.Seed, " ", split)
	training, err := s.split("training", seed)
	if err != nil {
		return nil, err
	}
	general, err := s.split("general", seed)
	if err != nil {
		return nil, err
	}
	return []Task{
		{Name: "logistic", Method: Logistic, Examples: training},
		{Name: "mass_mean", Method: MassMean, Examples: training},
		{Name: "general", Method: Logistic, Examples: general},
		{Name: control, Method: Logistic, Examples: Shuffle(training, seed)},
	}, nil
}

func (s Set) split(bank, seed string) ([]Example, error) {
	var examples []Example
	for row, t := range s.trials {
		if t.Bank == bank && t.Truth != nil {
			plainIsTrue := *t.Truth == (t.Polarity == "plain")
			examples = append(examples, Example{Row: row, Fact: t.Fact, Truth: *t.Truth, Stratum: fmt.Sprint(plainIsTrue, " ", t.Subject)})
		}
	}
	examples, err := Split(examples, seed)
	if err != nil {
		return nil, fmt.Errorf("the %s bank: %w", bank, err)
	}
	return examples, nil
}

func (s Set) splitRows(fitID string, tasks []Task) (rows []schema.Row) {
	splits := make([]schema.ProbeSplit, len(s.trials))
	for _, task := range tasks {
		for _, e := range task.Examples {
			split := &splits[e.Row]
			split.FitID, split.TrialID, split.Part = fitID, s.trials[e.Row].ID, string(e.Part)
			if task.Name == control {
				split.ShuffledTruth = &e.Truth
			}
		}
	}
	return store.Rows(slices.DeleteFunc(splits, func(split schema.ProbeSplit) bool { return split.Part == "" }))
}

func (s Set) probeRows(fitID string, task Task, fitted Probe) (rows []schema.Row) {
	for i, at := range fitted.Layers {
		layer := schema.ProbeLayer{
			FitID: fitID, Probe: task.Name, Layer: at.Layer, Chosen: i == fitted.Chosen,
			ValidationAccuracy: at.Validation.Accuracy, ValidationLoss: at.Validation.Loss,
		}
		if task.Method == Logistic {
			layer.Penalty = &at.Penalty
		}
		weights := schema.ProbeWeights{FitID: fitID, Probe: task.Name, Layer: at.Layer, Bias: at.Bias}
		for _, weight := range at.Weights {
			weights.Weights = append(weights.Weights, float32(weight))
		}
		rows = append(rows, layer, weights)
	}
	for row, t := range s.trials {
		reading := schema.ProbeReading{FitID: fitID, Probe: task.Name, TrialID: t.ID}
		for _, at := range fitted.Layers {
			reading.LogOdds = append(reading.LogOdds, float32(at.Readings[row]))
		}
		rows = append(rows, reading)
	}
	return rows
}
