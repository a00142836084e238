package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"beastdb/engine"
	"beastdb/engine/lab/internal/runner"
	"beastdb/engine/lab/internal/study"
	"beastdb/kernels/device"
)

// RunOptions say where and how a study runs. None of them changes a trial's id.
type RunOptions struct {
	Device device.Choice
	// Batch is the most rows to run at once, which changes speed and memory only. At 0, it suits the device.
	Batch int
	// Shard is I/N, to run only part I of N, counting from 0.
	Shard string
	// Base is the path of the database that this one will be merged into. Its trials are skipped, and its vectors
	// and settings used.
	Base string
	// MixPrecision lets a study be finished in another precision than it was begun in.
	MixPrecision bool
	// CommitInterval is how long a finished trial may wait to be saved: 2 seconds, unless given.
	CommitInterval time.Duration
}

// MaxShards is the most parts that a study can be cut in.
const MaxShards = study.MaxShards

// Check finds the faults in the options that need no study and no device. Run makes the same check.
func (o RunOptions) Check() error {
	if _, err := os.Stat(o.Base); o.Base != "" && err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	return cmp.Or(checkBatch(o.Batch), o.Device.Check())
}

// IsPart says whether the run leaves some of the study to other shards or databases.
func (o RunOptions) IsPart() bool {
	shard, _ := study.ParseShard(cmp.Or(o.Shard, "0/1")) // Run reports the fault
	return o.Base != "" || shard != study.Whole
}

func checkBatch(batch int) error {
	if batch < 0 || batch > engine.MaxBatch {
		return fmt.Errorf("--batch must be from 1 to %d", engine.MaxBatch)
	}
	return nil
}

// Tally counts a run's trials on one model.
type Tally struct {
	Model    string
	Planned  int // in the study, or in the shard
	Earlier  int // that were stored before the run
	Excluded int // of those, the ones in excluded runs
	New      int // that the run saved
	Failed   int // of those, the ones without a result
	Reread   int // of Earlier, the ones that the run added readouts to
}

// Run stores every trial of the study that the database lacks, so calling it again resumes. Once the study is whole,
// it fits any probes. The tallies hold beside an error too.
func (l *Lab) Run(ctx context.Context, s *Study, options RunOptions) (tallies []Tally, err error) {
	if err := l.db.CheckWritable(ctx); err != nil {
		return nil, err
	}
	whole := options.Base == ""
	err = l.eachModel(ctx, s.parsed, options, func(plan *runner.Plan, settings runner.Settings) error {
		started := time.Now()
		tally, err := plan.Run(ctx, settings)
		l.tell.idle()
		tallies, whole = append(tallies, Tally(tally)), whole && plan.IsWhole()
		if err == nil || tally.New > 0 || errors.Is(err, context.Canceled) {
			l.tellTally(Tally(tally), time.Since(started))
		}
		return err
	})
	if err != nil || !whole {
		return tallies, err
	}
	return tallies, l.fitDueProbes(ctx)
}

func (l *Lab) tellTally(tally Tally, took time.Duration) {
	line := fmt.Sprintf("%s: %d new trials in %s (%v)", tally.Model, tally.New, l.db, took.Round(100*time.Millisecond))
	if tally.Earlier > 0 {
		line += fmt.Sprintf("; %d were there already", tally.Earlier)
	}
	if tally.Reread > 0 {
		line += fmt.Sprintf(", and %d of those got their readouts", tally.Reread)
	}
	if left := tally.Planned - tally.Earlier - tally.New; left > 0 {
		line += fmt.Sprintf("; the same command runs the other %d", left)
	}
	l.tell.note("%s", line)
	if tally.Failed > 0 {
		l.tell.Warnf("%d trials failed, as when a strength overflows; they are stored as failed, and never count as a no", tally.Failed)
	}
	if tally.Excluded > 0 {
		l.tell.Warnf("%d of the study's trials are in excluded runs, and are not run again; another seed draws new ones", tally.Excluded)
	}
}
