package store

import (
	"os"
	"slices"
	"testing"

	"beastdb/schema"
)

func spool(t *testing.T, path string, rows ...schema.Row) file {
	t.Helper()
	f, err := locate(path)
	must(t, err)
	must(t, f.spool(rows))
	return f
}

func TestPendingRowsArriveAsDirectOnesDo(t *testing.T) {
	rows := []schema.Row{trial("all NULL")}
	for _, row := range schema.Tables() {
		rows = append(rows, filled(row))
	}
	direct, spooled := tempPath(t), tempPath(t)
	add(t, direct, rows...)
	add(t, spooled)
	spool(t, spooled, rows...)

	must(t, Open(spooled).Peek(t.Context(), func(tx *Tx) error {
		trials, err := Select[string](tx, "SELECT trial_id FROM trials")
		if len(trials) != 2 {
			t.Errorf("Peek saw %q", trials)
		}
		return err
	}))
	wantError(t, Open(spooled).Update(t.Context(), func(tx *Tx) error { return tx.Exec("SELECT error('undone')") }), "undone")
	if Open(spooled).Pending() == "" {
		t.Fatal("the rows are no longer pending, though nothing committed them")
	}
	add(t, spooled)
	wantSameFacts(t, spooled, direct)
	if _, err := os.Stat(spooled + ".pending"); err == nil {
		t.Error("the pending folder is still there")
	}
}

func TestAVerdictStaysWithItsOwnReply(t *testing.T) {
	path := tempPath(t)
	add(t, path, replied("stored", "a", "yes"), verdict("stored", 1, true))
	spool(t, path, replied("pending", "a", "yes"), verdict("pending", 1, true))
	spool(t, path, replied("pending", "b", "no"), verdict("pending", 2, false))
	saved, err := Open(path).Save(t.Context(), []schema.Row{
		replied("stored", "c", "no"), verdict("stored", 3, false), replied("pending", "c", "no"), verdict("pending", 3, false),
		replied("new", "c", "no"), verdict("new", 3, false),
	})

	must(t, err)
	got := read[string](t, path, "SELECT concat_ws(' ', trial_id, reply, detects) FROM trials JOIN verdict_history USING (trial_id) ORDER BY ALL")
	if want := []string{"new no false", "pending yes true", "stored yes true"}; saved.Known != 2 || !slices.Equal(got, want) {
		t.Errorf("got %q with %d known", got, saved.Known)
	}
}

func TestPendingResultsAreNeverDroppedOrMisplaced(t *testing.T) {
	path, nothing := tempPath(t), func(*Tx) error { return nil }
	add(t, path)
	f := spool(t, path, trial("a"))
	batches, err := f.pending()
	must(t, err)
	whole, err := os.ReadFile(batches[0])
	must(t, err)
	for _, damaged := range []string{string(whole[:40]), `{"table": "later"}`, `{"table": "trials", "columns": {"later": 1}}`} {
		must(t, os.WriteFile(batches[0], []byte(damaged), 0o666))
		wantError(t, Open(path).Update(t.Context(), nothing), batches[0]+" is damaged, or from a newer beastdb")
	}

	must(t, os.WriteFile(batches[0], whole, 0o666))
	target := tempPath(t)
	results, err := Open(target).Merge(t.Context(), []string{path}, false)
	if must(t, err); results[0].Added["trials"] != 1 {
		t.Errorf("a merge passed over the source's pending trial: %+v", results)
	}

	spool(t, path, trial("b"))
	must(t, os.Remove(path))
	wantError(t, Open(path).Update(t.Context(), nothing), "holds results of a database that had this name")
}
