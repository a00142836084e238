package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// hold locks the file as DuckDB does for a notebook that has it open.
func (l *site) hold(kind int16) (release func()) {
	file, err := os.OpenFile(l.db, os.O_RDWR, 0)
	l.must(err)
	l.must(syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: kind}))
	release = func() { file.Close() }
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

func TestTwoRunsShareOneFile(t *testing.T) {
	l := newSite(t, sweepStudy)
	a, b := l.start(sweep("--batch", "7")...), l.start(sweep("--batch", "32")...)
	l.finish(a, 0)
	l.finish(b, 0)
	l.wantUnbrokenBits()
}

func TestReadOnlyNotebookHoldsNothingUp(t *testing.T) {
	l := newSite(t, sweepStudy)
	l.finish(l.start(sweep("--shard", "0/3")...), 0)
	l.hold(syscall.F_RDLCK)
	l.finish(l.start(sweep()...), 0)
	l.wantOneFile()
	l.wantUnbrokenBits()
}

func TestMovedDatabaseStopsTheRunAndLosesNothing(t *testing.T) {
	l := newSite(t, endlessStudy)
	p := l.start(sweep("--batch", "4")...)
	l.awaitTrials(p, 1)
	moved := l.db + ".old"
	l.must(os.Rename(l.db, moved))
	l.finish(p, 1, "was moved", "trials.duckdb.pending")
	l.must(os.Rename(l.db+".pending", moved+".pending"))
	l.db = moved
	l.finish(p, 1, fmt.Sprintf(": %d new trials", l.wholeTrials()))
}

func TestWholeStudyRunsWhileANotebookHoldsTheFile(t *testing.T) {
	l := newSite(t, sweepStudy)
	l.finish(l.start(sweep("--shard", "0/3")...), 0)
	first := l.wholeTrials()
	release := l.hold(syscall.F_WRLCK)

	l.finish(l.start(sweep("--shard", "1/3")...), 0, "results wait in trials.duckdb.pending", fmt.Sprintf("(PID %d)", os.Getpid()))
	// The next run skips what the file holds, and what is pending.
	p := l.start(sweep()...)
	l.finish(p, 0)
	l.finish(l.start("beastdb", "status"), 0, "702      702")
	l.finish(l.start("beastdb", "query", "-c", "SELECT count(*) FROM trial_results"), 0, "702")

	release()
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
		l.finish(p, 0)
		if strings.Contains(p.said(), "warning") {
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
