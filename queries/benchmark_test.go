package queries_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"beastdb/queries"
	"beastdb/schema/store"
)

var largeFolder = flag.String("large", "", "keep the benchmark's databases in this folder, and use those that are there")

// bareJoin is the yardstick: the least that any count of verdicts by layer must do.
var bareJoin = queries.Query{
	Name: "bare_join",
	Text: "SELECT model_id, grader, layer, avg(detects::INTEGER) FROM trials JOIN verdict_history USING (trial_id) GROUP BY ALL",
}

// BenchmarkQuery times what `beastdb query` does: open the file, run the query, read the rows, close.
func BenchmarkQuery(b *testing.B) {
	folder := *largeFolder
	if folder == "" {
		folder = b.TempDir()
	}
	for _, trials := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			path := filepath.Join(folder, fmt.Sprint(trials, ".duckdb"))
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				must(b, store.Open(path).Update(b.Context(), func(tx *store.Tx) error {
					return fill(b, tx, trials)
				}))
			}
			must(b, store.Open(path).Update(b.Context(), func(*store.Tx) error { return nil }))
			for _, q := range append([]queries.Query{bareJoin}, queries.All()...) {
				b.Run(q.Name, func(b *testing.B) {
					for b.Loop() {
						must(b, store.Open(path).View(b.Context(), func(tx *store.Tx) error {
							_, err := tx.Query(q.Text, nil)
							return err
						}))
					}
				})
			}
		})
	}
}

// fill makes up at least that many trials: 78% in the injection study, and the rest in the other experiments.
func fill(t testing.TB, tx *store.Tx, trials int) error {
	script := fmt.Sprintf("SET VARIABLE trials = %d;\n", trials*78/100)
	paths, _ := filepath.Glob("testdata/large/*.sql")
	for _, path := range paths {
		script += readFile(t, path) + ";\n"
	}
	return tx.Exec(script)
}
