package store

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"beastdb/schema"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func missingPath(t testing.TB) string { return filepath.Join(t.TempDir(), "trials.duckdb") }

var emptyDatabase []byte

// tempPath names a database with no rows. Copying one is far quicker than making one.
func tempPath(t *testing.T) string {
	path := missingPath(t)
	if emptyDatabase == nil {
		must(t, Open(path).Update(t.Context(), nothing))
		emptyDatabase = contents(t, path)
	}
	must(t, os.WriteFile(path, emptyDatabase, 0o644))
	return path
}

func trial(id string) schema.Trial {
	return schema.Trial{ID: id, RunID: "run", ModelID: "model", Experiment: "injection", Condition: "none"}
}

func add(t testing.TB, path string, rows ...schema.Row) (added int) {
	t.Helper()
	must(t, Open(path).Update(t.Context(), func(tx *Tx) (err error) {
		added, err = tx.Add(rows...)
		return err
	}))
	return added
}

func read[T any](t *testing.T, path, query string, args ...any) (rows []T) {
	t.Helper()
	must(t, Open(path).View(t.Context(), func(tx *Tx) (err error) {
		rows, err = Select[T](tx, query, args...)
		return err
	}))
	return rows
}

func TestRowsComeBackAsStored(t *testing.T) {
	path := tempPath(t)
	full := trial("full")
	full.Layer, full.Strength, full.Reply = new(3), new(0.1), new("a\x00b")
	full.ReplyTokens, full.ReplyLogprobs, full.TopTexts = []int32{}, []float32{-0.5, 2}, []string{"", "\x00x"}
	full.StepTopTokens, full.StepTopLogprobs, full.OptionLogprobs = [][]int32{{1, 2}, {3}}, [][]float32{{1}, {}}, []float64{0.1}
	empty, broken := trial("empty"), trial("broken")
	empty.Reply, broken.Reply, broken.TopTexts = new(""), new("half \xf0\x9f"), []string{"\xff"}
	verdict := schema.Verdict{TrialID: "full", Grader: "g", GradedAt: time.Unix(5, 0).UTC(), Status: "graded", Detects: new(false)}
	if added := add(t, path, full, verdict, &empty, broken, trial("full"), verdict); added != 4 {
		t.Errorf("added %d rows, want 4", added)
	}
	if added := add(t, path, trial("full"), verdict); added != 0 {
		t.Errorf("added %d stored rows", added)
	}
	broken.Reply, broken.TopTexts = new("half \uFFFD"), []string{"\uFFFD"}
	if got, want := read[schema.Trial](t, path, "FROM trials ORDER BY trial_id"), []schema.Trial{broken, empty, full}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if got := read[schema.Verdict](t, path, "FROM verdict_history WHERE list_contains(?, trial_id)", []string{"full"}); !reflect.DeepEqual(got, []schema.Verdict{verdict}) {
		t.Errorf("got %+v", got)
	}
}

func TestFailedUpdateKeepsNothing(t *testing.T) {
	path := tempPath(t)
	scalar, list := trial("scalar"), trial("list")
	scalar.Dose, list.StepTopLogprobs = new(math.NaN()), [][]float32{{float32(math.NaN())}}
	for _, bad := range []schema.Trial{scalar, list} {
		wantError(t, Open(path).Update(t.Context(), func(tx *Tx) error {
			_, err := tx.Add(schema.Model{ID: "m", Name: "m"}, trial("good"), bad)
			return err
		}),

			"NaN")
	}
	if got := read[int](t, path, "SELECT count(*) FROM trials UNION ALL SELECT count(*) FROM stored_models"); got[0]+got[1] != 0 {
		t.Errorf("kept %v rows", got)
	}
}

func TestEachMayWriteAsItReads(t *testing.T) {
	must(t, Open(tempPath(t)).Update(t.Context(), func(tx *Tx) error {
		added := 0
		must(t, Each(tx, "SELECT range::VARCHAR FROM range(5000)", nil, func(id string) error {
			if !strings.HasSuffix(id, "000") {
				return nil
			}
			n, err := tx.Add(trial(id))
			added += n
			return err
		}))
		if added != 4 {
			t.Errorf("added %d, want 4", added)
		}
		return nil
	}))
}

func TestAwkwardPaths(t *testing.T) {
	for _, name := range []string{`md:a?b=c#d %41 it's "*" [1].csv`, "main.duckdb", ":memory:"} {
		t.Chdir(t.TempDir())
		save(t, name, trial("a"))
		add(t, name)
		if got := read[string](t, name, "SELECT trial_id FROM trials"); len(got) != 1 {
			t.Errorf("%s: got %v", name, got)
		}
		if entries, _ := os.ReadDir("."); len(entries) != 1 || entries[0].Name() != name {
			t.Errorf("%s: the folder holds %v", name, entries)
		}
	}
}

func TestViewOfMissingFileCreatesNothing(t *testing.T) {
	path := missingPath(t)
	err := Open(path).View(t.Context(), func(*Tx) error { return nil })
	wantError(t, err, "beastdb run")
	if entries, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, fs.ErrNotExist) || len(entries) > 0 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}

func TestGoroutinesTakeTurns(t *testing.T) {
	path := missingPath(t)
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			err := Open(path).Update(t.Context(), func(tx *Tx) error {
				_, err := tx.Add(trial("shared"), trial(strconv.Itoa(i)))
				return err
			})

			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := read[int](t, path, "SELECT count(*) FROM trials")[0]; got != 5 {
		t.Errorf("got %d trials, want 5", got)
	}
}
