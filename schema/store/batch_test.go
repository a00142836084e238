package store

import (
	"bufio"
	"fmt"
	"io"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beastdb/schema"
)

// save leaves the rows waiting, as a job that is then killed does.
func save(t *testing.T, path string, rows ...schema.Row) {
	t.Helper()
	must(t, Open(path).Save(t.Context(), rows))
}

func wantRows(t *testing.T, path, query string, want ...string) {
	t.Helper()
	if got := read[string](t, path, query+" ORDER BY ALL"); !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", query, got, want)
	}
}

func wantAlone(t *testing.T, path string) {
	t.Helper()
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestSavedRowsAreReadAtOnceAndArriveAsDirectOnesDo(t *testing.T) {
	rows := []schema.Row{trial("all NULL")}
	for _, row := range schema.Tables() {
		rows = append(rows, filled(row))
	}
	direct, saved := tempPath(t), tempPath(t)
	add(t, direct, rows...)
	check := unchanged(t, saved)
	save(t, saved, rows...)
	wantSameFacts(t, saved, direct)
	wantError(t, Open(saved).Update(t.Context(), func(tx *Tx) error { return tx.Exec("SELECT error('undone')") }), "undone")
	check()

	// A kill just after the file is replaced leaves batches that it already holds.
	must(t, os.CopyFS(direct+".kept", os.DirFS(saved+".pending")))
	add(t, saved)
	wantAlone(t, saved)
	wantSameFacts(t, saved, direct)
	must(t, os.Rename(direct+".kept", saved+".pending"))
	wantSameFacts(t, saved, direct)
	add(t, saved)
	wantSameFacts(t, saved, direct)
}

func TestAJobThatSavesNothingLeavesTheFileAlone(t *testing.T) {
	path := tempPath(t)
	defer unchanged(t, path)()
	db := Open(path)
	must(t, db.Save(t.Context(), nil))
	must(t, db.Flush(t.Context()))
	wantAlone(t, path)
}

func TestATrialKeepsItsOwnVerdictAndVector(t *testing.T) {
	path := tempPath(t)
	injected := func(id, run string, component float32) []schema.Row {
		row := replied(id, run, "")
		row.VectorID = "v"
		return []schema.Row{row, schema.Vector{ID: "v", ModelID: "model", Kind: "concept", Recipe: "{}", Components: []float32{component}}}
	}
	add(t, path, replied("stored", "a", "yes"), verdict("stored", 1, true))
	save(t, path, append(injected("here", "a", 1), replied("waiting", "a", "yes"), verdict("waiting", 1, true))...)
	save(t, path, append(injected("there", "b", 2), replied("waiting", "b", "no"), verdict("waiting", 2, false))...)
	save(t, path, append(injected("there too", "b", 2), replied("stored", "c", "no"), verdict("stored", 3, false), replied("new", "c", "no"), verdict("new", 3, false))...)
	for range 2 {
		wantRows(t, path, "SELECT concat_ws(' ', trial_id, reply, detects) FROM trials JOIN verdict_history USING (trial_id)", "new no false", "stored yes true", "waiting yes true")
		wantRows(t, path, "SELECT concat_ws(' ', trial_id, components, variant_of) FROM trials JOIN vectors USING (vector_id)", "here [1.0]", "there [2.0] v", "there too [2.0] v")
		wantRows(t, path, "SELECT run_id || ' ' || trial_id FROM trial_requests WHERE made", "b waiting", "c stored")
		add(t, path)
	}
}

func TestWaitingResultsGoOnlyIntoTheirOwnFile(t *testing.T) {
	path, target := tempPath(t), tempPath(t)
	backup := contents(t, path)
	add(t, path, trial("a"))
	save(t, path, trial("b"))
	check := unchanged(t, path)
	_, err := Open(target).Merge(t.Context(), []string{path}, false)
	must(t, err)
	wantRows(t, target, "SELECT trial_id FROM trials", "a", "b")
	check()

	const stray = "holds results of a database that had this name"
	must(t, os.WriteFile(path, backup, 0o644))
	wantError(t, Open(path).View(t.Context(), nothing), stray)
	wantError(t, Open(path).Update(t.Context(), nothing), stray)
	must(t, os.Remove(path))
	wantError(t, Open(path).Update(t.Context(), nothing), stray)
}

func TestJobStopsAndKeepsItsResultsWhenItsFileIsMovedOrReplaced(t *testing.T) {
	for _, replaced := range []bool{false, true} {
		path, moved := tempPath(t), missingPath(t)
		backup := contents(t, path)
		db := Open(path)
		must(t, db.Save(t.Context(), []schema.Row{trial("a")}))
		add(t, path) // another job folds it in
		must(t, db.Save(t.Context(), []schema.Row{trial("b")}))
		must(t, os.Rename(path, moved))
		if replaced {
			must(t, os.WriteFile(path, backup, 0o644))
		}
		wantError(t, db.Save(t.Context(), []schema.Row{trial("c")}), "was moved")
		wantError(t, db.Flush(t.Context()), "was moved")
		must(t, os.Rename(path+".pending", moved+".pending"))
		wantRows(t, moved, "SELECT trial_id FROM trials", "a", "b", "c")
	}
}

func TestBatchesOfTheFirstReleaseAreRead(t *testing.T) {
	path := tempPath(t)
	batch := filepath.Join(path+".pending", "20260101T000000.000000-ABCDEFGH.jsonl")
	must(t, os.Mkdir(filepath.Dir(batch), 0o777))
	const line = `{"table":"trials","columns":{"trial_id":"a","run_id":"r","model_id":"m","experiment":"injection","condition":"none","reply":"No."}}`
	must(t, os.WriteFile(batch, []byte(line[:40]), 0o666))
	wantError(t, Open(path).Update(t.Context(), nothing), batch+" is damaged")
	must(t, os.WriteFile(batch, []byte(line), 0o666))
	wantRows(t, path, "SELECT reply FROM trials", "No.")
	add(t, path)
	wantRows(t, path, "SELECT reply FROM trials", "No.")
	wantAlone(t, path)
}

// TestNotebook is another program: it runs SQL on a file, keeps it open until its standard input ends, and dies.
func TestNotebook(t *testing.T) {
	path := os.Getenv("NOTEBOOK_FILE")
	if path == "" {
		t.Skip("runs as another test's child")
	}
	must(t, Memory(t.Context(), func(tx *Tx) error {
		must(t, tx.attach(path, "notebook", os.Getenv("NOTEBOOK_MODE")))
		must(t, tx.Exec("PRAGMA disable_checkpoint_on_shutdown; USE notebook; "+os.Getenv("NOTEBOOK_SQL")))
		fmt.Println("holding")
		_, err := io.Copy(io.Discard, os.Stdin)
		return err
	}))
}

func notebook(t *testing.T, path, mode, sql string) (pid int, die func()) {
	child := osexec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNotebook$")
	child.Env = append(os.Environ(), "NOTEBOOK_FILE="+path, "NOTEBOOK_MODE="+mode, "NOTEBOOK_SQL="+sql)
	input, err := child.StdinPipe()
	must(t, err)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "holding\n" {
		t.Fatal(line)
	}
	return child.Process.Pid, func() {
		input.Close()
		must(t, child.Wait())
	}
}

func TestNobodyWaitsForANotebookAndItLosesNothing(t *testing.T) {
	path := tempPath(t)
	_, die := notebook(t, path, "READ_ONLY", "SELECT 1")
	add(t, path, trial("a"))
	wantAlone(t, path)
	die()

	pid, die := notebook(t, path, "READ_WRITE", "CREATE TABLE mine AS SELECT 'own' AS note")
	check, db := unchanged(t, path), Open(path)
	add(t, path, trial("b"), trial("a"))
	must(t, db.Save(t.Context(), []schema.Row{trial("c")}))
	must(t, db.Flush(t.Context()))
	if warnings := db.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], fmt.Sprint("PID ", pid)) {
		t.Errorf("got %q", warnings)
	}
	const all = "SELECT trial_id FROM trials UNION ALL SELECT note FROM beastdb.mine"
	wantRows(t, path, all, "a", "b", "c", "own")
	check()

	die()
	wantRows(t, path, all, "a", "b", "c", "own")
	// As if killed between moving the log away and replacing the file.
	must(t, os.Rename(path+".wal", db.parkedLog(read[string](t, path, "SELECT write_id FROM beastdb_writes ORDER BY written_at DESC")[0])))
	wantRows(t, path, all, "a", "b", "c", "own")
	add(t, path)
	wantRows(t, path, all, "a", "b", "c", "own")
	wantAlone(t, path)
}

func TestAnotherDatabasesLogIsNeitherReadNorDeleted(t *testing.T) {
	const addTrial = "INSERT INTO trials BY NAME SELECT 'logged' AS trial_id, 'other' AS run_id, 'm' AS model_id, 'e' AS experiment, 'none' AS condition;"
	const addRun = "INSERT INTO runs BY NAME SELECT 'other' AS run_id, 'run' AS kind, 'n' AS name, now() AS started_at, 'd' AS design_sha256, 'v' AS version"
	for _, sql := range []string{addTrial, addTrial + addRun} {
		other, restored, gone := tempPath(t), tempPath(t), missingPath(t)
		add(t, other, runOf("other", "d", 0))
		if sql != addTrial {
			exec(t, other, "DELETE FROM runs")
		}
		_, die := notebook(t, other, "READ_WRITE", sql)
		die()
		log := contents(t, other+".wal")
		if sql == addTrial {
			add(t, other)
			wantRows(t, other, "SELECT trial_id FROM trials", "logged")
			wantAlone(t, other)
		}

		add(t, restored, trial("own"))
		must(t, os.WriteFile(restored+".wal", log, 0o644))
		wantRows(t, restored, "SELECT trial_id FROM trials", "own")
		add(t, restored)
		wantRows(t, restored, "SELECT trial_id FROM trials", "own")
		if kept, _ := filepath.Glob(restored + ".wal*"); len(kept) != 1 || kept[0] == restored+".wal" || !slices.Equal(contents(t, kept[0]), log) {
			t.Errorf("the log became %v", kept)
		}

		must(t, os.WriteFile(gone+".wal", log, 0o644))
		wantError(t, Open(gone).Update(t.Context(), nothing), "is the log of a database that had this name")
		unchanged(t, gone+".wal")()
	}
}

func TestReplacedFileKeepsItsLinkAndItsPermissions(t *testing.T) {
	path, link := tempPath(t), missingPath(t)
	must(t, os.Chmod(path, 0o640))
	must(t, os.Symlink(path, link))
	add(t, link, trial("a"))
	wantRows(t, path, "SELECT trial_id FROM trials", "a")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
}
