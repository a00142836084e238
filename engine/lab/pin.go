package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
	"beastdb/schema/store"
)

// pinSettings gives the study with whatever it reads from one model's earlier results filled in, and says what that is.
// A lone shard has only its own database to go by.
func (l *Lab) pinSettings(ctx context.Context, db *store.DB, s *study.Study, checkpoint *engine.Checkpoint, loneShard bool) (*study.Study, error) {
	if s.Framing == nil {
		return s, nil
	}
	var runs []study.Best
	if s.SeeksBest() {
		if loneShard {
			return nil, errors.New("shards of a framing test must agree on their setting: give framing.layer and framing.strength, " +
				"or the database that they will be merged into with --base")
		}
		var err error
		if runs, err = l.bestSettings(ctx, db, s, checkpoint); err != nil {
			return nil, fmt.Errorf("looking for the best setting: %w", err)
		}
	}
	pinned, err := s.Pin(runs)
	if err != nil {
		return nil, err
	}
	l.tell.note("%s: framing at %s", checkpoint.Name, pinned.Framing.Setting())
	return pinned, nil
}

func (l *Lab) bestSettings(ctx context.Context, db *store.DB, s *study.Study, checkpoint *engine.Checkpoint) ([]study.Best, error) {
	var runs []study.Best
	err := db.View(ctx, func(tx *store.Tx) (err error) {
		runs, err = store.Select[study.Best](tx, schema.Statement("best_settings"), checkpoint.Layers, checkpoint.Width, s.Text)
		return err
	})
	// Telling models of one shape apart takes their weights, which a dry run otherwise does not fetch.
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(runs) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	modelID, err := l.fetch(ctx, checkpoint)
	return slices.DeleteFunc(runs, func(run study.Best) bool { return run.ModelID != modelID }), err
}
