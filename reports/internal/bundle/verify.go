package bundle

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"beastdb/queries"
	"beastdb/schema/store"
)

// Verification says what was checked, and what is wrong.
type Verification struct{ Checked, Faults []string }

type verifier struct {
	Verification
	tx     *store.Tx
	folder string
}

// Verify checks the sums, and then recomputes everything from the bundle's tables. It runs none of the bundle's SQL:
// the views and queries are this program's own, so a bundle cannot vouch for itself.
func Verify(ctx context.Context, folder, version string) (Verification, error) {
	listed, err := readSums(folder)
	if err != nil {
		return Verification{}, err
	}
	var v verifier
	if v.folder, err = filepath.Abs(folder); err != nil {
		return Verification{}, err
	}
	// Repositories and file managers add hidden files of their own.
	v.Faults, err = checkSums(folder, listed, func(name string) bool { return strings.HasPrefix(name, ".") })
	if err != nil || v.Faults != nil {
		return v.Verification, err
	}
	v.Checked = []string{fmt.Sprintf("%d files match their checksums", len(listed))}
	var m Manifest
	text, err := os.ReadFile(filepath.Join(folder, manifestFile))
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil {
		return v.Verification, fmt.Errorf("read %s: %w", manifestFile, err)
	}
	// This refuses, by name, a file that is no database or is from a later beastdb.
	ours, err := store.Open(filepath.Join(folder, databaseFile)).HasOurDefinitions(ctx)
	if err != nil {
		return v.Verification, err
	}
	err = store.Blank(ctx, func(tx *store.Tx) error {
		v.tx = tx
		if err := v.loadTables(); err != nil {
			return err
		}
		if err := v.recompute(slices.Sorted(maps.Keys(listed))); err != nil || v.Faults != nil {
			return err
		}
		if m.Version != version {
			v.Checked = append(v.Checked, fmt.Sprintf("the report was laid out by beastdb %s, not this one, so only its checksum was checked", m.Version))
			return nil
		}
		return v.layOutAgain(m)
	})
	if ours {
		v.Checked = append(v.Checked, "the views and macros in "+databaseFile+" are beastdb's own")
	} else {
		v.fault("the views and macros in %s are not those of this beastdb or of an earlier release, so other clients may get other numbers from it", databaseFile)
	}
	return v.Verification, err
}

func (v *verifier) fault(format string, args ...any) {
	v.Faults = append(v.Faults, fmt.Sprintf(format, args...))
}

func (v *verifier) loadTables() error {
	if err := v.tx.Exec("ATTACH " + store.Literal(filepath.Join(v.folder, databaseFile)) + " AS published (READ_ONLY)"); err != nil {
		return err
	}
	tables, err := store.Select[string](v.tx, `
		SELECT table_name FROM duckdb_tables() WHERE database_name = 'published' AND schema_name = 'main'
		INTERSECT SELECT table_name FROM duckdb_tables() WHERE database_name = 'memory' ORDER BY 1`)
	if err != nil {
		return err
	}
	compared := 0
	for _, table := range tables {
		// An earlier format lacks columns, which the empty table supplies.
		err := v.tx.Exec(fmt.Sprintf(`CREATE TABLE empty_%s AS FROM %[1]s LIMIT 0; DROP TABLE %[1]s;
			CREATE VIEW %[1]s AS FROM empty_%[1]s UNION ALL BY NAME FROM published.%[1]s`, table))
		if err != nil {
			return err
		}
		if !slices.Contains(factTables(), table) {
			continue
		}
		same, err := store.Select[bool](v.tx, fmt.Sprintf(
			"SELECT (SELECT (count(*), sum(hash(t))) FROM published.%s AS t) IS NOT DISTINCT FROM (SELECT (count(*), sum(hash(t))) FROM %s AS t)",
			table, parquet(v.folder, tableFile(table))))
		if err != nil {
			return fmt.Errorf("read %s: %w", tableFile(table), err)
		}
		compared++
		if !same[0] {
			v.fault("%s does not hold the same rows as %s", tableFile(table), databaseFile)
		}
	}
	if v.Faults == nil {
		v.Checked = append(v.Checked, fmt.Sprintf("%d Parquet tables hold the same rows as the database", compared))
	}
	return nil
}

// recompute runs each query that the bundle or its database names.
func (v *verifier) recompute(files []string) error {
	names, err := store.Select[string](v.tx, "SELECT name FROM beastdb_definitions WHERE kind = 'query'")
	if err != nil {
		return err
	}
	for _, file := range files {
		if folder, name := filepath.Split(file); folder == "results/" || folder == "queries/" {
			names = append(names, strings.TrimSuffix(name, filepath.Ext(name)))
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	known, earlierFaults := slices.Concat(queries.All(), queries.Earlier()), len(v.Faults)
	var wanted []queries.Query
	for _, name := range names {
		if !slices.Contains(files, queryFile(name)) || !slices.Contains(files, resultFile(name)) {
			v.fault("%s or %s is missing", queryFile(name), resultFile(name))
			continue
		}
		text, err := os.ReadFile(filepath.Join(v.folder, queryFile(name)))
		if err != nil {
			return err
		}
		at := slices.IndexFunc(known, func(q queries.Query) bool { return q.Name == name && q.Text == string(text) })
		if at < 0 {
			v.fault("%s is no query that this beastdb knows: it was edited, or comes from a later beastdb", queryFile(name))
			continue
		}
		wanted = append(wanted, known[at])
	}
	recomputed, err := v.tx.Builtins(wanted)
	if err != nil {
		return err
	}
	for _, q := range wanted {
		published, err := readResult(v.tx, v.folder, q.Name)
		if err != nil {
			return err
		}
		if difference := compare(published, recomputed[q.Name]); difference != "" && compare(sorted(published), sorted(recomputed[q.Name])) != "" {
			v.fault("%s %s", resultFile(q.Name), difference)
		}
	}
	if len(v.Faults) == earlierFaults {
		v.Checked = append(v.Checked, fmt.Sprintf("%d results were recomputed from the trials, and agree", len(names)))
	}
	return nil
}

// compare describes the first difference, or gives "".
func compare(published, recomputed store.Result) string {
	if !slices.EqualFunc(published.Columns, recomputed.Columns, func(a, b store.Column) bool { return a.Name == b.Name }) {
		return "has other columns than its query gives"
	}
	if len(published.Rows) != len(recomputed.Rows) {
		return fmt.Sprintf("has %d rows, but the trials give %d", len(published.Rows), len(recomputed.Rows))
	}
	for i, row := range published.Rows {
		for j, value := range row {
			if !agree(value, recomputed.Rows[i][j]) {
				return fmt.Sprintf("has %s = %.60s in row %d, but the trials give %.60s", published.Columns[j].Name, fmt.Sprint(value), i+1, fmt.Sprint(recomputed.Rows[i][j]))
			}
		}
	}
	return ""
}

// sorted settles the order of rows that a query's own order leaves tied.
func sorted(result store.Result) store.Result {
	key := func(row []any) string { return fmt.Sprintf("%.6v\x00%[1]v", row) }
	result.Rows = slices.SortedFunc(slices.Values(result.Rows), func(a, b []any) int { return strings.Compare(key(a), key(b)) })
	return result
}

// agree allows for threads adding up in another order.
func agree(a, b any) bool {
	const tolerance = 1e-7
	x, isFloat := a.(float64)
	if y, both := b.(float64); isFloat && both {
		return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= tolerance*max(1, math.Abs(y)) && !math.IsInf(y, 0)
	}
	return reflect.DeepEqual(a, b)
}

// geometry is the shapes' coordinates, whose last digit may round otherwise on another processor.
var geometry = regexp.MustCompile(`="M?[-\d., ]+Z?"`)

func (v *verifier) layOutAgain(m Manifest) error {
	files := map[string][]byte{}
	if _, err := render(v.tx, v.folder, m, files); err != nil {
		return err
	}
	for _, name := range []string{htmlFile, markdownFile} {
		published, err := os.ReadFile(filepath.Join(v.folder, name))
		if err != nil {
			return err
		}
		if !bytes.Equal(geometry.ReplaceAll(published, nil), geometry.ReplaceAll(files[name], nil)) {
			v.fault("%s is not the report that the results give", name)
		}
	}
	if v.Faults == nil {
		v.Checked = append(v.Checked, "the report was laid out again, and says the same")
	}
	return nil
}
