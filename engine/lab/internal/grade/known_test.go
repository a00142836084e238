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

func TestOnlyASoundGraderDiscriminates(t *testing.T) {
	coin := func(a knownAnswer) bool { return Sampled(a.TrialID, 0.5) }
	claims, names := func(a knownAnswer) bool { return a.detects }, func(a knownAnswer) bool { return a.names }
	always := func(knownAnswer) bool { return true }
	graders := map[string]struct {
		detects, names, graded func(knownAnswer) bool
		wantClaims, wantNaming bool
	}{
		"right":               {claims, names, always, true, true},
		"every claim names":   {claims, claims, always, true, false},
		"every reply claims":  {always, names, always, false, false},
		"always yes":          {always, always, always, false, false},
		"a coin":              {coin, coin, always, false, false},
		"fails on the others": {claims, names, names, false, false},
	}
	var rows []schema.Row
	for name, grader := range graders {
		for _, a := range knownAnswers()[:firstSample] {
			verdict := schema.Verdict{Grader: name, GradedAt: time.Now(), Status: "failed"}
			if grader.graded(a) {
				verdict.Status, verdict.Detects, verdict.Names = "graded", new(grader.detects(a)), new(grader.names(a))
			}
			rows = append(rows, a.beside(verdict, name))
		}
	}
	db := store.Open(filepath.Join(t.TempDir(), "t.duckdb"))
	err := db.Update(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Add(rows...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, grader := range graders {
		got, err := ReadCalibration(t.Context(), db, name)
		if err != nil || got.Replies == 0 || got.Discriminates != grader.wantClaims || got.DiscriminatesNaming != grader.wantNaming {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}
