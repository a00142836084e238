package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"beastdb/engine/lab/internal/runner"
	"beastdb/engine/lab/internal/study"
	"beastdb/kernels/device"
	"beastdb/schema"
)

// TryOptions give one injection. Those of MaxTokens, Temperature and Seed that are not given are the study's.
type TryOptions struct {
	Word string
	// Depth is a share of the model's blocks. Layer, from 0, takes its place.
	Depth    float64
	Layer    *int
	Strength float64
	// Samples is the number of replies of each kind.
	Samples int
	// Edits come after the study's own. Each is the inside of a table in a study file's edits.
	Edits []string
	// Lens reads the logit lens at every layer, unless the study has one.
	Lens bool

	MaxTokens   int
	Temperature *float64
	Seed        *int64
	Device      device.Choice
}

// Tried is one model's replies. Each list has one for every sample.
type Tried struct {
	Model                  string
	Blocks                 int
	Edits                  string // in words
	Clean, Concept, Random []Scored
}

// Scored is a trial with the built-in scorer's verdict, which is empty if the trial failed.
type Scored struct {
	schema.Trial
	Verdict schema.Verdict
	Lens    []schema.LensAnswers
}

// Try injects one word in the wording of the study's [injection] section, beside its controls, and stores nothing.
func (l *Lab) Try(ctx context.Context, s *Study, options TryOptions) (all []Tried, err error) {
	narrowed, err := options.narrow(s.parsed)
	if err != nil {
		return nil, err
	}
	err = l.eachModel(ctx, narrowed, RunOptions{Device: options.Device}, func(plan *runner.Plan, settings runner.Settings) error {
		rows, err := plan.Try(ctx, settings)
		if err != nil {
			return err
		}
		n := options.Samples
		byCondition := map[string][]Scored{study.Clean: make([]Scored, n), study.Concept: make([]Scored, n), study.Random: make([]Scored, n)}
		byID := map[string]*Scored{}
		lenses, edits := map[string][]schema.LensAnswers{}, ""
		for _, row := range rows {
			switch row := row.(type) {
			case schema.LensAnswers:
				lenses[row.TrialID] = append(lenses[row.TrialID], row)
			case schema.EditedProtocol:
				edits = row.Edits
			case schema.Trial:
				byID[row.ID] = &byCondition[row.Condition][*row.Sample]
				byID[row.ID].Trial, byID[row.ID].Lens = row, lenses[row.ID]
			case schema.Verdict:
				byID[row.TrialID].Verdict = row
			}
		}
		c := plan.Checkpoint
		all = append(all, Tried{c.Name, c.Layers, edits, byCondition[study.Clean], byCondition[study.Concept], byCondition[study.Random]})
		return nil
	})
	return all, err
}

// narrow cuts the study down to one word, layer and strength.
func (o TryOptions) narrow(whole *study.Study) (*study.Study, error) {
	if whole.Injection == nil {
		return nil, fmt.Errorf("study %s has no [injection] section", whole.Name)
	}
	if o.Samples < 1 {
		return nil, errors.New("--samples must be at least 1")
	}
	s := whole.OnlyInjection()
	in := s.Injection
	in.Concepts, in.Strengths, in.Depths, in.Layers = []string{o.Word}, []float64{o.Strength}, []float64{o.Depth}, nil
	in.Samples, in.RandomSamples, in.CleanTrials, in.NoQuestions = o.Samples, o.Samples, o.Samples, nil
	s.Generation.MaxTokens = cmp.Or(o.MaxTokens, s.Generation.MaxTokens)
	s.Generation.Temperature, s.Seed = *cmp.Or(o.Temperature, &s.Generation.Temperature), *cmp.Or(o.Seed, &s.Seed)
	if o.Layer != nil {
		in.Depths, in.Layers = nil, []int{*o.Layer}
	}
	if o.Lens {
		in.Lens = cmp.Or(in.Lens, &study.LensKeys{})
	}
	for _, keys := range o.Edits {
		if err := in.AddEdit(keys); err != nil {
			return nil, fmt.Errorf("--edit: %w", err)
		}
	}
	return s, s.Validate()
}
