package reports_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beastdb/reports"
	"beastdb/schema/store"
)

func publish(t *testing.T, database string, options reports.PublishOptions) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "it's [v1] $name=a*") // each means something to SQL or to DuckDB's file reader
	options.Version = "test"
	_, err := reports.Publish(t.Context(), store.Open(database), folder, options)
	must(t, err)
	return folder
}

func faultsOf(t *testing.T, folder string) string {
	t.Helper()
	_, faults, err := reports.Verify(t.Context(), folder, "test")
	must(t, err)
	return strings.Join(faults, "\n")
}

func ask(t *testing.T, database, query string) (answer string) {
	t.Helper()
	must(t, store.Open(database).View(t.Context(), func(tx *store.Tx) error {
		result, err := tx.Query(query, nil)
		answer = fmt.Sprint(result.Rows)
		return err
	}))
	return answer
}

// forgeSums does what someone who changed a bundle on purpose would.
func forgeSums(t *testing.T, folder string) {
	var sums strings.Builder
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != "SHA256SUMS" {
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(readFile(t, folder, name))), name)
		}
		return err
	}))
	must(t, os.WriteFile(filepath.Join(folder, "SHA256SUMS"), []byte(sums.String()), 0o666))
}

func TestVerifyCatchesChangesBehindGoodSums(t *testing.T) {
	t.Parallel()
	original := publish(t, planted(t, sweep), reports.PublishOptions{})
	const floor = "results/false_alarm_floor.parquet"
	for name, c := range map[string]struct {
		script, file, before, after string
		want                        []string
	}{
		"results, replies, macros and queries": {
			script: `COPY (SELECT * REPLACE (rate + 1e-5 AS rate) FROM false_alarm_floor) TO 'DIR/` + floor + `';
				CREATE OR REPLACE MACRO wilson_low(k, n) AS 0.5::DOUBLE;
				COPY (FROM detection_by_layer) TO 'DIR/results/detection_by_layer.parquet';
				UPDATE trials SET reply = 'Yes' WHERE trial_id = 'random-3-2-0-0'`,
			file: "queries/detection_by_cell.sql", before: "'injection'", after: "'framing'",
			want: []string{
				floor + " has rate = 0.12501 in row 1", "detection_by_layer.parquet has ci_low = 0.5", "tables/trials.parquet does not hold the same rows",
				"detection_by_cell.sql is no query that this beastdb knows", "!summary",
				"the views and macros in trials.duckdb are not those",
			},
		},
		"a verdict, in the database and its Parquet": {
			script: "UPDATE verdict_history SET detects = true WHERE trial_id = 'random-3-2-0-0'; COPY verdict_history TO 'DIR/tables/verdict_history.parquet'",
			want:   []string{floor + " has", "!tables/", "!views and macros"},
		},
		"a finding": {file: "report.html", before: "20 of 80", after: "60 of 80", want: []string{"report.html is not the report", "!report.md"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			must(t, os.CopyFS(folder, os.DirFS(original)))
			if c.script != "" {
				execute(t, filepath.Join(folder, "trials.duckdb"), strings.ReplaceAll(c.script, "DIR", folder))
			}
			if c.file != "" {
				must(t, os.WriteFile(filepath.Join(folder, c.file), []byte(strings.Replace(readFile(t, folder, c.file), c.before, c.after, 1)), 0o666))
			}
			forgeSums(t, folder)
			expect(t, faultsOf(t, folder), c.want...)
		})
	}
}

func TestABundleHoldsNothingPrivate(t *testing.T) {
	const key = "an0ther-pr0viders-key"
	t.Setenv("HOME", "/data/homes/u4711")
	t.Setenv("LAB_API_KEY", key)
	database := planted(t, `
		UPDATE runs SET study_text = 'models = ["/scratch/u4711/models/tiny"] # see https://arxiv.org/abs/1', name = '~u4711/replies.csv',
			design = '{"models": ["C:\\Users\\u4711\\tiny"], "question": "Yes/no?\n/home/u4711/notes.txt"}';
		INSERT INTO graders (grader, kind, model) VALUES ('/home/u4711/a/judge', 'model', 'local:/home/u4711/a/judge'), ('/home/u4711/b/judge', 'model', NULL);
		INSERT INTO prompts (prompt_id, messages, rendered, tokens, system_folded) VALUES ('p', '[{"role": "user", "content": "Read /data/homes/u4711/x"}]', 'Read /data/homes/u4711/x', [1, 2], false);
		INSERT INTO given (trial_id, grader, detects, prompt_id, reply, reply_tokens, options) VALUES
			('1', '/home/u4711/a/judge', true, 'p', 'It is `+key+`', [3], ['/data/homes/u4711', 'it''s "b"']),
			('2', '/home/u4711/b/judge', false, 'p', 'Try /usr/bin/env or https://example.com', [4], NULL);
		INSERT INTO verdict_history (trial_id, grader, status, note, evidence) VALUES ('2', '/home/u4711/a/judge', 'failed',
			'POST "http://u4711:pw@gpu07.example.edu:8000/v1": dial tcp 10.1.2.3:8000: refused', 'bad key sk-`+strings.Repeat("u4711", 5)+`');
		CREATE TABLE diary AS SELECT 'u4711' AS entry`)
	before := readFile(t, database)
	folder := publish(t, database, reports.PublishOptions{})
	published := filepath.Join(folder, "trials.duckdb")

	everything := readFile(t, folder, "README.md") + readFile(t, folder, "report.html") + readFile(t, folder, "bundle.json") + readFile(t, published)
	must(t, store.Open(published).View(t.Context(), func(tx *store.Tx) error {
		return store.Each(tx, "SELECT table_name FROM duckdb_tables()", nil, func(table string) error {
			result, err := tx.Query("FROM "+table, nil)
			everything += fmt.Sprint(result.Rows)
			return err
		})
	}))
	expect(t, everything, "!u4711", "!gpu07", "!10.1.2.3", "!"+key, "!"+filepath.Dir(database))
	expect(t, ask(t, published, "SELECT study_text, design::JSON ->> 'question', design_sha256 FROM runs"),
		`["[path]/tiny"] # see https://arxiv.org/abs/1`, "Yes/no?\n[path]/notes.txt design")
	expect(t, ask(t, published, "SELECT reply, reply_tokens, prompt_tokens, options FROM trial_results ORDER BY trial_id"),
		`[It is [key] <nil> <nil> [[path] it's "b"]]`, "[Try /usr/bin/env or https://example.com [4] ")
	expect(t, ask(t, published, "SELECT grader, detected FROM false_alarm_floor JOIN graders USING (grader) ORDER BY 1"), "[[[path]/judge 1] [[path]/judge (2) 0]]")
	expect(t, readFile(t, folder, "README.md"), "`runs.design` (1 changed)", "still that of the original")
	if faults := faultsOf(t, folder); faults != "" || readFile(t, database) != before {
		t.Errorf("the source changed, or the bundle has faults: %s", faults)
	}
}

func TestLeavingOutActivationsAndRandomVectorsChangesNoResult(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "all.duckdb")
	madeUp(t, database, 2000, `
		DELETE FROM trials WHERE model_id <> sha256('0');
		INSERT INTO activations SELECT trial_id, layer, 'ab'::BLOB FROM (FROM probe_trials LIMIT 1), (SELECT DISTINCT layer FROM probe_layers);
		INSERT INTO probe_weights SELECT fit_id, probe, layer, 0, [1] FROM probe_layers;
		INSERT INTO stored_vectors (vector_id, model_id, kind, concept, layer, recipe, norm, components) VALUES ('c', sha256('0'), 'concept', 'w', 1, '{}', 5, [3, 4]), ('r', sha256('0'), 'random', 'w', 1, '{}', 5, [4, 3])`)
	folder := publish(t, database, reports.PublishOptions{Activations: "chosen", DropRandomVectors: true})
	published := filepath.Join(folder, "trials.duckdb")

	chosen := ask(t, database, "SELECT layer FROM probe_chosen_layers ORDER BY 1")
	if got := ask(t, published, "SELECT layer FROM activations ORDER BY 1"); got != chosen || got == "[]" {
		t.Errorf("kept layers %s, want %s", got, chosen)
	}
	expect(t, ask(t, published, "SELECT bool_and(chosen) FROM probe_weights JOIN probe_layers USING (fit_id, probe, layer)"), "true")
	expect(t, ask(t, published, "SELECT kind, norm, components FROM vectors ORDER BY 1"), "[[concept 5 [3 4]] [random 5 <nil>]]")
	expect(t, readFile(t, folder, "README.md"), "rows of `activations` are left out", "Activations are left out for", "1 vectors keep their recipe")
	if readFile(t, folder, "report.md") != markdownOf(t, read(t, database)) {
		t.Error("the published report differs from the source's")
	}
}

func TestResultsThatWaitBesideTheFileArePublished(t *testing.T) {
	t.Parallel()
	const trial = "INSERT INTO trials (trial_id, run_id, model_id, experiment, condition) VALUES ('logged', 'run', 'm', 'injection', 'none')"
	database := planted(t, "INSERT INTO given (trial_id) VALUES ('stored')")
	must(t, store.Memory(t.Context(), func(tx *store.Tx) error {
		return tx.Exec("PRAGMA disable_checkpoint_on_shutdown; ATTACH " + store.Literal(database) + " AS file; USE file; " + trial)
	}))
	readFile(t, database+".wal")
	must(t, os.Mkdir(database+".pending", 0o777))
	must(t, os.WriteFile(database+".pending/1.jsonl", []byte(
		`{"table": "trials", "columns": {"trial_id": "spooled", "run_id": "run", "model_id": "m", "experiment": "injection", "condition": "none"}}`), 0o666))

	published := filepath.Join(publish(t, database, reports.PublishOptions{}), "trials.duckdb")
	expect(t, ask(t, published, "SELECT trial_id FROM trials ORDER BY 1"), "[[logged] [spooled] [stored]]")
}

func TestReviewersAreNumberedAndPlainKeysChangeNoReply(t *testing.T) {
	database := planted(t, `
		INSERT INTO graders (grader, kind) VALUES ('human:Zelda Quill', 'human');
		INSERT INTO given (trial_id, grader, detects, reply) VALUES ('1', 'human:Zelda Quill', true, 'A placeholder, I think.');
		INSERT INTO run_exclusions VALUES ('other', now(), true, 'zelda quill found a typo');
		ALTER TABLE prompts ADD COLUMN mood VARCHAR;
		CREATE VIEW favourites AS FROM trials`)
	t.Setenv("LOCAL_API_KEY", "placeholder")
	_, err := reports.Publish(t.Context(), store.Open(database), t.TempDir(), reports.PublishOptions{})
	expect(t, fmt.Sprint(err), "trials.reply holds the value of LOCAL_API_KEY")
	t.Setenv("LOCAL_API_KEY", "")

	const names = "SELECT grader, reason FROM verdicts, run_exclusions"
	folder := publish(t, database, reports.PublishOptions{})
	expect(t, ask(t, filepath.Join(folder, "trials.duckdb"), names), "[[human:reviewer-1 reviewer-1 found a typo]]")
	expect(t, readFile(t, folder, "README.md")+readFile(t, folder, "report.html"), "!Zelda", "names were replaced by numbers (1 changed)", "favourites, prompts.mood")
	folder = publish(t, database, reports.PublishOptions{KeepReviewers: true})
	expect(t, ask(t, filepath.Join(folder, "trials.duckdb"), names), "[[human:Zelda Quill zelda quill found a typo]]")
}
