package probe

import (
	"context"
	"fmt"

	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Set is the sentience trials of one model, set-up and seed, as the file held them at one moment.
type Set struct {
	ModelID string `db:"model_id"`
	Model   string `db:"model"`
	Setup   string `db:"setup"`
	Seed    int64  `db:"seed"`
	Trials  int    `db:"trials"`
	SHA256  string `db:"trials_sha256"`
	// Fitted says that split 0 has a current fit.
	Fitted bool `db:"fitted"`
	// Claims counts the entries of the design's banks.
	Claims int `db:"claims"`
	// Blocks and Width are the model's.
	Blocks int `db:"layers"`
	Width  int `db:"width"`

	// Layers are those at which every trial has its activations. A published file may have fewer than Blocks.
	Layers []int
	trials []trial // those that did not fail
}

type trial struct {
	ID       string `db:"trial_id"`
	Bank     string `db:"bank"`
	Fact     string `db:"fact"`
	Subject  string `db:"subject"`
	Polarity string `db:"polarity"`
	Truth    *bool  `db:"truth"`
}

// Sets lists what the file holds to probe, leaving out excluded runs.
func Sets(ctx context.Context, db *store.DB) (sets []Set, err error) {
	err = db.View(ctx, func(tx *store.Tx) error {
		if sets, err = store.Select[Set](tx, schema.Statement("probe_sets_with_designs")); err != nil {
			return err
		}
		for i := range sets {
			set := &sets[i]
			if set.trials, err = store.Select[trial](tx, schema.Statement("trials_of_probe_set"), set.ModelID, set.Setup, set.Seed); err != nil {
				return err
			}
			if set.Layers, err = store.Select[int](tx, schema.Statement("layers_of_all_trials"), set.trialIDs()); err != nil {
				return err
			}
		}
		return nil
	})
	return sets, err
}

// String names the set for people.
func (s Set) String() string { return fmt.Sprintf("%s (set-up %s, seed %d)", s.Model, s.Setup, s.Seed) }

// Planned is the number of trials in the set's design.
func (s Set) Planned() int { return s.Claims * study.TrialsPerClaim }

func (s Set) trialIDs() []string {
	ids := make([]string, len(s.trials))
	for i, t := range s.trials {
		ids[i] = t.ID
	}
	return ids
}
