package grade

import (
	"context"
	"errors"
	"time"

	"beastdb/schema"
	"beastdb/schema/store"
)

const (
	savingInterval = 2 * time.Second
	// finalPatience outlasts most queries, since the verdicts that wait may have been paid for.
	finalPatience = 5 * time.Minute
)

// Saver stores verdicts in batches, and holds them while another program has the file open.
type Saver struct {
	db      *store.DB
	waiting []schema.Row
	saved   time.Time
}

// NewSaver serves one goroutine.
func NewSaver(db *store.DB) *Saver { return &Saver{db: db, saved: time.Now()} }

// Add stores the verdict soon.
func (s *Saver) Add(verdict schema.Verdict) error {
	s.waiting = append(s.waiting, verdict)
	if time.Since(s.saved) < savingInterval {
		return nil
	}
	err := s.save(0)
	if _, busy := errors.AsType[*store.BusyError](err); busy {
		return nil
	}
	return err
}

// Flush stores what waits, even after an interrupt. If the file is busy, it says so once and waits on.
func (s *Saver) Flush(notify func(busy error)) error {
	err := s.save(time.Second)
	if _, busy := errors.AsType[*store.BusyError](err); busy {
		notify(err)
		return s.save(finalPatience)
	}
	return err
}

func (s *Saver) save(patience time.Duration) error {
	if len(s.waiting) == 0 {
		return nil
	}
	err := s.db.Update(store.WithPatience(context.Background(), patience), func(tx *store.Tx) error {
		_, err := tx.Add(s.waiting...)
		return err
	})
	s.saved = time.Now()
	if err == nil {
		s.waiting = nil
	}
	return err
}
