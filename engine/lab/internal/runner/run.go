package runner

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"beastdb/engine"
	"beastdb/engine/lab/internal/build"
	"beastdb/engine/lab/internal/grade"
	"beastdb/engine/lab/internal/study"
	"beastdb/kernels"
	"beastdb/queries"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Settings say where and how a plan runs. None of them changes a trial's id.
type Settings struct {
	DB *store.DB
	// Base, if given, is the database that DB will be merged into. What it holds counts as stored.
	Base    *store.DB
	ModelID string // from the checkpoint's Fetch
	Backend kernels.Backend
	Batch   int
	// MixPrecision lets a study be finished in another precision than it was begun in.
	MixPrecision bool
	// CommitInterval is how long a finished trial may wait to be saved.
	CommitInterval time.Duration
	Observer       Observer
}

// An Observer hears how a run is going, from more than one goroutine.
type Observer interface {
	Progress(stage string, done, total int)
	Warnf(format string, args ...any)
}

// Tally counts a plan's trials.
type Tally struct {
	Model    string
	Planned  int
	Earlier  int // that were stored before the run
	Excluded int // of those, the ones in excluded runs
	New      int // that the run saved
	Failed   int // of those, the ones without a result
	Reread   int // of Earlier, the ones that the run added readouts to
}

// A run is a plan under way.
type run struct {
	*Plan
	Settings
	id         string
	info       kernels.Info
	scorer     *grade.Rules
	stops      []int32
	answers    [][]int32 // the tokens that read yes, and no
	everyLayer []int

	held    held
	banks   map[*study.Vectors]*bank
	wanted  map[*bank]map[slot]bool
	missing int
	// borrowed are the stored trials that no run which this one resumes has made. asksAnew says that the study never asked for one of them before.
	borrowed []trialKey
	asksAnew bool
	tally    Tally

	engine *engine.Engine
	meter  meter
}

func (p *Plan) start(settings Settings) *run {
	c := p.Checkpoint
	r := &run{
		Plan: p, Settings: settings, id: strings.ToLower(rand.Text()[:16]),
		info: settings.Backend.Info(), scorer: grade.DefaultRules(), stops: c.StopTokens(),
		answers: [][]int32{c.TokensReading("yes"), c.TokensReading("no")},
		tally:   Tally{Model: c.Name, Planned: p.Trials},
		banks:   map[*study.Vectors]*bank{}, wanted: map[*bank]map[slot]bool{}, meter: meter{observer: settings.Observer},
	}
	for layer := range c.Layers {
		r.everyLayer = append(r.everyLayer, layer)
	}
	return r
}

// Run stores every trial of the plan that the database lacks. The tally holds beside an error too.
func (p *Plan) Run(ctx context.Context, settings Settings) (Tally, error) {
	r := p.start(settings)
	err := r.runMissing(ctx)
	// A failure to save outranks an interruption, which would otherwise read as "all is saved".
	if unflushed := r.DB.Flush(ctx); unflushed != nil && (err == nil || errors.Is(err, context.Canceled)) {
		err = fmt.Errorf("save to %s: %w", r.DB, unflushed)
	}
	return r.tally, err
}

func (r *run) runMissing(ctx context.Context) error {
	record, err := r.record()
	if err != nil {
		return err
	}
	err = r.view(ctx, func(tx *store.Tx) error {
		return errors.Join(r.held.read(tx, record, r.info.Precision), r.held.unlike.read(tx, record))
	})
	if err != nil {
		return err
	}
	if err := r.survey(ctx); err != nil {
		return err
	}
	if r.missing == 0 && !r.leavesRecord() {
		return r.save(ctx, nil) // which makes the file, or brings its views up to date
	}
	if r.missing == 0 {
		return r.begin(ctx, record, nil)
	}
	if len(r.held.replies)+len(r.held.replyTokens) > 0 {
		if err := r.view(ctx, func(tx *store.Tx) error { return r.held.readReplies(tx, r.ModelID) }); err != nil {
			return err
		}
	}
	return r.withEngine(ctx, func() error {
		if err := r.begin(ctx, record, r.study.Primary); err != nil {
			return err
		}
		w := startWriter(ctx, r)
		generated := r.generate(ctx, w.add)
		if err := w.close(); err != nil {
			return err
		}
		return generated
	})
}

// leavesRecord says whether the run is stored. One with no trial to make is stored if it is the first of its study to ask
// for some, and if it is a shard, which tells a merge that it is not missing.
func (r *run) leavesRecord() bool { return r.missing > 0 || r.asksAnew || !r.IsWhole() }

// Try runs every trial of the plan, and hands back the rows that Run would store.
func (p *Plan) Try(ctx context.Context, settings Settings) (rows []schema.Row, err error) {
	r := p.start(settings)
	for source := range r.slots {
		if source.Import == study.Stored {
			err = errors.Join(err, r.view(ctx, func(tx *store.Tx) error { return r.held.readImported(tx, r.ModelID) }))
		}
	}
	if err == nil {
		err = r.survey(ctx)
	}
	if err != nil {
		return nil, err
	}
	recorder := newRecorder(r)
	err = r.withEngine(ctx, func() error {
		return r.generate(ctx, func(o *outcome) error {
			rows = append(rows, recorder.rows(o)...)
			return nil
		})
	})
	return rows, err
}

// withEngine loads the model and extracts the vectors, for the length of work.
func (r *run) withEngine(ctx context.Context, work func() error) (err error) {
	options := r.options(r.Batch)
	options.Progress = r.meter.step
	if r.engine, err = engine.Load(ctx, r.Checkpoint, r.Backend, options); err != nil {
		return err
	}
	defer r.engine.Close()
	if batch := r.engine.Memory().Batch; batch < r.Batch {
		r.Observer.Warnf("the memory holds a batch of %d, not %d", batch, r.Batch)
	}
	for b, slots := range r.wanted {
		if b.source.Import == "" && len(slots) > 0 {
			if err := r.extract(ctx, b, slots); err != nil {
				return err
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.courses)) {
		if c := r.courses[key]; !c.isGiven() && len(c.wanted) > 0 {
			if err := r.makeCourse(ctx, c); err != nil {
				return fmt.Errorf("directions.%s: %w", c.Name, err)
			}
		}
	}
	return work()
}

// record is the run's row, as far as it is known before the survey.
func (r *run) record() (schema.Run, error) {
	c := r.Checkpoint
	design, err := r.study.Design(c.Name)
	return schema.Run{
		ID: r.id, Kind: "run", Name: r.study.Name, ModelID: r.ModelID, StartedAt: time.Now(),
		StudyText: r.study.Text, Design: design, DesignSHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(design))),
		PlannedTrials: new(int64(r.schedule.Trials)), Shard: r.shard.String(), Scorer: r.scorer.Grader().Name,
		TokenizerSHA256: c.TokenizerSHA256, TemplateSHA256: c.TemplateSHA256, StopTokens: r.stops, StopText: c.Until,
		Version: build.Version, Backend: r.info.Name, Hardware: r.info.Hardware,
	}, err
}

// begin saves the rows that go before the first trial.
func (r *run) begin(ctx context.Context, record schema.Run, primary []queries.Query) error {
	rows := queries.Preregister(r.id, primary)
	record.StartedAt, record.ReusedTrials = time.Now(), new(int64(r.tally.Earlier))
	rows = append(rows, ModelRow(r.Checkpoint, r.ModelID), r.scorer.Grader(), record)
	for _, key := range r.borrowed {
		rows = append(rows, schema.TrialRequest{RunID: r.id, TrialID: hex.EncodeToString(key[:])})
	}
	return r.save(ctx, rows)
}

// ModelRow describes a checkpoint whose Fetch gave id.
func ModelRow(c *engine.Checkpoint, id string) schema.Model {
	return schema.Model{ID: id, Name: c.Name, Revision: c.Revision, Family: c.Family, Layers: &c.Layers, Width: &c.Width, Licence: c.Licence}
}
