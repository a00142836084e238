package queries_test

import (
	"cmp"
	"fmt"
	"testing"

	"beastdb/schema/store"
)

// A world is one kind of testdata/worlds.sql. In each, between least and most of the runs must give each finding.
type world struct {
	kind        string
	runs        int
	findings    []string
	least, most float64
}

var everyFinding = []string{"detection", "naming", "yes_shift"}

var worlds = []world{
	{"quiet", 20, everyFinding, 0, 0.05},
	{"push", 20, everyFinding, 0, 0.05},
	{"unlike", 20, everyFinding, 0, 0.05},
	{"apple", 20, everyFinding, 0, 0.05},
	{"few cells", 5, everyFinding, 0.8, 1},
	{"one cell", 5, everyFinding, 0.8, 1},
	{"cancelled", 5, everyFinding, 0.8, 1},
	// These have just the effect that findable_effects promises to find four times in five.
	{"even", 20, []string{"detection"}, 0.65, 0.95},
	{"even in one cell", 20, []string{"detection"}, 0.65, 0.95},
}

func TestSimulatedWorlds(t *testing.T) {
	for _, w := range worlds {
		t.Run(w.kind, func(t *testing.T) {
			t.Parallel()
			w.runs = cmp.Or(*simulations, w.runs)
			must(t, store.Blank(t.Context(), func(tx *store.Tx) error {
				must(t, tx.Exec(fmt.Sprintf(`
					SET VARIABLE effect = (SELECT if('%[1]s' = 'even', over_all_cells, in_one_cell) FROM findable_effects(50, 12, 2, 1, 200));
					CREATE TEMP TABLE worlds AS SELECT '%[1]s' || range AS model_id, '%[1]s' AS kind FROM range(%[2]d);
					%[3]s
					CREATE TEMP TABLE results AS FROM findings`, w.kind, w.runs, readFile(t, "testdata/worlds.sql"))))
				for _, finding := range w.findings {
					w.check(t, tx, finding)
				}
				return nil
			}))
		})
	}
}

func (w world) check(t *testing.T, tx *store.Tx, finding string) {
	type tally struct {
		Runs     int `db:"runs"`
		Found    int `db:"found"`
		InPool   int `db:"in_pool"`
		NotFound int `db:"not_found"`
	}
	tallies, err := store.Select[tally](tx, `
		SELECT count(*) AS runs, count(*) FILTER (verdict = 'found') AS found, count(*) FILTER (found_in LIKE 'pool%') AS in_pool,
			count(*) FILTER (verdict = 'not found') AS not_found
		FROM results WHERE finding = ?`, finding)
	must(t, err)
	got := tallies[0]
	t.Logf("%s: %+v", finding, got)
	if share := float64(got.Found) / float64(w.runs); got.Runs != w.runs || share < w.least || share > w.most {
		t.Errorf("%s is found in %d of %d runs, want %v to %v of %d", finding, got.Found, got.Runs, w.least, w.most, w.runs)
	}
	if w.kind == "cancelled" && finding == "detection" && got.InPool*5 > got.Found {
		t.Errorf("the pool shows it in %d runs, so this world tests nothing", got.InPool)
	}
	if w.kind == "quiet" && finding != "yes_shift" && got.NotFound*10 < 9*w.runs {
		t.Errorf("%s is ruled out in only %d of %d runs", finding, got.NotFound, w.runs)
	}
}
