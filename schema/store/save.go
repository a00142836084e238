package store

import (
	"context"
	"fmt"
	"os"
	"time"

	"beastdb/schema"
)

// Save puts rows safely on disk, where every reader counts them, at a cost that does not grow with the file. It waits for
// nobody. A trial's verdicts and activations go in one call with it. The job that saves ends with Flush.
func (db *DB) Save(ctx context.Context, rows []schema.Row) error {
	if db.lastSeen().write == "" && db.isMissing() {
		if err := db.Update(ctx, nil); err != nil {
			return err
		}
	}
	db.mutex.Lock()
	if !db.unflushed {
		db.unflushed, db.foldedAt = true, time.Now()
	}
	db.mutex.Unlock()
	write, lost := db.follow(ctx)
	if write == "" || len(rows) == 0 {
		return lost
	}
	err := Memory(ctx, func(tx *Tx) error {
		tables, err := tx.hold(rows)
		if err != nil {
			return err
		}
		return db.spool(tx, write, tables)
	})
	switch {
	case err != nil:
		return err
	case lost != nil:
		return fmt.Errorf("%w. Its latest results are in %s: move that folder beside the file, under the file's name and %s", lost, db.pendingName(), pendingEnding)
	}
	db.foldIfDue(ctx)
	return nil
}

// foldIfDue folds what waits into the file, beside the job. A fold copies the file, so it waits for results in
// proportion to that, and the cost for each trial stays level.
func (db *DB) foldIfDue(ctx context.Context) {
	const shareOfFile, leastBatchBytes = 4, 1 << 20 // every batch slows readers a little, however small it is
	const leastInterval = 10 * time.Second
	db.mutex.Lock()
	recent := time.Since(db.foldedAt) < leastInterval
	db.mutex.Unlock()
	info, err := os.Stat(db.path)
	if recent || err != nil {
		return
	}
	batches, _ := db.batches() // Flush reports what is wrong
	waiting := int64(0)
	for _, b := range batches {
		waiting += max(b.bytes, leastBatchBytes)
	}
	if waiting*shareOfFile < info.Size() || !db.folding.TryLock() {
		return
	}
	go func() {
		defer db.folding.Unlock()
		_ = db.Update(context.WithoutCancel(ctx), nil) // the results are safe, and Flush tries again
		db.mutex.Lock()
		defer db.mutex.Unlock()
		db.foldedAt = time.Now()
	}()
}

// Flush ends a job that saved: it makes the one file whole for any DuckDB client. It does so after an interrupt too.
func (db *DB) Flush(ctx context.Context) error {
	db.folding.Lock()
	defer db.folding.Unlock()
	db.mutex.Lock()
	unflushed := db.unflushed
	db.mutex.Unlock()
	if !unflushed && db.Pending() == "" { // another job on this handle may have flushed just before the last save
		return nil
	}
	err := db.Update(context.WithoutCancel(ctx), nil)
	db.mutex.Lock()
	db.unflushed, db.seen = false, sighting{}
	db.mutex.Unlock()
	if err != nil && db.Pending() != "" {
		return fmt.Errorf("%w. The results are safe in %s", err, db.pendingName())
	}
	return err
}
