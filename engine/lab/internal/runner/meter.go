package runner

import (
	"context"

	"beastdb/engine"
)

// A meter turns the engine's count of requests into progress through a stage.
type meter struct {
	observer     Observer
	stage        string
	total, shown int
	done         float64
	// perRequest is how much of the stage each running request stands for.
	perRequest float64
}

func (m *meter) begin(stage string, total int) {
	*m = meter{observer: m.observer, stage: stage, total: total}
	m.observer.Progress(stage, 0, total)
}

func (m *meter) step(underway float64) {
	if now := min(int(m.done+underway*m.perRequest+1e-6), m.total); now > m.shown {
		m.shown = now
		m.observer.Progress(m.stage, now, m.total)
	}
}

// compute runs requests that together stand for so many of the stage's units.
func (r *run) compute(ctx context.Context, requests []engine.Request, units int, done func(int, engine.Result) error) error {
	if len(requests) == 0 {
		return nil
	}
	r.meter.perRequest = float64(units) / float64(len(requests))
	return r.engine.Run(ctx, requests, func(index int, result engine.Result) error {
		r.meter.done += r.meter.perRequest
		return done(index, result)
	})
}
