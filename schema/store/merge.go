package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"beastdb/schema"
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
	Table   string
	Rows    int      `db:"rows"`
	Columns []string `db:"columns"` // that differ in any of them
	Example string   `db:"example"` // the key of one
}

// ErrConflict is why a merge was undone. The results beside it say what conflicts.
var ErrConflict = errors.New("the files conflict")

// incidental are the columns in which two records of one thing may differ.
var incidental = map[string][]string{
	"stored_models": {"name", "revision", "licence"},
	"trials":        {"run_id", "backend", "step_top_tokens", "step_top_logprobs"},
}

// Merge adds all that the files hold and the database lacks, in one transaction. If anything
// conflicts it adds nothing, unless keepFirst is set: then the database, or else the earlier file,
// keeps its version, and what the other file says of a conflicting trial is left out with it.
func (db *DB) Merge(ctx context.Context, files []string, keepFirst bool) (results []Merged, err error) {
	var distinct []string
	seen := map[string]bool{}
	for _, name := range files {
		other := Open(name)
		if seen[other.path] {
			continue
		}
		seen[other.path], distinct = true, append(distinct, name)
		if db.Owns(name) {
			return nil, fmt.Errorf("%s cannot be merged into itself", name)
		}
		if other.Pending() != "" {
			err = other.Update(ctx, func(*Tx) error { return nil })
		} else {
			err = other.withFile(ctx, func(tx *Tx, f file) error { return tx.openIncoming(f, "incoming") })
		}
		if err != nil {
			return nil, err
		}
	}
	err = db.Update(ctx, func(tx *Tx) error {
		conflicting := false
		// A transaction cannot let go of a file that it has read, so each gets a name of its own.
		for i, name := range distinct {
			result, err := tx.mergeFile(name, fmt.Sprint("incoming_", i))
			if err != nil {
				return fmt.Errorf("merge %s: %w", name, err)
			}
			results, conflicting = append(results, result), conflicting || len(result.Conflicts) > 0
		}
		if conflicting && !keepFirst {
			return ErrConflict
		}
		return nil
	})
	return results, err
}

func (tx *Tx) openIncoming(f file, incoming string) error {
	if err := f.checkHeader(); err != nil {
		return err
	}
	err := waitForLock(tx.ctx, f.name, func() error {
		return tx.Exec(fmt.Sprintf("ATTACH %s AS %s (%s); USE %[2]s", Literal(f.path), incoming, readOnly))
	})
	if err == nil {
		_, err = tx.format(f.name)
	}
	return err
}

func (tx *Tx) mergeFile(name, incoming string) (Merged, error) {
	result := Merged{File: name, Added: map[string]int{}}
	f, err := locate(name)
	if err != nil {
		return result, err
	}
	if err := tx.openIncoming(f, incoming); err != nil {
		return result, err
	}
	if err := tx.Exec("USE " + catalog + "; CREATE TEMP TABLE disputed (trial_id VARCHAR, grader VARCHAR)"); err != nil {
		return result, err
	}
	tables, err := Select[string](tx, "SELECT name FROM (SHOW TABLES FROM "+incoming+".main)")
	if err != nil {
		return result, err
	}
	for _, row := range append(schema.Tables(), recordedQuery{}) {
		if table, _ := row.Table(); !slices.Contains(tables, table) {
			continue // the file is older than the table
		}
		if err := tx.mergeTable(incoming, row, &result); err != nil {
			return result, err
		}
	}
	trials, err := Select[int](tx, "SELECT count(*) FROM "+incoming+".trials")
	if err != nil {
		return result, err
	}
	result.Trials = trials[0]
	return result, tx.Exec("DROP TABLE disputed")
}

func (tx *Tx) mergeTable(incoming string, row schema.Row, result *Merged) error {
	table, key := row.Table()
	own := layoutOf(reflect.TypeOf(row)).columns // a user may have added others
	// An older file may lack columns.
	stored, err := Select[string](tx, fmt.Sprintf("SELECT name FROM pragma_table_info('%s.%s') WHERE EXISTS (FROM %[1]s.%[2]s)", incoming, table))
	columns := slices.DeleteFunc(stored, func(column string) bool { return !slices.Contains(own, Identifier(column)) })
	if err != nil || len(columns) == 0 {
		return err
	}
	compared := slices.DeleteFunc(slices.Clone(columns), func(column string) bool {
		return slices.Contains(key, column) || slices.Contains(incidental[table], column)
	})
	undisputed := "true"
	if slices.Contains(columns, "trial_id") {
		undisputed = "trial_id NOT IN (SELECT trial_id FROM disputed WHERE grader IS NULL)"
	}
	if table == "verdict_history" {
		if err := tx.findConflicts(result, table, fmt.Sprintf(divergentVerdicts, incoming)); err != nil {
			return err
		}
		undisputed += " AND NOT EXISTS (FROM disputed WHERE disputed.trial_id = theirs.trial_id AND disputed.grader = theirs.grader)"
	}
	theirs := fmt.Sprintf("(FROM %s.%s AS theirs WHERE %s) AS theirs", incoming, table, undisputed)
	if err := tx.findConflicts(result, table, differingRows(table, theirs, key, compared)); err != nil {
		return err
	}
	added, err := tx.conn.ExecContext(tx.ctx, fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s ANTI JOIN %[1]s USING (%[4]s)",
		table, listOf(columns, Identifier), theirs, listOf(key, Identifier)))
	if err != nil {
		return tx.explain(err)
	}
	count, err := added.RowsAffected()
	result.Added[table] = int(count)
	return err
}

func listOf(columns []string, spell func(string) string) string {
	spelt := make([]string, len(columns))
	for i, column := range columns {
		spelt[i] = spell(column)
	}
	return strings.Join(spelt, ", ")
}
