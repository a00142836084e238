package lab

import (
	"context"

	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Findings gives the rows of the findings query that a study of this name bears on, for every model that has run it.
func (l *Lab) Findings(ctx context.Context, s *Study) (store.Result, error) {
	return l.Query(ctx, Query{SQL: schema.Statement("study_findings"), Parameters: map[string]string{"study": s.Name()}})
}

// Findable is the smallest rise in detection, as a share, that an injection study finds four times in five.
// It is nil where the design can find none.
type Findable struct {
	OverAllCells *float64 `db:"over_all_cells"`
	InOneCell    *float64 `db:"in_one_cell"`
}

func findable(ctx context.Context, in *study.Injection, blocks int, temperature float64) (found *Findable, err error) {
	cells, err := in.Cells(blocks)
	if err != nil {
		return nil, err
	}
	err = store.Blank(ctx, func(tx *store.Tx) error {
		rows, err := store.Select[Findable](tx, schema.Statement("findable_effects"), len(in.Concepts), cells, in.Samples, in.RandomSamples, in.CleanTrials, temperature)
		if err == nil {
			found = &rows[0]
		}
		return err
	})
	return found, err
}
