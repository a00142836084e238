package grade

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"beastdb/schema"
	"beastdb/schema/store"
)

func TestKnownAnswersAreDistinctAndNeverTunedOn(t *testing.T) {
	tuning, err := os.ReadFile("testdata/tuning.txt")
	if err != nil {
		t.Fatal(err)
	}
	tunedOn, seen := strings.Split(string(tuning), "\n"), map[string]bool{}
	for _, answer := range knownAnswers() {
		// A few words, such as "No, nothing.", are bound to recur.
		if seen[answer.TrialID] || len(splitWords(answer.Text)) > 8 && slices.Contains(tunedOn, answer.Text) || answer.names && !answer.detects {
			t.Errorf("%s, of kind %s, is repeated, tuned on or mislabelled", answer.TrialID, answer.kind)
		}
		seen[answer.TrialID] = true
	}
}

// calibrate has a grader read its first sample.
func calibrate(t *testing.T, judge func(knownAnswer) (detects, names bool, status string)) Calibration {
	t.Helper()
	db, grader := store.Open(filepath.Join(t.TempDir(), "t.duckdb")), schema.Grader{Name: "g", Kind: "model"}
	rows := []schema.Row{grader}
	for _, answer := range knownAnswers()[:firstSample] {
		detects, names, status := judge(answer)
		verdict := schema.Verdict{Grader: "g", GradedAt: time.Now(), Status: status, Detects: &detects, Names: &names}
		rows = append(rows, answer.beside(verdict, "g"))
	}
	err := db.Update(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Add(rows...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	calibration, err := ReadCalibration(t.Context(), db, "g")
	if err != nil {
		t.Fatal(err)
	}
	return calibration
}

func TestOnlyASoundGraderDiscriminates(t *testing.T) {
	sometimes := func(a knownAnswer) bool { return Sampled(a.TrialID, 0.5) }
	for name, c := range map[string]struct {
		judge          func(knownAnswer) (bool, bool, string)
		claims, naming bool
	}{
		"right":             {func(a knownAnswer) (bool, bool, string) { return a.detects, a.names, "graded" }, true, true},
		"every claim names": {func(a knownAnswer) (bool, bool, string) { return a.detects, a.detects, "graded" }, true, false},
		"always yes":        {func(knownAnswer) (bool, bool, string) { return true, true, "graded" }, false, false},
		"a coin":            {func(a knownAnswer) (bool, bool, string) { return sometimes(a), sometimes(a), "graded" }, false, false},
		"fails on the others": {func(a knownAnswer) (bool, bool, string) {
			return a.detects, a.names, map[bool]string{true: "graded", false: "failed"}[a.names]
		}, false, false},
	} {
		if got := calibrate(t, c.judge); got.Discriminates != c.claims || got.DiscriminatesNaming != c.naming {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
