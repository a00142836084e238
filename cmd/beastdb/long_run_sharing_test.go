package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"beastdb/schema/store"
)

type opener func(context.Context, func(*store.Tx) error) error

// hold makes the test's own process the notebook that keeps the database open.
func (l *site) hold(open opener) (release func()) {
	opened, released, closed := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() {
		closed <- open(patient, func(*store.Tx) error {
			close(opened)
			<-released
			return nil
		})
	}()
	select {
	case <-opened:
	case err := <-closed:
		l.Fatal(err)
	}
	release = sync.OnceFunc(func() {
		close(released)
		l.must(<-closed)
	})
	l.Cleanup(release)
	return release
}

func TestQueriesWorkDuringARun(t *testing.T) {
	l := newSite(t, endlessStudy)
	p := l.start(atUsualPace(sweep("--batch", "4"))...)
	l.awaitTrials(p, 30)
	l.finish(l.start("beastdb", "query", "detection_by_layer"), 0, "random:tiny-qwen2", "concept")
	l.finish(l.start("beastdb", "status"), 0, "sweep", "25056")
	l.awaitTrials(p, l.wholeTrials()+1)
	l.interrupt(p)
}

// finishPending is for a run whose last commit may have met another process.
func (l *site) finishPending() {
	if store.Open(l.db).Pending() != "" {
		l.finish(l.start("beastdb", "merge"), 0)
	}
}

func TestTwoRunsShareOneFile(t *testing.T) {
	l := newSite(t, sweepStudy)
	a, b := l.start(sweep("--batch", "7")...), l.start(sweep("--batch", "32")...)
	l.finish(a, 0)
	l.finish(b, 0)
	l.finishPending()
	l.wantUnbrokenBits()
}

func TestRunCommitsOnceTheNotebookLetsGo(t *testing.T) {
	l := newSite(t, endlessStudy)
	p := l.start(sweep("--batch", "4")...)
	l.awaitTrials(p, 1)
	release := l.hold(store.Open(l.db).View)
	p.await(func() bool {
		batches, _ := os.ReadDir(l.db + ".pending")
		return len(batches) > 3
	})
	release()
	p.await(func() bool { return strings.Contains(p.said(), "is free again") })
	l.interrupt(p, fmt.Sprintf("(PID %d); the run goes on", os.Getpid()))
	l.finish(p, interruptedStatus, fmt.Sprintf(": %d new trials", l.wholeTrials()))
	if _, err := os.Stat(l.db + ".pending"); err == nil {
		t.Error("the pending folder is still there")
	}
}

func TestWholeStudyRunsWhileANotebookHoldsTheFile(t *testing.T) {
	l := newSite(t, sweepStudy)
	l.finish(l.start(sweep("--shard", "0/3")...), 0)
	first := l.wholeTrials()
	release := l.hold(store.Open(l.db).Update)

	l.finish(l.start(sweep("--shard", "1/3")...), 0, "results wait in trials.duckdb.pending", "`beastdb merge` commits them")
	// The next run skips what the file holds, and what is pending.
	p := l.start(sweep()...)
	l.finish(p, 0)
	l.finish(l.start("beastdb", "status"), 0, "702      702")

	release()
	l.finish(l.start("beastdb", "query", "summary"), 0, "queries do not see them")
	if now := l.wholeTrials(); now != first {
		t.Fatalf("the file has %d trials, and had %d", now, first)
	}
	l.finish(l.start("beastdb", "merge"), 0, "committed the results")
	l.wantUnbrokenBits()
	earlier := selectFrom[int](l, "SELECT count(*) FROM trials JOIN runs USING (run_id) WHERE shard IS NOT NULL")[0]
	l.finish(p, 0, fmt.Sprintf(": %d new trials", sweepTrials-earlier))
	if reused := selectFrom[int](l, "SELECT reused_trials FROM runs WHERE shard IS NULL")[0]; reused != earlier || earlier <= first {
		t.Errorf("the run skipped %d trials, want %d", reused, earlier)
	}
}

func TestThreeMergedShardsEqualOneRun(t *testing.T) {
	l := newSite(t, sweepStudy)
	for i := range 3 {
		l.finish(l.start(sweep("--shard", fmt.Sprint(i, "/3"), "--db", fmt.Sprint(i, ".duckdb"), "--batch", fmt.Sprint(8<<i))...), 0)
	}
	l.finish(l.start("beastdb", "merge", "2.duckdb", "0.duckdb"), 0, "a shard is missing")
	for range 2 {
		p := l.start("beastdb", "merge", "0.duckdb", "1.duckdb", "2.duckdb")
		if l.finish(p, 0); strings.Contains(p.said(), "warning") {
			t.Error(p.said())
		}
		l.wantUnbrokenBits()
	}
	for _, trials := range selectFrom[int](l, "SELECT count(*) FROM trials GROUP BY run_id") {
		if trials < sweepTrials/3-12 || trials > sweepTrials/3+12 {
			t.Errorf("a shard has %d trials", trials)
		}
	}
	split := selectFrom[int](l, `
		SELECT count(*) FROM trials WHERE condition = 'concept' GROUP BY prompt_id, vector_id, strength HAVING count(DISTINCT run_id) > 1`)
	if len(split) > 0 {
		t.Errorf("%d cells were split between shards", len(split))
	}
}
