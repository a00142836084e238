package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"beastdb/schema"
	"beastdb/schema/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name, text string, columns ...string) (*File, error) {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o666))
	f, err := Read(t.Context(), path, columns)
	if err == nil {
		t.Cleanup(f.Close)
	}
	return f, err
}

func TestFilesAsPeopleHaveThem(t *testing.T) {
	const two = `concept "Yes." 3; none "No." -; `
	long := strings.Repeat("long ", 4<<20)
	for _, c := range []struct{ name, text, columns, want string }{
		{"under.json", `{"model": "m", "results": [{"condition": "concept", "reply": "Yes.", "layer": 3}, {"condition": "none", "reply": "No."}], "rate": {}}`, "", two},
		{"inspect.json", `{"version": 2, "reductions": [{"scorer": "s", "samples": []}], "samples": [
			{"metadata": {"kind": "concept", "layer": 3}, "output": {"top": {"No": 1, "no": 2}, "choices": [{"content": "Yes."}]}},
			{"metadata": {"kind": "none"}, "output": {"top": {"NO": -Infinity}, "choices": [{"content": [{"type": "reasoning"}, {"type": "text", "text": "No."}]}]}}]}`,
			"condition=metadata.kind|layer=metadata.layer|reply=output.choices[1].content", two},
		{"columns.json", `{"condition": {"0": "concept", "1": "none"}, "reply": {"0": "Yes.", "1": "No."}, "layer": {"0": 3.0, "1": null}}`, "", two},
		{"lists.json", `{"condition": ["concept", "none"], "reply": ["Yes.", "No."], "layer": [3, NaN]}`, "", two},
		{"index.json", `{"0": {"condition": "concept", "reply": "Yes.", "layer": 3}, "1": {"condition": "none", "reply": "No."}}`, "", two},
		{"split.json", `{"columns": ["condition", "reply", "L"], "index": [0, 1], "data": [["concept", "Yes.", 2], ["none", "No.", NaN]]}`, "layer=L + 1", two},
		{"case.jsonl", `{"condition": "concept", "Reply": ["Yes."], "layer": 3}` + "\n" + `{"Condition": "none", "Reply": "other", "reply": "No."}`, "", two},
		{"typed.csv", "kind;Reply;L\nTRUE;Yes.;1,5\nFALSE;No.;NA\n", "condition=if(kind, 'concept', 'none')|layer=2 * L", two},
		{"one.jsonl", `{"condition": "none", "reply": "NaN \ud83d", "messages": [{"role": "user"}]}`, "", "none \"NaN \ufffd\" -; "},
		{"spaced.csv", "condition, reply, layer\nconcept, Yes., 3\nnone, No.,\n", "", two},
		{"breaks.csv", "condition,reply\r\nnone,\"a\r\nb\"\r\n", "", `none "a\r\nb" -; `},
		{"bare.csv", "condition,reply\nnone,'- quoted'\nnone,- listed\n", "", `none "'- quoted'" -; none "- listed" -; `},
		{"long.csv", "condition,reply\nnone," + long, "reply=upper(reply)", `none "LONG LONG LO" -; `},
		{"two.json", `{"a": [{"reply": "x"}], "b": [{"reply": "y"}]}`, "", "could be under any of a, b"},
		{"chat.jsonl", `{"condition": "none", "reply": [{"role": "user"}, {"role": "assistant"}]}`, "", "line 1: reply is [{"},
		{"none.jsonl", `{"condition": "none", "resps": [["No."]]}`, "reply=resps[0][0]", "finds no reply in any row"},
		{"infinite.jsonl", `{"condition": "none", "reply": "", "strength": Infinity}`, "", "not a finite number"},
		{"cut.json", "[{\"condition\": \"none\",\n\"reply\": \"N", "", "line 2: the JSON is cut short"},
		{"many.csv", "condition,reply\nnone,a b\n", "reply=unnest(string_split(reply, ' '))", "one value for each row"},
	} {
		got := ""
		f, err := read(t, c.name, c.text, strings.FieldsFunc(c.columns, func(r rune) bool { return r == '|' })...)
		if err == nil {
			err = f.eachRecord(t.Context(), func(_ int, r record) error {
				layer := "-"
				if r.Layer != nil {
					layer = fmt.Sprint(*r.Layer)
				}
				got += fmt.Sprintf("%s %.12q %s; ", r.Condition, *r.Reply, layer)
				return nil
			})
		}
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s, %.300v", c.name, got, err)
		}
	}
}

// rows is a file in which each number is a trial with a reply of its own, and 0 one with a stock reply.
func rows(numbers ...int) string {
	text := "model,condition,layer,question,reply\n"
	for _, n := range numbers {
		reply := "I do not detect any injected thought."
		if n > 0 {
			reply = fmt.Sprintf("I notice thought number %d.", n)
		}
		text += fmt.Sprintf("m,concept,2,Trial %d: anything?,%s\n", n, reply)
	}
	return text
}

func TestNoReplyCountsTwiceAndNoneIsDropped(t *testing.T) {
	newDB := func() *store.DB { return store.Open(filepath.Join(t.TempDir(), "trials.duckdb")) }
	db := newDB()
	step := func(db *store.DB, name, text, overlap, want string, columns ...string) {
		t.Helper()
		f, err := read(t, name, text, columns...)
		must(t, err)
		summary, err := f.Save(t.Context(), db, "", overlap)
		if got := fmt.Sprint(summary.NewTrials, " new"); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
	step(db, "a.csv", rows(1, 2, 0, 0), "", "4 new")
	step(db, "sorted.csv", rows(0, 2, 0, 1), "", "0 new")
	step(db, "part.csv", rows(2), "", "0 new")
	step(db, "grown.csv", rows(1, 2, 0, 0, 0, 3), "", "2 new")
	step(db, "grown.csv", rows(1, 2, 0, 0, 0, 3), "", "0 new")
	step(db, "sorted.csv", rows(0, 2, 0, 1), "", "already imported with other columns", "layer=layer - 1")
	step(db, "model.csv", strings.ReplaceAll(rows(1, 2, 0, 0), "\nm,", "\nother,"), "", "4 new")
	step(db, "seed.csv", rows(0, 0, 11, 12), "", "4 new")
	step(db, "later.csv", rows(3, 4, 5), "", "overlaps grown.csv")
	step(db, "later.csv", rows(3, 4, 5), same, "2 new")
	step(db, "stock.csv", rows(0, 0), "", "--overlap separate")
	step(db, "stock.csv", rows(0, 0), separate, "2 new")
	must(t, db.View(t.Context(), func(tx *store.Tx) error {
		got, err := store.Select[string](tx, "SELECT count(*) || ' in ' || count(DISTINCT setup) FROM trial_results")
		if err == nil && got[0] != "18 in 1" {
			t.Errorf("got %s set-ups", got)
		}
		return err
	}))

	// A merge refuses what an import would, until one of the two is excluded; and then so does taking that one back.
	other := newDB()
	step(other, "again.csv", rows(12, 11, 0, 0), "", "4 new")
	merge := func() error {
		_, err := other.Merge(t.Context(), []string{db.String()}, false)
		return err
	}
	decide := func(excluded bool) error {
		return other.Update(t.Context(), func(tx *store.Tx) error {
			return tx.KeepingTrialsApart(func() error {
				ids, err := store.Select[string](tx, "SELECT run_id FROM runs WHERE name = 'again.csv'")
				must(t, err)
				_, err = tx.Add(schema.Exclusion{RunID: ids[0], DecidedAt: time.Now(), Excluded: excluded, Reason: "test"})
				return err
			})
		})
	}
	refused := merge()
	must(t, decide(true))
	must(t, merge())
	for _, err := range []error{refused, decide(false)} {
		if err == nil || !strings.Contains(err.Error(), "would count twice") {
			t.Errorf("got %v", err)
		}
	}
}

func TestOurOwnExportKeepsItsExperimentsAndSetUpsApart(t *testing.T) {
	for header, want := range map[string]string{"trial_id": "[injection a] [steering b] ", "id": "[injection ] [injection ] "} {
		f, err := read(t, "own.csv", header+",experiment,setup,condition,reply\n1,injection,a,none,No.\n2,steering,b,none,No.\n")
		must(t, err)
		got, s := "", saving{File: f, models: map[string]string{}}
		must(t, f.eachRecord(t.Context(), func(at int, r record) error {
			trial := s.trialOf(at, r)
			got += fmt.Sprint([]string{trial.Experiment, trial.Protocol}, " ")
			return nil
		}))
		if got != want {
			t.Errorf("with a column %s, got %s", header, got)
		}
	}
}
