package store

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"beastdb/queries"
	"beastdb/schema"
)

const laterMigration = `ALTER TABLE trials ADD COLUMN mood VARCHAR; -- Made up.
CREATE TABLE dreams ( -- Made up.
    trial_id VARCHAR -- Key into trials.
);`

// asLaterRelease stands in for a beastdb with one more migration, until undo or the end of the test.
func asLaterRelease(t *testing.T, sql string) (undo func()) {
	released := migrations
	undo = func() { migrations = released }
	t.Cleanup(undo)
	migrations = append(slices.Clip(migrations), schema.Script{Name: "9999_later", SQL: sql})
	return undo
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// unchanged returns a check that the file still has its present bytes.
func unchanged(t *testing.T, path string) func() {
	before := contents(t, path)
	return func() {
		t.Helper()
		if !bytes.Equal(before, contents(t, path)) {
			t.Fatal("the file has changed")
		}
	}
}

func exec(t *testing.T, path, sql string) {
	t.Helper()
	must(t, Open(path).Update(t.Context(), func(tx *Tx) error { return tx.Exec(sql) }))
}

func nothing(*Tx) error { return nil }

func TestOlderFileIsReadAsItIsAndMigratedByAWrite(t *testing.T) {
	path := tempPath(t)
	add(t, path, trial("old"))
	exec(t, path, "CREATE TABLE mine AS SELECT 'old' AS trial_id")
	check := unchanged(t, path)
	undo := asLaterRelease(t, laterMigration)
	const later = "SELECT trial_id FROM trial_results JOIN beastdb.mine USING (trial_id) ANTI JOIN dreams USING (trial_id) WHERE mood IS NULL"
	if got := read[string](t, path, later); !slices.Equal(got, []string{"old"}) {
		t.Errorf("before migrating, got %v", got)
	}
	check()

	wantError(t, Open(path).Update(t.Context(), func(*Tx) error { return errors.New("gave up") }), "gave up")
	if got := read[int](t, path, "SELECT count(*) FROM beastdb_migrations")[0]; got != len(migrations)-1 {
		t.Errorf("a failed write left format %d", got)
	}
	exec(t, path, "INSERT INTO dreams VALUES ('other')")
	if got := read[string](t, path, later); !slices.Equal(got, []string{"old"}) {
		t.Errorf("after migrating, got %v", got)
	}

	undo()
	check = unchanged(t, path)
	wantError(t, Open(path).View(t.Context(), nothing), "from a newer beastdb")
	wantError(t, Open(path).Update(t.Context(), nothing), "from a newer beastdb")
	check()
}

func TestFailedMigrationKeepsNothing(t *testing.T) {
	path := tempPath(t)
	add(t, path, trial("old"))
	undo := asLaterRelease(t, laterMigration+"SELECT error('half way')")
	wantError(t, Open(path).Update(t.Context(), nothing), "9999_later")
	undo()
	if got := read[schema.Trial](t, path, "FROM trials"); len(got) != 1 { // a column mood would not fit
		t.Errorf("got %v", got)
	}
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	text, foreign, edited := missingPath(t), missingPath(t), tempPath(t)
	must(t, os.WriteFile(text, []byte("concept,reply\nsea,no\n"), 0o644))
	must(t, Memory(t.Context(), func(tx *Tx) error {
		return tx.Exec("ATTACH " + Literal(foreign) + " AS theirs; CREATE TABLE theirs.trials (id INTEGER)")
	}))
	exec(t, edited, "UPDATE beastdb_migrations SET sha256 = 'other'")
	for path, cause := range map[string]string{text: "not a DuckDB file", foreign: "other tables", edited: "checksum"} {
		check := unchanged(t, path)
		wantError(t, Open(path).View(t.Context(), nothing), cause)
		wantError(t, Open(path).Update(t.Context(), nothing), cause)
		check()
	}
}

func TestWritingKeepsTheViewsCurrent(t *testing.T) {
	path := tempPath(t)
	add(t, path, trial("a"))
	const inFile = "SELECT trials FROM " + catalog + ".main.detection_by_layer"
	exec(t, path, `
		CREATE VIEW mine AS FROM detection_by_layer;
		CREATE OR REPLACE VIEW detection_by_layer AS SELECT 99 AS trials;
		UPDATE beastdb_definitions SET sha256 = 'earlier' WHERE name = 'detection_by_layer';
		INSERT INTO query_history VALUES ('detection_by_layer', 0, 'earlier', 'SELECT 99', NULL)`)
	if got := read[int](t, path, "SELECT trials FROM detection_by_layer UNION ALL "+inFile+" ORDER BY 1"); !slices.Equal(got, []int{1, 99}) {
		t.Errorf("a reader got %v, want today's answer and the file's own view as it was", got)
	}
	exec(t, path, "DROP VIEW verdicts")
	exec(t, path, "SELECT 1")
	if got := read[int](t, path, inFile+" UNION ALL SELECT trials FROM beastdb.mine"); !slices.Equal(got, []int{1, 1}) {
		t.Errorf("after a write, got %v", got)
	}
	q, err := queries.Find("detection_by_layer")
	must(t, err)
	texts := read[string](t, path, "SELECT text FROM query_history WHERE query = ? AND query_sha256 IN ('earlier', ?) ORDER BY version", q.Name, q.SHA256)
	if len(texts) < 2 || texts[0] != "SELECT 99" || texts[len(texts)-1] != q.Text {
		t.Errorf("the history holds %.40q", texts)
	}

	exec(t, path, "DROP VIEW summary; DELETE FROM beastdb_definitions WHERE name = 'summary'; CREATE TABLE summary AS SELECT 1")
	wantError(t, Open(path).Update(t.Context(), nothing), "needs the name summary")
}

func TestFileIsWholeWithoutItsLogAndInTheOldestFormat(t *testing.T) {
	path, duplicate := missingPath(t), missingPath(t)
	add(t, path, trial("a"))
	data := contents(t, path)
	must(t, os.WriteFile(duplicate, data, 0o644))
	if got := read[string](t, duplicate, "SELECT trial_id FROM trials"); len(got) != 1 {
		t.Errorf("a copy holds %v", got)
	}
	const storageOfVersion1 = 64
	if got := binary.LittleEndian.Uint64(data[12:]); got != storageOfVersion1 {
		t.Errorf("the storage version is %d", got)
	}
}

func TestEverythingHasAComment(t *testing.T) {
	objects, err := Describe(t.Context())
	must(t, err)
	for _, object := range objects {
		if object.About == "" {
			t.Errorf("%s %s has no comment", object.Kind, object.Name)
		}
		for i, meaning := range object.Meanings {
			if meaning == "" && object.Kind != queries.Step { // whose columns only the queries read
				t.Errorf("column %s of %s %s has no comment", object.Columns[i], object.Kind, object.Name)
			}
		}
	}
}

// firstRelease is a file that the first release wrote.
func firstRelease(t *testing.T) string {
	unzipped, err := gzip.NewReader(bytes.NewReader(contents(t, "../../queries/testdata/formats/1.duckdb.gz")))
	must(t, err)
	data, err := io.ReadAll(unzipped)
	must(t, err)
	path := missingPath(t)
	must(t, os.WriteFile(path, data, 0o644))
	return path
}

func TestFormatOneKeepsEveryRowThroughItsMigration(t *testing.T) {
	path, untouched := firstRelease(t), firstRelease(t)
	add(t, path)
	wantSameFacts(t, path, untouched)
	wantRows(t, path, "SELECT concat_ws(' ', count(*), (SELECT count(*) > 0 FROM trials)) FROM beastdb_migrations", fmt.Sprint(len(migrations), " true"))
	wantAlone(t, path)
}

func TestDefinitionsAreOursUntilTheyAreAltered(t *testing.T) {
	path := tempPath(t)
	add(t, path, trial("a"))
	for _, want := range []bool{true, false} {
		if got, err := Open(path).HasOurDefinitions(t.Context()); err != nil || got != want {
			t.Errorf("got %v, %v", got, err)
		}
		exec(t, path, "CREATE OR REPLACE MACRO wilson_low(k, n) AS 0.999")
	}
}
