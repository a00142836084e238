package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beastdb/schema/store"
)

// MergeOptions say what to do where two files disagree on a trial or a verdict. By default, nothing is merged.
type MergeOptions struct {
	KeepFirst bool // settles each conflict for the database, or else for the earlier file
}

// Merge adds all that the files hold and the database lacks, all or nothing, then fits any probes that are due.
// Without files, it commits the results that wait beside the database. If results are given, the merge took place.
func (l *Lab) Merge(ctx context.Context, files []string, options MergeOptions) ([]store.Merged, error) {
	// A pattern such as *.duckdb takes in the database too.
	files = slices.DeleteFunc(slices.Clone(files), l.db.Owns)
	pending := l.db.Pending()
	if len(files) == 0 && pending == "" {
		return nil, fmt.Errorf("there is nothing to merge: name other files than %s, beside which no results wait", l.db)
	}
	results, err := l.db.Merge(ctx, files, options.KeepFirst)
	for _, result := range results {
		for _, c := range result.Conflicts {
			l.tell.note("conflict: %s differs on %d of its %s, such as %s, in %s", result.File, c.Rows, rowsOf(c.Table), c.Example, strings.Join(c.Columns, ", "))
		}
	}
	if errors.Is(err, store.ErrConflict) {
		return nil, errors.New("nothing was merged. Other hardware gives other bits, and so can be the cause; " +
			"--keep-first keeps the version of the database, or else of the earlier file")
	}
	if err != nil {
		return nil, err
	}
	if pending != "" && l.db.Pending() == "" {
		l.tell.note("committed the results in %s", pending)
	}
	if err := l.warnOfUnfinished(ctx); err != nil {
		return results, err
	}
	return results, l.fitDueProbes(ctx)
}

func rowsOf(table string) string {
	if table == "verdict_history" {
		return "verdicts"
	}
	return strings.TrimPrefix(table, "stored_")
}

// warnOfUnfinished keeps a forgotten or failed shard from passing unnoticed.
func (l *Lab) warnOfUnfinished(ctx context.Context) error {
	status, err := l.Status(ctx)
	for _, s := range status.Studies {
		if s.Done < s.Planned && s.Latest.Shard != "" {
			l.tell.Warnf("%s on %s has %d of its %d trials: a shard is missing or unfinished", s.Latest.Study, s.Latest.Model, s.Done, s.Planned)
		}
	}
	return err
}
