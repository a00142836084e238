package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"beastdb/engine/lab/internal/runner"
	"beastdb/kernels/profile"
	"beastdb/schema/disk"
	"beastdb/schema/store"
)

// Benchmark is what Bench found. Scripts rely on the JSON names.
type Benchmark struct {
	Model    string `json:"model"`
	Backend  string `json:"backend"`
	Hardware string `json:"hardware"`
	Threads  int    `json:"threads"`

	Trials          int     `json:"trials"`
	Tokens          int     `json:"tokens"` // sampled or scored
	Seconds         float64 `json:"seconds"`
	TrialsPerSecond float64 `json:"trials_per_second"`
	TokensPerSecond float64 `json:"tokens_per_second"`

	GFLOPS        float64 `json:"gflops"`
	CeilingGFLOPS float64 `json:"ceiling_gflops"`
	Share         float64 `json:"share_of_ceiling"`

	Batch     int     `json:"batch"`
	MeanBatch float64 `json:"mean_batch"` // replies that advance in one step

	PeakBytes       int64 `json:"peak_bytes"`
	PeakDeviceBytes int64 `json:"peak_device_bytes,omitempty"`
	WeightBytes     int64 `json:"weight_bytes"`
	CacheBytes      int64 `json:"planned_cache_bytes"`

	Operations []profile.Operation `json:"operations"`
}

// Bench times a study on its one model as Run runs it, but into a database of its own, which it then removes. The time
// covers loading the weights, extracting the vectors, the trials and storing them.
func (l *Lab) Bench(ctx context.Context, s *Study, options RunOptions) (b *Benchmark, err error) {
	if len(s.parsed.Models) > 1 {
		return nil, errors.New("bench times one model, since peak memory is the whole process's; name one with --model")
	}
	err = l.eachModel(ctx, s.parsed, options, func(plan *runner.Plan, settings runner.Settings) (err error) {
		if plan.Trials == 0 {
			return fmt.Errorf("shard %s has no trials to time", options.Shard)
		}
		settings.Observer = progressOnly{l.tell}
		b, err = measure(ctx, plan, settings)
		return err
	})
	return b, err
}

// progressOnly drops the warnings about a study's results, since a benchmark keeps none.
type progressOnly struct{ *teller }

func (progressOnly) Warnf(string, ...any) {}

func measure(ctx context.Context, plan *runner.Plan, settings runner.Settings) (*Benchmark, error) {
	backend, info := settings.Backend, settings.Backend.Info()
	planned, err := plan.Memory(settings)
	if err != nil {
		return nil, err
	}
	before, err := profile.Ceiling(backend)
	if err != nil {
		return nil, fmt.Errorf("measure the ceiling: %w", err)
	}
	p := &profile.Profiler{Backend: backend, LeastFree: planned.Free}
	took, err := timeRun(ctx, plan, settings, p)
	if err != nil {
		return nil, err
	}
	// A busy neighbour during one measurement would lower the ceiling, and so raise the share.
	after, err := profile.Ceiling(backend)
	if err != nil {
		return nil, fmt.Errorf("measure the ceiling: %w", err)
	}

	b := &Benchmark{
		Model: plan.Checkpoint.Name, Backend: info.Name, Hardware: info.Hardware, Threads: info.Threads, Batch: planned.Batch,
		Trials: plan.Trials, Tokens: p.Tokens, Seconds: took.Seconds(), CeilingGFLOPS: max(before, after) / 1e9,
		GFLOPS: p.FLOPs() / 1e9 / took.Seconds(), WeightBytes: planned.Weights, CacheBytes: planned.Cache,
	}
	b.TrialsPerSecond, b.TokensPerSecond = float64(b.Trials)/b.Seconds, float64(b.Tokens)/b.Seconds
	b.Share, b.MeanBatch = b.GFLOPS/b.CeilingGFLOPS, float64(p.Tokens)/float64(max(1, p.Steps))
	if b.PeakBytes, err = peakResidentBytes(); err != nil {
		return nil, err
	}
	if p.OnGPU() {
		b.PeakDeviceBytes = planned.Free - p.LeastFree
		// Waiting for each operation slows a GPU down, so the operations are timed in a run of their own.
		if p, err = profile.Fenced(backend); err != nil {
			return nil, err
		}
		defer p.Free()
		if took, err = timeRun(ctx, plan, settings, p); err != nil {
			return nil, err
		}
	}
	b.Operations = p.Operations(took)
	return b, nil
}

func timeRun(ctx context.Context, plan *runner.Plan, settings runner.Settings, p *profile.Profiler) (time.Duration, error) {
	folder, remove, err := disk.Scratch(os.TempDir())
	if err != nil {
		return 0, err
	}
	defer remove()
	settings.DB, settings.Base, settings.Backend = store.Open(filepath.Join(folder, "trials.duckdb")), nil, p
	began := time.Now()
	tally, err := plan.Run(ctx, settings)
	if err == nil && tally.Failed > 0 {
		err = fmt.Errorf("%d of %d trials overflowed and ended early, so the time would mislead", tally.Failed, tally.New)
	}
	return time.Since(began), err
}

// peakResidentBytes counts mapped files too.
func peakResidentBytes() (int64, error) {
	var usage unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_SELF, &usage); err != nil {
		return 0, fmt.Errorf("measure memory: %w", err)
	}
	if runtime.GOOS == "darwin" {
		return usage.Maxrss, nil
	}
	return usage.Maxrss << 10, nil
}
