package queries_test

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"beastdb/queries"
	"beastdb/schema/store"
)

var export = flag.String("export", "", "write databases and our answers on them to this folder, for stock/check.py")

// emptyDatabase is made once, since storing the views takes longer than a case does.
var emptyDatabase = sync.OnceValues(func() ([]byte, error) {
	path := filepath.Join(*export, "empty")
	if err := store.Open(path).Update(context.Background(), func(*store.Tx) error { return nil }); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// exportCase writes NAME.duckdb, and NAME/QUERY.parquet for each wanted query.
func exportCase(t *testing.T, name string, fill func(*store.Tx) error, wanted func(queries.Query) bool) {
	folder := filepath.Join(*export, name)
	must(t, os.MkdirAll(folder, 0o755))
	empty, err := emptyDatabase()
	must(t, err)
	must(t, os.WriteFile(folder+".duckdb", empty, 0o644))
	must(t, store.Open(folder+".duckdb").Update(t.Context(), func(tx *store.Tx) error {
		must(t, fill(tx))
		for _, q := range queries.All() {
			if wanted(q) {
				answer, err := tx.Parquet(q.Text, nil)
				must(t, err)
				must(t, os.WriteFile(filepath.Join(folder, q.Name+".parquet"), answer, 0o644))
			}
		}
		return nil
	}))
}

func TestExportEveryExperiment(t *testing.T) {
	if *export == "" {
		t.Skip("runs under `make test-stock-clients`")
	}
	exportCase(t, "everything", func(tx *store.Tx) error { return fill(t, tx, 32_100) }, func(queries.Query) bool { return true })
}
