package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Merged says what one file brought.
type Merged struct {
	File string
	// Added counts the new rows of each table.
	Added map[string]int
	// Trials counts all of the file's, new or not.
	Trials    int
	Conflicts []Conflict
}

// Conflict is the rows of one table that two files hold under the same key, with different values.
type Conflict struct {
	Table   string   `db:"table_name"`
	Rows    int      `db:"rows"`
	Columns []string `db:"columns"` // that differ in any of them
	Example string   `db:"example"` // the key of one
}

// ErrConflict is why a merge was undone. The results beside it say what conflicts.
var ErrConflict = errors.New("the files conflict")

// Merge adds all that the files hold and the database lacks, and leaves them as they are. If anything
// conflicts it adds nothing, unless keepFirst is set: then the database, or else the earlier file,
// keeps its version, and what the other file says of a conflicting trial is left out with it.
func (db *DB) Merge(ctx context.Context, files []string, keepFirst bool) (results []Merged, err error) {
	var sources []*DB
	for _, name := range files {
		switch source := Open(name); {
		case db.Owns(name):
			return nil, fmt.Errorf("%s cannot be merged into itself", name)
		case source.isMissing():
			return nil, fmt.Errorf("%s: no such file", name)
		case !slices.ContainsFunc(sources, func(earlier *DB) bool { return earlier.path == source.path }):
			sources = append(sources, source)
		}
	}
	err = db.Update(ctx, func(tx *Tx) error {
		return tx.KeepingTrialsApart(func() error {
			conflicting := false
			for _, source := range sources {
				result, err := tx.mergeFile(source)
				if err != nil {
					return fmt.Errorf("merge %s: %w", source.name, err)
				}
				results, conflicting = append(results, result), conflicting || len(result.Conflicts) > 0
				db.warn(source.Warnings()...)
			}
			if conflicting && !keepFirst {
				return ErrConflict
			}
			return nil
		})
	})
	return results, err
}

func (tx *Tx) mergeFile(source *DB) (Merged, error) {
	result := Merged{File: source.name}
	release, err := tx.mount(source, "source", "theirs")
	if err != nil {
		return result, err
	}
	defer release()
	sources := map[string]string{}
	for _, table := range factTables() {
		filled, err := Select[bool](tx, "SELECT EXISTS (FROM memory.theirs."+table.name+")")
		if err != nil {
			return result, err
		}
		if filled[0] {
			sources[table.name] = fmt.Sprintf("(SELECT %s, 'theirs' AS batch FROM memory.theirs.%s)", table.columnList(), table.name)
		}
	}
	err = tx.receive(sources, func(a arrival) (err error) {
		if result.Conflicts, err = a.conflicts(); err == nil {
			result.Added, err = a.admit(catalog + ".main")
		}
		return err
	})
	if err != nil {
		return result, err
	}
	trials, err := Select[int](tx, "SELECT count(*) FROM memory.theirs.trials")
	if err != nil {
		return result, err
	}
	result.Trials = trials[0]
	return result, tx.unmount("source")
}
