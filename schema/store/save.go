package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"beastdb/schema"
)

// Saved says what became of the rows given to Save.
type Saved struct {
	// Known counts the trials that another run had stored meanwhile.
	Known int
	// Busy, unless nil, is why the rows went to the file's pending folder.
	Busy *BusyError
}

// Save puts whole trials, with the rows that they need, safely on disk: in the file, or in its
// pending folder if another process holds the file. The next Update commits what is pending.
func (db *DB) Save(ctx context.Context, rows []schema.Row) (saved Saved, err error) {
	err = db.Update(ctx, func(tx *Tx) (err error) {
		saved.Known, err = tx.addBatches(rows)
		return err
	})
	busy, held := errors.AsType[*BusyError](err)
	if !held {
		return saved, err
	}
	if len(rows) > 0 {
		if err := db.spool(rows); err != nil {
			return saved, fmt.Errorf("%s holds the file, and the results cannot be kept beside it: %w", busy.Holder, err)
		}
	}
	return Saved{Busy: busy}, nil
}

// addBatches adds each trial from the first batch that has it, unless it is stored. Otherwise the
// verdict on one run's reply could be filed under another's.
func (tx *Tx) addBatches(batches ...[]schema.Row) (skipped int, err error) {
	stored, err := Select[string](tx, "SELECT trial_id FROM trials SEMI JOIN (SELECT unnest(?::VARCHAR[]) AS trial_id) USING (trial_id)",
		trialIDs(slices.Concat(batches...)))
	if err != nil {
		return 0, err
	}
	known := map[string]bool{}
	var fresh []schema.Row
	for _, batch := range batches {
		for _, id := range stored {
			known[id] = true
		}
		for _, row := range batch {
			switch id, isTrial := trialOf(row); {
			case !known[id]:
				fresh = append(fresh, row)
			case isTrial:
				skipped++
			}
		}
		stored = trialIDs(batch)
	}
	_, err = tx.Add(fresh...)
	return skipped, err
}

// trialOf gives the id of the trial that a row is, or that it belongs to.
func trialOf(row schema.Row) (id string, isTrial bool) {
	switch row := row.(type) {
	case schema.Trial:
		return row.ID, true
	case schema.Verdict:
		return row.TrialID, false
	case schema.Activation:
		return row.TrialID, false
	}
	return "", false
}

func trialIDs(rows []schema.Row) []string {
	ids := []string{}
	for _, row := range rows {
		if id, isTrial := trialOf(row); isTrial {
			ids = append(ids, id)
		}
	}
	return ids
}
