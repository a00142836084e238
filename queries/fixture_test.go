package queries_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"beastdb/queries"
	"beastdb/schema/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// TestFixtures plays testdata/NAME.txtar for each query, and any other .txtar there. Its sections, in order:
//
//	-- given TITLE --      SQL that fills a new database; before.sql says what it starts with
//	-- then --             SQL that adds to it
//	-- want [KEY=VALUE] -- the query's rows as CSV: any of its columns, NULL empty, numbers right to the digits given
//	-- check --            SQL whose every value must be true
func TestFixtures(t *testing.T) {
	for _, q := range queries.All() {
		if text, _ := os.ReadFile("testdata/" + q.Name + ".txtar"); !strings.Contains(string(text), "\n-- want") {
			t.Errorf("%s needs testdata/%[1]s.txtar, with the rows to expect", q.Name)
		}
	}
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		for n, steps := range cases([]byte(readFile(t, path))) {
			t.Run(name+"/"+steps[0].Name, func(t *testing.T) {
				t.Parallel()
				work := func(tx *store.Tx) error { return play(t, tx, name, steps) }
				if *export == "" {
					must(t, store.Blank(t.Context(), work))
				} else {
					steps = slices.DeleteFunc(steps, func(step txtar.File) bool { return step.Name == "check" || strings.HasPrefix(step.Name, "want") })
					exportCase(t, fmt.Sprintf("%s-%d", name, n), work, func(q queries.Query) bool { return q.Name == name })
				}
			})
		}
	}
}

// cases cuts a fixture before each given.
func cases(fixture []byte) (all [][]txtar.File) {
	for _, section := range txtar.Parse(fixture).Files {
		if strings.HasPrefix(section.Name, "given") {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], section)
	}
	return all
}

func play(t *testing.T, tx *store.Tx, query string, steps []txtar.File) error {
	must(t, tx.Exec(readFile(t, "testdata/before.sql")))
	for i, step := range steps {
		where, words := fmt.Sprintf("section %d (%s)", i+1, step.Name), strings.Fields(step.Name)
		switch words[0] {
		case "given", "then":
			must(t, tx.Exec(string(step.Data)+";\n"+readFile(t, "testdata/after.sql")))
		case "want":
			parameters := map[string]string{}
			for _, pair := range words[1:] {
				key, value, _ := strings.Cut(pair, "=")
				parameters[key] = value
			}
			got, err := tx.Builtin(query, parameters)
			must(t, err)
			compare(t, where, got, string(step.Data))
		case "check":
			got, err := tx.Query(string(step.Data), nil)
			must(t, err)
			untrue := func(row []any) bool { return slices.ContainsFunc(row, func(v any) bool { return v != true }) }
			if len(got.Rows) == 0 || slices.ContainsFunc(got.Rows, untrue) {
				t.Errorf("%s: got %v for\n%s", where, got.Rows, step.Data)
			}
		default:
			return fmt.Errorf("%s is of no known kind", where)
		}
	}
	return nil
}

func compare(t *testing.T, where string, got store.Result, expected string) {
	reader := csv.NewReader(strings.NewReader(expected))
	reader.TrimLeadingSpace, reader.Comment = true, '#'
	records, err := reader.ReadAll()
	must(t, err)
	header, want := records[0], records[1:]
	if len(got.Rows) != len(want) {
		t.Fatalf("%s: got %d rows, want %d:\n%v\n%v", where, len(got.Rows), len(want), got.Columns, got.Rows)
	}
	for c, name := range header {
		column := got.Index(strings.TrimSpace(name))
		if column < 0 {
			t.Fatalf("%s: there is no column %s", where, name)
		}
		for r, row := range got.Rows {
			if text := strings.TrimSpace(want[r][c]); !matches(row[column], text) {
				t.Errorf("%s: row %d: %s is %v, want %q", where, r+1, name, row[column], text)
			}
		}
	}
}

func matches(got any, want string) bool {
	if got == nil {
		return want == ""
	}
	text := fmt.Sprint(got)
	if _, isText := got.(string); isText || text == want {
		return text == want
	}
	a, errA := strconv.ParseFloat(text, 64)
	b, errB := strconv.ParseFloat(want, 64)
	tolerance := 1e-9
	if _, digits, _ := strings.Cut(want, "."); len(digits) >= 3 { // 0.5 and 0.25 are exact
		tolerance = max(tolerance, 0.501*math.Pow(10, -float64(len(digits))))
	}
	return errA == nil && errB == nil && math.Abs(a-b) <= tolerance
}

func TestEmptyDatabaseGivesNoRows(t *testing.T) {
	must(t, store.Blank(t.Context(), func(tx *store.Tx) error {
		for _, q := range queries.All() {
			if got, err := tx.Builtin(q.ID(), nil); err != nil || len(got.Rows) > 0 {
				t.Errorf("%s: got %v, %v", q.ID(), got.Rows, err)
			}
		}
		return nil
	}))
}

func TestExamplesInTheDocsRun(t *testing.T) {
	examples := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/own-questions.md"), -1)
	if len(examples) == 0 {
		t.Fatal("found no examples")
	}
	must(t, store.Blank(t.Context(), func(tx *store.Tx) error {
		must(t, tx.Exec("SET VARIABLE trials = 25000;\n"+readFile(t, "testdata/large/0_injection.sql")))
		for _, example := range examples {
			if got, err := tx.Query(example[1], nil); err != nil || len(got.Rows) == 0 {
				t.Errorf("got no rows (%v) from\n%s", err, example[1])
			}
		}
		return nil
	}))
}
