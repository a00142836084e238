package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
	"beastdb/schema/store"
)

// pinSettings gives the study with whatever it reads from one model's earlier results filled in, and says what that is.
func (l *Lab) pinSettings(ctx context.Context, db *store.DB, s *study.Study, checkpoint *engine.Checkpoint) (*study.Study, error) {
	if s.Framing == nil {
		return s, nil
	}
	var runs []study.Best
	if s.SeeksBest() {
		var err error
		if runs, err = l.bestSettings(ctx, db, checkpoint); err != nil {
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

func (l *Lab) bestSettings(ctx context.Context, db *store.DB, checkpoint *engine.Checkpoint) (runs []study.Best, err error) {
	type row struct {
		ModelID  string   `db:"model_id"`
		Layer    int      `db:"layer"`
		Strength float64  `db:"strength"`
		Design   string   `db:"design"`
		Choosers []string `db:"choosers"`
		Odd      []string `db:"odd"`
		Source   string   `db:"source"`
	}
	var rows []row
	err = db.View(ctx, func(tx *store.Tx) (err error) {
		rows, err = store.Select[row](tx, schema.Statement("best_settings"), checkpoint.Layers, checkpoint.Width)
		return err
	})
	// Telling models of one shape apart takes their weights, which a dry run otherwise does not fetch.
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(rows) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	modelID, err := l.fetch(ctx, checkpoint)
	for _, r := range rows {
		if r.ModelID == modelID {
			runs = append(runs, study.Best{Layer: r.Layer, Strength: r.Strength, Design: r.Design, Choosers: r.Choosers, Others: r.Odd, Source: r.Source})
		}
	}
	return runs, err
}
