package store

import (
	"slices"
	"testing"
	"time"

	"beastdb/schema"
)

func runOf(id, design string, minute int) schema.Run {
	return schema.Run{
		ID: id, Kind: "run", Name: design, ModelID: "model", StartedAt: time.Unix(int64(60*minute), 0), DesignSHA256: design,
		TemplateSHA256: "template", TokenizerSHA256: "tokenizer", ReusedTrials: new(int64(minute)), Version: "test",
	}
}

func TestWhoAskedForATrialDecidesWhetherItIsIncluded(t *testing.T) {
	must(t, Blank(t.Context(), func(tx *Tx) error {
		shard := runOf("shard", "pilot", 4)
		shard.Shard = "0/2"
		_, err := tx.Add(
			runOf("first", "pilot", 0), runOf("resumed", "pilot", 1), runOf("other", "main", 2), shard,
			replied("own", "first", "no"), replied("shared", "first", "no"), replied("twice", "first", "no"), replied("cut", "first", "no"),
			replied("late", "resumed", "no"), verdict("own", 1, false), verdict("shared", 1, false),
			schema.TrialRequest{RunID: "other", TrialID: "shared"}, schema.TrialRequest{RunID: "other", TrialID: "in the base"},
			schema.TrialRequest{RunID: "resumed", TrialID: "twice", Made: true}, schema.TrialRequest{RunID: "shard", TrialID: "cut"},
		)
		must(t, err)
		want := func(query string, want ...string) {
			t.Helper()
			got, err := Select[string](tx, query+" ORDER BY ALL")
			must(t, err)
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
		want("SELECT run_id || ': ' || string_agg(trial_id, ' ' ORDER BY trial_id) FROM run_trials GROUP BY run_id",
			"first: cut own shared twice", "other: shared", "resumed: cut late own shared twice", "shard: cut")
		for minute, step := range []struct {
			run      string
			excluded bool
			left     []string
		}{
			{"other", true, []string{"cut", "late", "own", "shared", "twice"}},
			{"first", true, []string{"late", "twice"}},
			{"other", false, []string{"late", "shared", "twice"}},
			{"resumed", true, []string{"shared"}},
		} {
			_, err := tx.Add(schema.Exclusion{RunID: step.run, DecidedAt: time.Unix(int64(60*minute), 0), Excluded: step.excluded, Reason: "test"})
			must(t, err)
			want("SELECT trial_id FROM trial_results", step.left...)
		}
		want("SELECT trial_id FROM verdicts", "shared")
		return nil
	}))
}
