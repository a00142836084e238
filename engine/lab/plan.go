package lab

import (
	"cmp"
	"context"
	"time"

	"beastdb/engine"
	"beastdb/engine/lab/internal/runner"
	"beastdb/engine/lab/internal/study"
	"beastdb/schema/store"
)

// Plan is what a study would run on one model.
type Plan struct {
	Model, Family string
	Blocks, Width int
	Trials        int
	Layers        []int // that are injected
	Memory        engine.Memory
	Parts         []Part
	// ReadoutBytes is the most that the readouts take in the database, before compression.
	ReadoutBytes int64
	Findable     *Findable // nil without an injection experiment
}

// MaxReadoutBytes is the most that a study's readouts may take for one model.
const MaxReadoutBytes = runner.MaxReadoutBytes

// Part is the trials of one experiment and arm.
type Part struct {
	Experiment, Arm string
	Trials          map[string]int // by condition: concept, random or none
	// The rest is one of their prompts, an injected one if there is any, cut where its injection starts and ends.
	Before, Injected, After string
	ThroughReply            bool
	Tokens                  int
	Options                 []string
	// Edits words each set of edits that some of them have, and Readouts what is read of the first.
	Edits, Readouts []string
}

// Plan lays the study out for each of its models, and runs nothing. If a model does not fit the device, the plans
// are still given, beside the error.
func (l *Lab) Plan(ctx context.Context, s *Study, options RunOptions) (all []Plan, err error) {
	err = l.withPlans(ctx, s.parsed, options, func(plans []*runner.Plan, settings runner.Settings) (tooLarge error) {
		for _, p := range plans {
			c := p.Checkpoint
			memory, err := p.Memory(settings)
			tooLarge = cmp.Or(tooLarge, err)
			plan := Plan{
				Model: c.Name, Family: c.Family, Blocks: c.Layers, Width: c.Width,
				Trials: p.Trials, Layers: p.Layers, Memory: memory, ReadoutBytes: p.ReadoutBytes,
			}
			for _, part := range p.Parts {
				plan.Parts = append(plan.Parts, Part(part))
			}
			if in := s.parsed.Injection; in != nil {
				if plan.Findable, err = findable(ctx, in, c.Layers, s.parsed.Generation.Temperature); err != nil {
					return err
				}
			}
			all = append(all, plan)
		}
		return tooLarge
	})
	return all, err
}

// Frozen is a study for one model, with all that it would look up written in. It gives the same trials on any
// machine, beside any database.
type Frozen struct {
	Model string // with its revision, if it is from the hub
	Text  string // for ParseStudy
}

// Freeze checks a study that is to run elsewhere, in shards, and fixes it for each of its models. With fetch, it also
// downloads and checks their weights.
func (l *Lab) Freeze(ctx context.Context, s *Study, fetch bool) ([]Frozen, error) {
	if err := l.db.CheckWritable(ctx); err != nil {
		return nil, err
	}
	plans, err := l.plan(ctx, l.db, s.parsed, study.Whole)
	defer closePlans(plans)
	if err != nil {
		return nil, err
	}
	frozen := make([]Frozen, len(plans))
	for i, plan := range plans {
		frozen[i].Model = s.parsed.Models[i]
		if c := plan.Checkpoint; c.Revision != "" {
			frozen[i].Model = c.Name + "@" + c.Revision
		}
		frozen[i].Text, err = plan.PinnedText()
		if err == nil && fetch {
			_, err = l.fetch(ctx, plan.Checkpoint)
		}
		if err != nil {
			return nil, err
		}
	}
	return frozen, nil
}

// withPlans holds the study's plans and the device for the length of work. No weights are fetched yet.
func (l *Lab) withPlans(ctx context.Context, s *study.Study, options RunOptions, work func([]*runner.Plan, runner.Settings) error) error {
	shard, err := study.ParseShard(cmp.Or(options.Shard, "0/1"))
	if err != nil {
		return err
	}
	if err := options.Check(); err != nil {
		return err
	}
	settings := runner.Settings{
		DB: l.db, Batch: options.Batch, MixPrecision: options.MixPrecision,
		CommitInterval: cmp.Or(options.CommitInterval, 2*time.Second), Observer: l.tell,
	}
	if options.Base != "" {
		settings.Base = store.Open(options.Base)
	}
	plans, err := l.plan(ctx, cmp.Or(settings.Base, l.db), s, shard)
	defer closePlans(plans)
	if err != nil {
		return err
	}
	if settings.Backend, err = l.openDevice(options.Device); err != nil {
		return err
	}
	defer settings.Backend.Close()
	defer l.tell.idle()
	return work(plans, settings)
}

// eachModel sees that every model fits the device, then fetches each in turn for work.
func (l *Lab) eachModel(ctx context.Context, s *study.Study, options RunOptions, work func(*runner.Plan, runner.Settings) error) error {
	return l.withPlans(ctx, s, options, func(plans []*runner.Plan, settings runner.Settings) (err error) {
		for _, plan := range plans {
			if _, err := plan.Memory(settings); err != nil {
				return err
			}
		}
		for _, plan := range plans {
			if settings.ModelID, err = l.fetch(ctx, plan.Checkpoint); err != nil {
				return err
			}
			if err := work(plan, settings); err != nil {
				return err
			}
			plan.Checkpoint.Close() // frees its mapped weights before the next model's are read
		}
		return nil
	})
}

// plan takes what the study leaves to earlier results from db. The caller closes the plans, beside an error too.
func (l *Lab) plan(ctx context.Context, db *store.DB, s *study.Study, shard study.Shard) (plans []*runner.Plan, err error) {
	alone := shard != study.Whole && db == l.db
	for _, name := range s.Models {
		checkpoint, err := engine.OpenAs(ctx, name, s.Format())
		if err != nil {
			return plans, err
		}
		var plan *runner.Plan
		pinned, err := l.pinSettings(ctx, db, s, checkpoint, alone)
		if err == nil {
			plan, err = runner.NewPlan(pinned, checkpoint, shard)
		}
		if err != nil {
			checkpoint.Close()
			return plans, err
		}
		for _, warning := range plan.Warnings {
			l.tell.Warnf("%s: %s", checkpoint.Name, warning)
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

func closePlans(plans []*runner.Plan) {
	for _, plan := range plans {
		plan.Checkpoint.Close()
	}
}
