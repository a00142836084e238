package paper

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"beastdb/queries"
	"beastdb/schema/store"
)

const fixtures = "../../../queries/testdata/"

// companions are the other queries that a query's exhibit is drawn from.
var companions = map[string][]string{
	"framing_dprime": {"framing_invariance"}, "framing_invariance": {"framing_dprime"},
	"detection_by_layer": {"naming_by_layer"}, "naming_by_layer": {"detection_by_layer"},
}

// Each query is laid out from the first case of its own fixture. Row.Value panics on a column that a query has lost.
func TestEveryQueryHasItsPlace(t *testing.T) {
	check := func(name string, work func(*testing.T, *store.Tx) error) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := store.Blank(t.Context(), func(tx *store.Tx) error { return work(t, tx) }); err != nil {
				t.Fatal(err)
			}
		})
	}
	check("empty", func(t *testing.T, tx *store.Tx) error {
		p, err := Compose(tx, nil, "", "")
		if p.Sections != nil || p.Findings != nil {
			t.Errorf("an empty database gave %v", p)
		}
		return err
	})
	for _, q := range queries.All() {
		check(q.Name, func(t *testing.T, tx *store.Tx) error {
			p, err := composeFixture(tx, q.Name)
			checkExhibits(t, p, q.Name)
			return err
		})
	}
}

func composeFixture(tx *store.Tx, query string) (Paper, error) {
	archive, err := txtar.ParseFile(fixtures + query + ".txtar")
	if err != nil {
		return Paper{}, err
	}
	before, _ := os.ReadFile(fixtures + "before.sql") // without them, the SQL fails
	after, _ := os.ReadFile(fixtures + "after.sql")
	script := string(before)
	for _, step := range archive.Files {
		if strings.HasPrefix(step.Name, "want") && strings.Count(string(step.Data), "\n") > 1 { // the first that wants any rows
			break
		} else if step.Name == "then" || strings.HasPrefix(step.Name, "given") {
			script += fmt.Sprintf("%s;\n%s", step.Data, after)
		}
	}
	if err := tx.Exec(script); err != nil {
		return Paper{}, err
	}
	results := map[string]store.Result{}
	for _, name := range append([]string{query}, companions[query]...) {
		if results[name], err = tx.Builtin(name, nil); err != nil {
			return Paper{}, err
		}
	}
	return Compose(tx, results, "", "")
}

func checkExhibits(t *testing.T, p Paper, query string) {
	shown, text := false, fmt.Sprint(p.Findings)
	ids := []string{"findings", "replies", "roles", "tip", "list", "found", "more", "filters", "sampled"}
	for _, section := range p.Sections {
		ids = append(ids, section.ID)
		for _, e := range section.Exhibits {
			if slices.Contains(ids, e.ID) {
				t.Errorf("two elements are called %s", e.ID)
			}
			ids, text = append(ids, e.ID), text+fmt.Sprint(e.Title, e.Table)
			shown = shown || slices.ContainsFunc(e.Sources, func(s Source) bool { return s.Name == query })
			for i := 0; e.Figure != nil && i < len(e.Figure.Strips); i++ {
				for _, panel := range e.Figure.Strips[i].Panels {
					text += panel.Draw().Inline()
				}
			}
		}
	}
	if !shown || strings.Contains(text, "NaN") || strings.Contains(text, "%!") {
		t.Errorf("%s is shown: %v, in %.2000s", query, shown, text)
	}
}
