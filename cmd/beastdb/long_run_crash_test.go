package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"
)

func TestKilledRunsResumeToTheSameBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	l, saved, partial := newSite(t, sweepStudy), 0, 0
	for kills := 0; kills < 20; {
		p := l.start(sweep("--batch", strconv.Itoa(1+random.IntN(4)))...)
		// Counting writes, not seconds, spreads the kills over start-up, commits and computing on any machine.
		l.awaitWrites(p, random.IntN(7))
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		_ = p.Process.Kill() // unless it has ended
		<-p.ended
		if p.ProcessState.Exited() {
			l.finish(p, 0)
			l.wantUnbrokenBits()
			l, saved = newSite(t, sweepStudy), 0
			continue
		}
		kills++
		if _, err := os.Stat(l.db); err != nil {
			continue
		}
		now := l.wholeTrials()
		if now < saved {
			t.Fatalf("%d trials were saved, and now there are %d", saved, now)
		}
		saved = now
		if saved > 0 && saved < sweepTrials {
			partial++
		}
	}
	t.Logf("%d kills left a part of the study", partial)
	if partial < 2 {
		t.Error("too few kills met a run under way")
	}
	l.finish(l.start(sweep("--batch", "64", "--threads", "2")...), 0, fmt.Sprintf(": %d new trials", sweepTrials-saved))
	l.wantUnbrokenBits()
}

func TestInterruptedRunKeepsABalancedPart(t *testing.T) {
	const planned = 25_056
	l := newSite(t, endlessStudy)
	p := l.start(sweep("--batch", "4")...)
	l.awaitTrials(p, 60)
	l.interrupt(p)
	saved := l.wholeTrials()
	l.finish(p, interruptedStatus, fmt.Sprintf(": %d new trials", saved), fmt.Sprint("the same command runs the other ", planned-saved))

	// The samples of a cell run together, so a condition may be one cell from its share.
	for condition, trials := range map[string]int{"concept": 15_768, "random": 7_776, "none": 1_512} {
		got := selectFrom[int](l, "SELECT count(*) FROM trials WHERE condition = '"+condition+"'")[0]
		if share := trials * saved / planned; got < share-12 || got > share+12 || got == 0 {
			t.Errorf("%d of %d trials are %s, want about %d", got, saved, condition, share)
		}
	}
}

func TestFullDiskLosesNoSavedTrial(t *testing.T) {
	// A limit on the size of files fails writes as a full disk does, and needs no privilege.
	cramped := func(l *site, bytes int64) *process {
		return l.start(append([]string{"sh", "-c", fmt.Sprintf(`trap "" XFSZ && ulimit -f %d && exec "$@"`, bytes/512), "sh"}, sweep("--batch", "4")...)...)
	}
	l := newSite(t, sweepStudy)
	l.finish(cramped(l, 20_000), 1, "beastdb: save to trials.duckdb", "ile too large")
	if entries, _ := os.ReadDir(l.dir); len(entries) != 1 {
		t.Errorf("a file that could not be made left %v", entries)
	}

	l.finish(l.start(sweep("--shard", "0/50")...), 0)
	saved := l.wholeTrials()
	for _, room := range []int64{-100_000, 0} {
		info, err := os.Stat(l.db)
		l.must(err)
		l.finish(cramped(l, info.Size()+room), 1, "beastdb: save to trials.duckdb", "ile too large")
		now := l.wholeTrials()
		if now < saved {
			t.Fatalf("%d trials were saved, and now there are %d", saved, now)
		}
		saved = now
	}
	l.finish(l.start(sweep()...), 0)
	l.wantUnbrokenBits()
}
