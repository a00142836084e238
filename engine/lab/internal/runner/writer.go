package runner

import (
	"context"
	"fmt"
	"time"

	"beastdb/engine"
	"beastdb/schema"
	"beastdb/schema/store"
)

const (
	// queuedOutcomes is also the most trials in a commit, so that memory does not grow with the pace.
	queuedOutcomes = 4096
	// lockPatience outlasts a query or another run's commit. What waits for it is not yet on disk.
	lockPatience = 2 * time.Second
)

// A writer scores and commits outcomes beside the engine, and holds the file only while it commits.
type writer struct {
	*recorder
	outcomes chan *outcome
	stopped  chan struct{}
	err      error // set before stopped closes

	unsaved        []schema.Row
	trials, failed int // in unsaved
	// holder is the process that kept the last commit out of the file, if one did.
	holder string
}

// startWriter first stores the provenance.
func startWriter(ctx context.Context, r *run, provenance []schema.Row) (*writer, error) {
	w := &writer{recorder: newRecorder(r), outcomes: make(chan *outcome, queuedOutcomes), stopped: make(chan struct{}), unsaved: provenance}
	if err := w.commit(ctx); err != nil {
		return nil, err
	}
	go func() {
		defer close(w.stopped)
		// An interruption stops the engine, and what it has finished is still saved.
		w.err = w.write(context.WithoutCancel(ctx))
	}()
	return w, nil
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
			if w.trials++; o.result.Finish == engine.Failed {
				w.failed++
			}
			if w.trials < queuedOutcomes {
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

func (w *writer) commit(ctx context.Context) error {
	if len(w.unsaved) == 0 && w.holder == "" {
		return nil
	}
	patience := lockPatience
	if w.holder != "" {
		patience = 0
	}
	saved, err := w.DB.Save(store.WithPatience(ctx, patience), w.unsaved)
	if err != nil {
		return fmt.Errorf("save to %s: %w", w.DB, err)
	}
	w.tell(saved.Busy)
	w.tally.New, w.tally.Earlier = w.tally.New+w.trials-saved.Known, w.tally.Earlier+saved.Known
	w.tally.Failed += w.failed
	w.unsaved, w.trials, w.failed = nil, 0, 0
	return nil
}

// tell speaks when a process gets in the way, and when the way is clear again.
func (w *writer) tell(busy *store.BusyError) {
	switch {
	case busy != nil && busy.Holder != w.holder:
		w.holder = busy.Holder
		w.Observer.Warnf("%s is held by %s; the run goes on, and keeps its results in %s until the file is free",
			w.DB, w.holder, w.DB.Pending())
	case busy == nil && w.holder != "":
		w.holder = ""
		w.Observer.Warnf("%s is free again, and now has the results that were kept", w.DB)
	}
}
