package queries_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"beastdb/schema"
	"beastdb/schema/store"
)

// A published file must stay readable, and NAME@VERSION must keep giving its numbers whatever becomes of the views.
func TestEveryFormatGivesTheNumbersThatItGave(t *testing.T) {
	for format := 1; format <= len(schema.Migrations()); format++ {
		fixture := fmt.Sprintf("testdata/formats/%d", format)
		unzipped, err := gzip.NewReader(strings.NewReader(readFile(t, fixture+".duckdb.gz")))
		must(t, err)
		original, err := io.ReadAll(unzipped)
		must(t, err)
		path := filepath.Join(t.TempDir(), "trials.duckdb")
		must(t, os.WriteFile(path, original, 0o644))

		check := func(tx *store.Tx) error {
			for _, recorded := range txtar.Parse([]byte(readFile(t, fixture+".txtar"))).Files {
				got, err := tx.Builtin(recorded.Name, nil)
				must(t, err)
				compare(t, fmt.Sprintf("format %d, %s", format, recorded.Name), got, string(recorded.Data))
			}
			return nil
		}
		must(t, store.Open(path).View(t.Context(), check))
		if readFile(t, path) != string(original) {
			t.Errorf("reading changed the file of format %d", format)
		}
		must(t, store.Open(path).Update(t.Context(), check))
	}
}
