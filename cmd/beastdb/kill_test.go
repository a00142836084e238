package main

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"beastdb/schema/store"
)

var kills = flag.Int("kills", 4, "how many times TestRandomKills kills a command")

// A writing is a command that writes, with what a database holds before it and after it.
type writing struct {
	words  []string
	start  string // a folder with the database and the command's inputs
	before holding
	// partial commands keep what they have finished. The others write all or nothing.
	partial bool
}

// A holding counts a database's rows.
type holding struct {
	Trials   int `db:"trials"`
	Verdicts int `db:"verdicts"`
	// Earlier hashes the trials that the database began with.
	Earlier string `db:"earlier"`
	Broken  int    `db:"broken"`
}

// writings start from a file of the first release, so that each also migrates it.
func writings(t *testing.T) map[string]writing {
	l := newSite(t, strings.NewReplacer("samples = 12", "samples = 1", "random_samples = 6", "random_samples = 1").Replace(sweepStudy))
	zipped, err := os.Open("../../queries/testdata/formats/1.duckdb.gz")
	l.must(err)
	defer zipped.Close()
	unzipped, err := gzip.NewReader(zipped)
	l.must(err)
	released, err := io.ReadAll(unzipped)
	l.must(err)
	l.must(os.WriteFile(l.db, released, 0o666))
	l.must(os.WriteFile(filepath.Join(l.dir, "replies.csv"), []byte("model,condition,reply,detects\n"+strings.Repeat("m,none,No.,no\n", 50)), 0o666))
	l.finish(l.start("beastdb", "import", "replies.csv", "--db", "shard.duckdb"), 0)
	before := l.holding()
	return map[string]writing{
		"run":    {sweep("--batch", "8"), l.dir, before, true},
		"import": {[]string{"beastdb", "import", "replies.csv"}, l.dir, before, false},
		"grade":  {[]string{"beastdb", "grade", "--grader", "rules:plain", "--known-answers", "0"}, l.dir, before, true},
		"merge":  {[]string{"beastdb", "merge", "shard.duckdb"}, l.dir, before, false},
	}
}

func siteFrom(t *testing.T, folder string) *site {
	l := &site{TB: t, dir: t.TempDir()}
	l.db = filepath.Join(l.dir, defaultDB)
	l.must(os.CopyFS(l.dir, os.DirFS(folder)))
	return l
}

func (l *site) holding() holding {
	l.Helper()
	return selectFrom[holding](l, `
		WITH added AS (FROM trials LEFT JOIN runs USING (run_id) WHERE coalesce(name, 'sweep') IN ('sweep', 'replies.csv'))
		SELECT
			(SELECT count(*) FROM trials) AS trials, (SELECT count(*) FROM verdict_history) AS verdicts,
			(SELECT sum(hash(t))::VARCHAR FROM (FROM trials ANTI JOIN added USING (trial_id)) AS t) AS earlier,
			(SELECT count(*) FROM added WHERE name IS NULL OR trial_id NOT IN (SELECT trial_id FROM verdict_history))
				+ (SELECT count(*) - count(DISTINCT (trial_id, grader, graded_at)) FROM verdict_history)
				+ (SELECT count(*) - count(DISTINCT trial_id) FROM trials) AS broken`)[0]
}

// wantBetween fails unless the database holds all that it held, and no more than the command gives.
func (l *site) wantBetween(w writing, held, after holding) holding {
	l.Helper()
	now := l.holding()
	inRange := held.Trials <= now.Trials && now.Trials <= after.Trials && held.Verdicts <= now.Verdicts && now.Verdicts <= after.Verdicts
	if now.Broken != w.before.Broken || now.Earlier != w.before.Earlier || !inRange || !w.partial && now != w.before && now != after {
		l.Fatalf("%v: the database held %+v, and now %+v; the command gives %+v", w.words, held, now, after)
	}
	// Another client reads the file alone.
	l.must(store.Memory(l.Context(), func(tx *store.Tx) error {
		return tx.Exec(fmt.Sprintf("ATTACH %s AS file (READ_ONLY); SELECT if(count(*) < %d, error('trials are lost'), 0) FROM file.trials",
			store.Literal(l.db), w.before.Trials))
	}))
	return now
}

func TestRandomKills(t *testing.T) {
	for name, w := range writings(t) {
		t.Run(name, func(t *testing.T) {
			// Migrated first, or most kills would meet the migration alone.
			if err := store.Open(filepath.Join(w.start, defaultDB)).Update(t.Context(), nil); err != nil {
				t.Fatal(err)
			}
			calm, began := siteFrom(t, w.start), time.Now()
			calm.finish(calm.start(w.words...), 0)
			written, err := os.Stat(calm.db)
			calm.must(err)
			// What a command does long after its last write is of no interest.
			took, after := written.ModTime().Sub(began)*5/4, calm.holding()
			if after == w.before {
				t.Fatal("the command writes nothing")
			}
			random := rand.New(rand.NewPCG(1, 2))
			l, held, leftOver := siteFrom(t, w.start), w.before, 0
			for killed := 0; killed < *kills/4; {
				p := l.start(w.words...)
				select {
				case <-p.ended:
				case <-time.After(time.Duration(random.Int64N(int64(took)))):
					_ = p.Process.Kill() // unless it has ended
					<-p.ended
				}
				held = l.wantBetween(w, held, after)
				if !p.ProcessState.Exited() {
					killed++
					if _, err := os.Stat(l.db + ".pending"); err == nil {
						leftOver++
					}
				} else {
					l.finish(p, 0)
					l.wantOneFile()
					l.wantBetween(w, after, after)
				}
				if held == after {
					l.must(os.RemoveAll(l.dir))
					l, held = siteFrom(t, w.start), w.before
				}
			}
			t.Logf("%d kills, after %d of which a write was unfinished", *kills/4, leftOver)
		})
	}
}
