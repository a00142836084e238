package grade

import (
	"cmp"
	"context"
	"time"

	"beastdb/schema"
	"beastdb/schema/store"
)

const savingInterval = 2 * time.Second

// Saver stores verdicts in batches.
type Saver struct {
	db      *store.DB
	waiting []schema.Row
	saved   time.Time
}

// NewSaver serves one goroutine.
func NewSaver(db *store.DB) *Saver { return &Saver{db: db, saved: time.Now()} }

// Add stores the verdict soon.
func (s *Saver) Add(verdict schema.Row) error {
	s.waiting = append(s.waiting, verdict)
	if time.Since(s.saved) < savingInterval {
		return nil
	}
	return s.save()
}

// Flush stores what waits, even after an interrupt, and ends the job.
func (s *Saver) Flush() error { return cmp.Or(s.save(), s.db.Flush(context.Background())) }

func (s *Saver) save() error {
	if len(s.waiting) == 0 {
		return nil
	}
	err := s.db.Save(context.Background(), s.waiting)
	s.saved = time.Now()
	if err == nil {
		s.waiting = nil
	}
	return err
}
