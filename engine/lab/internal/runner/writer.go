package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"beastdb/engine"
	"beastdb/schema"
	"beastdb/schema/store"
)

// The queue of outcomes is also the most in a commit, so that memory does not grow with the pace.
const (
	queuedOutcomes     = 4096
	queuedReadoutBytes = 64 << 20
)

// A writer scores and commits outcomes beside the engine.
type writer struct {
	*recorder
	outcomes chan *outcome
	stopped  chan struct{}
	err      error // set before stopped closes

	unsaved                []schema.Row
	trials, failed, reread int // in unsaved
}

func startWriter(ctx context.Context, r *run) *writer {
	queued := min(queuedOutcomes, 1+queuedReadoutBytes/max(1, r.largestReadout))
	w := &writer{recorder: newRecorder(r), outcomes: make(chan *outcome, queued), stopped: make(chan struct{})}
	go func() {
		defer close(w.stopped)
		// An interruption stops the engine, and what it has finished is still saved.
		w.err = w.write(context.WithoutCancel(ctx))
	}()
	return w
}

func (w *writer) add(o *outcome) error {
	select {
	case <-w.stopped:
		return w.err
	default:
	}
	select {
	case <-w.stopped:
		return w.err
	case w.outcomes <- o:
		return nil
	}
}

// close saves what is left.
func (w *writer) close() error {
	close(w.outcomes)
	<-w.stopped
	w.warnOfAnswerMass()
	w.warnOfBudget()
	return w.err
}

func (w *writer) write(ctx context.Context) error {
	due := time.NewTimer(w.CommitInterval)
	defer due.Stop()
	for {
		select {
		case o, open := <-w.outcomes:
			if !open {
				return w.commit(ctx)
			}
			w.unsaved = append(w.unsaved, w.rows(o)...)
			w.count(o)
			if w.trials+w.reread < cap(w.outcomes) {
				continue
			}
		case <-due.C:
		}
		if err := w.commit(ctx); err != nil {
			return err
		}
		due.Reset(w.CommitInterval)
	}
}

func (w *writer) count(o *outcome) {
	switch failed := o.result.Finish == engine.Failed; {
	case o.stored && !failed:
		w.reread++
	case o.stored:
	case failed:
		w.trials, w.failed = w.trials+1, w.failed+1
	default:
		w.trials++
	}
}

func (w *writer) commit(ctx context.Context) error {
	if len(w.unsaved) == 0 {
		return nil
	}
	err := w.save(ctx, w.unsaved)
	if err != nil && !errors.Is(err, store.ErrMoved) {
		return err
	}
	w.tally.New, w.tally.Failed, w.tally.Reread = w.tally.New+w.trials, w.tally.Failed+w.failed, w.tally.Reread+w.reread
	w.unsaved, w.trials, w.failed, w.reread = nil, 0, 0, 0
	// Each commit has its own vectors, since a run on other hardware may be saving other components under their ids.
	clear(w.sent)
	return err
}

func (r *run) save(ctx context.Context, rows []schema.Row) error {
	if err := r.DB.Save(ctx, rows); err != nil {
		return fmt.Errorf("save to %s: %w", r.DB, err)
	}
	return nil
}
