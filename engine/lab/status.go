package lab

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"beastdb/schema"
	"beastdb/schema/store"
)

// Run is one run or import, with what it has saved.
type Run struct {
	ID       string    `db:"run_id"`
	Study    string    `db:"name"`
	Model    string    `db:"model"`
	ModelID  string    `db:"model_id"`
	Design   string    `db:"design_sha256"`
	Shard    string    `db:"shard"`
	Started  time.Time `db:"started_at"`
	Planned  int64     `db:"planned"` // 0 for an import
	Reused   int64     `db:"reused"`
	Trials   int64     `db:"trials"`
	Failed   int64     `db:"failed"`
	Excluded string    `db:"reason"`
	// LastReply is when its latest reply was first scored, which is as it finished.
	LastReply *time.Time `db:"last_reply"`
}

// Status is how far the work in a database has come.
type Status struct {
	Runs    []Run // the oldest first
	Studies []StudyStatus
	// Unmerged counts, for each shard's file, the trials that the database lacks.
	Unmerged map[string]int64
}

// Status works during a run, and counts pending results. It also counts any shards, which are databases that will be
// merged into this one.
func (l *Lab) Status(ctx context.Context, shards ...string) (Status, error) {
	runs, err := readRuns(ctx, l.db)
	// The first merge makes the database.
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || len(shards) == 0) {
		return Status{}, err
	}
	unmerged := map[string]int64{}
	for _, shard := range shards {
		own, err := readRuns(ctx, store.Open(shard))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Status{}, err
		}
		runs, unmerged[shard] = joinRuns(runs, own)
	}
	return Status{runs, studiesOf(runs), unmerged}, nil
}

func readRuns(ctx context.Context, db *store.DB) (runs []Run, err error) {
	err = db.View(ctx, func(tx *store.Tx) (err error) {
		runs, err = store.Select[Run](tx, schema.Statement("run_progress"))
		return err
	})
	return runs, err
}

// joinRuns adds a shard's runs to those of the database that it goes into, and counts the trials that are not merged yet.
func joinRuns(runs, shard []Run) (joined []Run, unmerged int64) {
	for _, run := range shard {
		i := slices.IndexFunc(runs, func(merged Run) bool { return merged.ID == run.ID })
		if i < 0 {
			runs, unmerged = append(runs, run), unmerged+run.Trials
		} else if run.Trials > runs[i].Trials {
			unmerged += run.Trials - runs[i].Trials
			runs[i].Trials, runs[i].Failed, runs[i].LastReply = run.Trials, run.Failed, run.LastReply
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return runs, unmerged
}

// Pace is the run's trials a second, or 0 if that is not known.
func (r Run) Pace() float64 {
	if r.Planned == 0 || r.LastReply == nil || !r.LastReply.After(r.Started) {
		return 0
	}
	return float64(r.Trials) / r.LastReply.Sub(r.Started).Seconds()
}

// StudyStatus is of the latest design of one name on one model.
type StudyStatus struct {
	Latest        Run
	Planned, Done int64
	// Pace sums that of each shard's latest run.
	Pace      float64
	LastReply time.Time
}

// studiesOf groups runs, which come oldest first.
func studiesOf(runs []Run) (studies []StudyStatus) {
	type key struct{ study, model string }
	seen := map[key]bool{}
	for _, run := range slices.Backward(runs) {
		if k := (key{run.Study, run.ModelID}); run.Planned > 0 && !seen[k] {
			seen[k], studies = true, append(studies, statusOf(run, runs))
		}
	}
	slices.Reverse(studies)
	return studies
}

// statusOf needs no trial ids: a run found some of its shard stored, and every run of that shard
// since has added only others.
func statusOf(latest Run, runs []Run) StudyStatus {
	s := StudyStatus{Latest: latest, Planned: latest.Planned}
	since, done := map[string]int64{}, map[string]int64{}
	for _, run := range slices.Backward(runs) {
		if run.Design != latest.Design || run.ModelID != latest.ModelID {
			continue
		}
		if _, later := since[run.Shard]; !later && cutOf(run.Shard) == cutOf(latest.Shard) {
			s.Pace += run.Pace()
		}
		since[run.Shard] += run.Trials
		done[run.Shard] = max(done[run.Shard], run.Reused+since[run.Shard])
		if last := cmp.Or(run.LastReply, &time.Time{}); last.After(s.LastReply) {
			s.LastReply = *last
		}
	}
	// Shards add up only within one way of cutting the study.
	byCut := map[string]int64{}
	for shard, trials := range done {
		byCut[cutOf(shard)] += trials
		s.Done = min(max(s.Done, byCut[cutOf(shard)]), s.Planned)
	}
	return s
}

func cutOf(shard string) string {
	_, count, _ := strings.Cut(shard, "/")
	return count
}
