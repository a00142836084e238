package queries_test

import (
	"archive/zip"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"beastdb/queries"
	"beastdb/schema/store"
)

var lock = flag.Bool("lock", false, "record the hashes of the current versions")

const locks = "testdata/locks.txt"

func TestNothingThatAQueryReadsChangesWithoutItsVersion(t *testing.T) {
	locked := map[string]string{}
	for line := range strings.Lines(readFile(t, locks)) {
		id, hash, _ := strings.Cut(strings.TrimSpace(line), " ")
		locked[id] = hash
	}
	archived := map[string]bool{}
	for _, q := range queries.Earlier() {
		archived[q.ID()] = true
	}
	for _, q := range queries.All() {
		if archived[q.ID()] {
			t.Errorf("%s, or something that it reads, differs from the release in earlier/: raise its version", q.ID())
		} else if *lock {
			locked[q.ID()] = q.SHA256
		}
	}
	var lines []string
	for _, q := range slices.Concat(queries.Earlier(), queries.All()) {
		if *lock && locked[q.ID()] == "" {
			locked[q.ID()] = q.SHA256
		}
		lines = append(lines, q.ID()+" "+locked[q.ID()]+"\n")
		if locked[q.ID()] != q.SHA256 {
			t.Errorf("%s, or something that it reads, has changed: see \"Adding or changing a query\" in docs/queries.md", q.ID())
		}
	}
	if len(lines) != len(locked) {
		t.Errorf("%s lists %d versions, and the queries and earlier/ hold %d", locks, len(locked), len(lines))
	} else if *lock {
		slices.Sort(lines)
		must(t, os.WriteFile(locks, []byte(strings.Join(lines, "")), 0o644))
	}
}

func TestAHashCoversWhatIsReadInTurn(t *testing.T) {
	for name, wanted := range map[string][]string{
		"findings":           {"framing_invariance", "paired_differences", "verdict_counts", "verdicts", "wilson_low", "probit"},
		"detection_by_layer": {"verdict_rates", "effective_trials", "excluded_runs", "copied_trials"},
	} {
		q, err := queries.Find(name)
		must(t, err)
		texts := q.Text
		q.Reads = slices.SortedFunc(slices.Values(q.Reads), func(a, b queries.Definition) int { return strings.Compare(a.Name, b.Name) })
		for _, d := range q.Reads {
			texts, wanted = texts+d.Text, slices.DeleteFunc(wanted, func(name string) bool { return name == d.Name })
		}
		if hash := fmt.Sprintf("%x", sha256.Sum256([]byte(texts))); len(wanted) > 0 || hash != q.SHA256 {
			t.Errorf("%s does not read %v, or its hash %s is not %s", name, wanted, q.SHA256, hash)
		}
	}
	if reads := queries.Own("mine.sql", `select * FROM "Verdicts"`).Reads; len(reads) == 0 || reads[len(reads)-1].Name != "verdicts" {
		t.Errorf("a user's file reads %v", reads)
	}
}

// Each is held to the first case of the fixture that it was released with, less the checks, which read today's views.
func TestEveryEarlierVersionGivesItsNumbers(t *testing.T) {
	for _, current := range queries.All() {
		for version := 1; version < current.Version; version++ {
			q, err := queries.Find(fmt.Sprintf("%s@%d", current.Name, version))
			must(t, err)
			t.Run(q.ID(), func(t *testing.T) {
				t.Parallel()
				fixtures, err := zip.OpenReader("testdata/earlier/" + q.Release + ".zip")
				must(t, err)
				defer fixtures.Close()
				text, err := fs.ReadFile(fixtures, q.Name+".txtar")
				must(t, err)
				steps := slices.DeleteFunc(cases(text)[0], func(step txtar.File) bool { return step.Name == "check" })
				if !slices.ContainsFunc(steps, func(step txtar.File) bool { return strings.HasPrefix(step.Name, "want") }) {
					t.Fatal("its first case wants no rows")
				}
				must(t, store.Blank(t.Context(), func(tx *store.Tx) error { return play(t, tx, q.ID(), steps) }))
			})
		}
	}
}

func TestHeadersListTheParameters(t *testing.T) {
	reads := regexp.MustCompile(`coalesce\(getvariable\('(\w+)'\)(?:::\w+)?, '?([^')]*)'?\)`)
	for _, q := range queries.All() {
		var used, declared []string
		for _, m := range reads.FindAllStringSubmatch(q.Text, -1) {
			used = append(used, m[1]+" = "+m[2])
		}
		if len(used) != strings.Count(q.Text, "getvariable(") {
			t.Errorf("%s: read each parameter as coalesce(getvariable('name')::TYPE, default)", q.Name)
		}
		for _, p := range q.Parameters {
			declared = append(declared, p.Name+" = "+p.Default)
		}
		slices.Sort(used)
		slices.Sort(declared)
		if !slices.Equal(slices.Compact(used), declared) {
			t.Errorf("%s reads %q, but its header declares %q", q.Name, used, declared)
		}
	}
}
