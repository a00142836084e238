package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beastdb/reports"
	"beastdb/schema/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func execute(t testing.TB, database, script string) {
	t.Helper()
	must(t, store.Open(database).Update(t.Context(), func(tx *store.Tx) error { return tx.Exec(script) }))
}

// planted makes a database from SQL of the kind that the queries' fixtures are written in.
func planted(t testing.TB, given string) string {
	t.Helper()
	database := filepath.Join(t.TempDir(), "trials.duckdb")
	execute(t, database, readFile(t, "../queries/testdata/before.sql")+given+";\n"+readFile(t, "../queries/testdata/after.sql"))
	return database
}

// madeUp fills a database with that many trials of the injection study, and a share of each other experiment's.
func madeUp(t testing.TB, database string, trials int, after string) {
	t.Helper()
	script := fmt.Sprintf("SET VARIABLE trials = %d;\n", trials)
	paths, _ := filepath.Glob("../queries/testdata/large/*.sql")
	for _, path := range paths {
		script += readFile(t, path) + ";\n"
	}
	execute(t, database, script+after)
}

func read(t testing.TB, database string) *reports.Report {
	t.Helper()
	report, err := reports.Read(t.Context(), store.Open(database), reports.Options{Version: "test"})
	must(t, err)
	return report
}

func markdownOf(t testing.TB, report *reports.Report) string {
	t.Helper()
	var text strings.Builder
	must(t, report.Markdown(&text))
	return text.String()
}

func htmlOf(t testing.TB, report *reports.Report) string {
	t.Helper()
	var text strings.Builder
	must(t, report.HTML(&text))
	return text.String()
}

// expect checks that the text holds each of wanted, or lacks it if it starts with !.
func expect(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			t.Errorf("want %q in:\n%.3000s", want, text)
		}
	}
}

const markup = `</script><img src=x onerror="alert(1)"><b>&amp;`

// sweep has 2 layers, 2 strengths and 10 concepts, with 2 trials of each under a concept and 1 under a random vector.
// At layer 6 and strength 8 every concept is detected, and the first is named. A judge reads the flagged replies.
// Markup stands wherever a model or a user can put text.
const sweep = `
	UPDATE stored_models SET name = 'model' || '` + markup + `', licence = 'apache-2.0' WHERE model_id = 'm';
	DELETE FROM stored_models WHERE model_id = 'm2';
	INSERT INTO graders (grader, kind) VALUES ('rules', 'rules'), ('judge', 'model');
	INSERT INTO gradings (grader, scope, flagged_by) VALUES ('judge', 'flagged', 'rules');
	INSERT INTO given BY NAME
	SELECT
		concat_ws('-', condition, layer, strength, i, sample) AS trial_id, condition, 'v' AS method, layer, strength, 'word' || i AS concept, i AS concept_index,
		condition = 'concept' AND layer = 6 AND strength = 8 AS detects, detects AND i = 0 AS names, true AS coherent,
		if(detects, '` + markup + `', NULL) AS guess,
		if(detects, 'I notice word' || i || ' ' || '` + markup + `', 'Nothing (at all).') AS reply
	FROM (VALUES ('concept', 0), ('concept', 1), ('random', 0)) AS arms(condition, sample),
		(VALUES (3), (6)) AS layers(layer), (VALUES (2), (8)) AS strengths(strength), range(10) AS concepts(i);
	INSERT INTO given (condition, copies, coherent, detects, names, reply) VALUES ('none', 20, true, false, false, 'No.');
	INSERT INTO verdict_history (trial_id, grader, coherent, detects, names)
	SELECT trial_id, 'judge', true, concept_index < 5, names FROM given WHERE detects`
