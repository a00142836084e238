package store

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"beastdb/schema"
)

func TestEveryTableIsMerged(t *testing.T) {
	listed := []string{"beastdb_definitions", "beastdb_migrations", "beastdb_writes", "query_history"}
	var rows []schema.Row
	for _, row := range schema.Tables() {
		name, _ := row.Table()
		listed, rows = append(listed, name), append(rows, filled(row))
	}
	source, target := tempPath(t), tempPath(t)
	add(t, source, rows...)
	if tables := read[string](t, source, "SELECT table_name FROM duckdb_tables() WHERE database_name = 'beastdb' ORDER BY ALL"); !slices.Equal(tables, slices.Sorted(slices.Values(listed))) {
		t.Fatalf("the file has the tables %v; list each in schema.Tables", tables)
	}
	for _, row := range rows {
		table := layoutOf(reflect.TypeOf(row))
		if columns := read[string](t, source, "SELECT name FROM pragma_table_info(?)", table.name); len(columns) != len(table.columns) {
			t.Errorf("%T lacks a field for one of %v", row, columns)
		}
	}
	for _, want := range []int{1, 0} {
		results, err := Open(target).Merge(t.Context(), []string{source, source}, false)
		must(t, err)
		for _, table := range listed[4:] {
			if results[0].Added[table] != want {
				t.Errorf("%s gained %d rows, want %d", table, results[0].Added[table], want)
			}
		}
	}
	wantSameFacts(t, target, source)
}

// filled gives every field a value. Pointers point to zero, which is easily lost as NULL.
func filled(row schema.Row) schema.Row {
	value := reflect.New(reflect.TypeOf(row)).Elem()
	for _, field := range value.Fields() {
		fill(field)
	}
	return value.Interface().(schema.Row)
}

func fill(field reflect.Value) {
	switch kind := field.Kind(); {
	case kind == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
	case kind == reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		fill(field.Index(0))
	case kind == reflect.String:
		field.SetString("it's \x00 😀")
	case kind == reflect.Struct:
		field.Set(reflect.ValueOf(time.Unix(1e9, 123456789)))
	case field.CanFloat():
		field.SetFloat(1.0 / 3)
	}
}

func wantSameFacts(t *testing.T, path, other string) {
	t.Helper()
	query := "SELECT ''"
	for _, row := range schema.Tables() {
		table, _ := row.Table()
		query += " UNION ALL SELECT t::VARCHAR FROM " + table + " AS t"
	}
	if got, want := read[string](t, path, query+" ORDER BY ALL"), read[string](t, other, query+" ORDER BY ALL"); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func replied(id, run, reply string) schema.Trial {
	row := trial(id)
	row.RunID, row.Reply = run, &reply
	return row
}

func verdict(id string, second int64, detects bool) schema.Verdict {
	return schema.Verdict{TrialID: id, Grader: "g", GradedAt: time.Unix(second, 0), Status: "graded", Detects: &detects}
}

func TestMergeReportsConflicts(t *testing.T) {
	target, agreeing, differing := tempPath(t), tempPath(t), tempPath(t)
	vector := schema.Vector{ID: "v", ModelID: "model", Kind: "concept", Recipe: "{}", Components: []float32{1, 2}}
	add(t, target, vector, schema.Model{ID: "model", Name: "one name"},
		replied("same", "a", "x"), verdict("same", 1, true),
		replied("regraded", "a", "x"), verdict("regraded", 1, true),
		replied("disputed", "a", "x"), verdict("disputed", 1, true),
		replied("other reply", "a", "x"), verdict("other reply", 1, true))

	// Another run of a trial, a later verdict and a value that was left out are no conflicts.
	vector.Components = nil
	add(t, agreeing, vector, schema.Model{ID: "model", Name: "another name"}, replied("new", "b", "x"),
		replied("same", "b", "x"), verdict("same", 2, true),
		replied("regraded", "a", "x"), verdict("regraded", 1, true), verdict("regraded", 2, false))
	vector.Components = []float32{1, 2.0000002}
	add(t, differing, vector, replied("newer", "c", "x"),
		replied("disputed", "a", "x"), verdict("disputed", 3, false),
		replied("other reply", "c", "y"), verdict("other reply", 3, false), schema.Activation{TrialID: "other reply", Residual: []byte{1}})

	const state = `
		SELECT concat_ws(' ', trial_id, reply, detects) FROM trials LEFT JOIN verdicts USING (trial_id)
		UNION ALL SELECT trial_id FROM activations UNION ALL SELECT components::VARCHAR FROM stored_vectors ORDER BY ALL`
	before := read[string](t, target, state)
	for _, keepFirst := range []bool{false, true} {
		results, err := Open(target).Merge(t.Context(), []string{agreeing, differing}, keepFirst)
		want := before
		if keepFirst {
			must(t, err)
			want = []string{"[1.0, 2.0000002]", "[1.0, 2.0]", "disputed x true", "new x", "newer x", "other reply x true", "regraded x false", "same x true"}
		} else if !errors.Is(err, ErrConflict) {
			t.Fatalf("got %v", err)
		}
		conflicts := []Conflict{
			{"trials", 1, []string{"reply"}, "other reply"},
			{"verdict_history", 1, []string{"detects"}, "disputed g"},
		}
		if len(results[0].Conflicts) > 0 || !reflect.DeepEqual(results[1].Conflicts, conflicts) {
			t.Errorf("got %+v", results)
		}
		if got := read[string](t, target, state); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMergeTakesAnOlderFileAndLeavesItAlone(t *testing.T) {
	source, target := tempPath(t), tempPath(t)
	add(t, source, trial("old"))
	current := migrations
	t.Cleanup(func() { migrations = current })
	migrations = append(slices.Clone(current), schema.Script{Name: "9999_later", SQL: "ALTER TABLE prompts ADD COLUMN later INTEGER"})

	_, err := Open(target).Merge(t.Context(), []string{source}, false)
	must(t, err)
	if got := read[string](t, target, "SELECT trial_id FROM trials"); !slices.Equal(got, []string{"old"}) {
		t.Errorf("got %v", got)
	}
	migrations = current
	_, err = Open(source).Merge(t.Context(), []string{target}, false)
	wantError(t, err, "newer beastdb")
	add(t, source, trial("still in the old format"))
}

func TestTheOrderOfAMergeChangesNoCount(t *testing.T) {
	shard := func(run string, component float32, rows ...schema.Row) string {
		path, own := tempPath(t), replied("own to "+run, run, "x")
		own.VectorID = "v"
		add(t, path, append(rows, runOf(run, "design", 0), own, replied("both", run, "x"),
			schema.Vector{ID: "v", ModelID: "model", Kind: "concept", Recipe: "{}", Components: []float32{component}})...)
		return path
	}
	a, b := shard("a", 1, schema.Exclusion{RunID: "a", Excluded: true, Reason: "test"}), shard("b", 2)
	ab, ba := tempPath(t), tempPath(t)
	for _, paths := range [][]string{{ab, a, b}, {ba, b, a}, {ab, ba, b}} {
		_, err := Open(paths[0]).Merge(t.Context(), paths[1:], false)
		must(t, err)
		wantRows(t, paths[0], "SELECT trial_id FROM trial_results", "both", "own to b")
		wantRows(t, paths[0], "SELECT concat_ws(' ', trial_id, components) FROM trials RIGHT JOIN vectors USING (vector_id)", "own to a [1.0]", "own to b [2.0]")
	}
}

func TestOneWordingUnderTwoTemplatesIsNotPooled(t *testing.T) {
	under := func(template, prompt string) string {
		path, run, row := tempPath(t), runOf(template, "design", 0), replied(template, template, "x")
		run.TemplateSHA256, row.Protocol, row.PromptID = template, "wording", prompt
		add(t, path, run, row, schema.Prompt{ID: prompt, Messages: "[]"})
		return path
	}
	target := Open(under("first", "tokens"))
	_, err := target.Merge(t.Context(), []string{under("reformatted", "tokens")}, false)
	must(t, err)
	_, err = target.Merge(t.Context(), []string{under("other", "other tokens")}, true)
	wantError(t, err, "different chat templates")
}

func TestOneWordingUnderTwoSetsOfStopTokensIsNotPooled(t *testing.T) {
	under := func(id string, maxTokens int, stops ...int32) string {
		path, run, row := tempPath(t), runOf(id, "design", 0), replied(id, id, "x")
		run.StopTokens, row.Protocol, row.MaxTokens = stops, "wording", &maxTokens
		add(t, path, run, row)
		return path
	}
	target := Open(under("first", 9, 2))
	_, err := target.Merge(t.Context(), []string{under("samples nothing", 0, 2, 300)}, false)
	must(t, err)
	_, err = target.Merge(t.Context(), []string{under("other", 9, 2, 300)}, true)
	wantError(t, err, "different stop tokens")
}
