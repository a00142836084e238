package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"beastdb/schema"
)

var errFolded = errors.New("a batch went into the file while it was read")

// mount attaches a database for reading, and shows it in a schema of the memory catalog as this beastdb would leave it:
// a view for each current table, with the results that wait. The file lends its rows, and none of its SQL.
func (tx *Tx) mount(db *DB, as, in string) (release func(), err error) {
	paths, err := Select[string](tx, "SELECT current_database() || '.' || current_schema()")
	if err != nil {
		return nil, err
	}
	for {
		release, err = tx.tryMount(db, as, in)
		if !errors.Is(err, errFolded) {
			return release, errors.Join(err, tx.Exec("USE "+paths[0]))
		}
		if err := errors.Join(tx.Exec("USE "+paths[0]), tx.unmount(as)); err != nil {
			return nil, err
		}
	}
}

func (tx *Tx) unmount(as string) error {
	return tx.Exec(fmt.Sprintf("DETACH %s; DROP SCHEMA memory.%[1]s_waiting CASCADE", as))
}

func (tx *Tx) tryMount(db *DB, as, in string) (release func(), err error) {
	// Listed first, so that a batch which is folded meanwhile is in the file or is found missing.
	batches, err := db.batches()
	if err != nil {
		return nil, err
	}
	s, err := db.snapshot(tx.ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.release()
		}
	}()
	l, err := tx.inspect(db, s.path, as, readOnly)
	if err != nil {
		return nil, err
	}
	if err := db.checkBatches(batches, l); err != nil {
		return nil, err
	}
	if err := tx.showTables(db.name, as, in, batches); err != nil {
		return nil, fmt.Errorf("read %s: %w", db.name, err)
	}
	if err := tx.addBatches(batches, "memory."+as+"_waiting"); err != nil {
		if slices.ContainsFunc(batches, func(b batch) bool { return stampOf(b.path) == "" }) {
			return nil, errFolded
		}
		return nil, err
	}
	db.see(l, s.stamp)
	idle := len(batches) > 0 && time.Since(batches[len(batches)-1].savedAt) > time.Minute // so no job is about to fold them
	db.note(func(n *news) { n.strayLog, n.leftOver = s.strayLog, idle && as == catalog })
	return s.release, nil
}

// showTables leaves the schema as the current one.
func (tx *Tx) showTables(name, as, in string, batches []batch) error {
	waiting := "memory." + as + "_waiting"
	if err := tx.Exec(fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS memory.%s; CREATE SCHEMA %s; USE %[2]s", in, waiting)); err != nil {
		return err
	}
	if err := tx.createTables(); err != nil {
		return err
	}
	stored, err := tx.plainTables(name, as)
	if err != nil {
		return err
	}
	statements := "USE memory." + in
	for table := range schema.TableComments(migrations) {
		rows := "FROM " + waiting + "." + table
		if slices.Contains(stored, table) && table != "beastdb_definitions" {
			inFile, err := tx.withMissingColumns(as+".main."+table, waiting+"."+table)
			if err != nil {
				return err
			}
			// A union hides the table's statistics from the planner, so there is none unless there must be.
			if len(batches) > 0 || table == "query_history" {
				inFile += " UNION ALL BY NAME " + rows
			}
			rows = inFile
		}
		statements += fmt.Sprintf("; CREATE OR REPLACE VIEW %s AS %s", table, rows)
	}
	return tx.Exec(statements)
}

// withMissingColumns is the query for a table of an older format, with NULL in the columns that have been added since.
func (tx *Tx) withMissingColumns(table, current string) (string, error) {
	have, err := tx.ColumnsOf("FROM " + table)
	if err != nil {
		return "", err
	}
	want, err := tx.ColumnsOf("FROM " + current)
	selected := []string{"*"}
	for _, column := range want {
		if !slices.ContainsFunc(have, func(c Column) bool { return c.Name == column.Name }) {
			selected = append(selected, fmt.Sprintf("NULL::%s AS %s", column.Type, Identifier(column.Name)))
		}
	}
	return "SELECT " + strings.Join(selected, ", ") + " FROM " + table, err
}

// ColumnsOf gives the columns of a query, without running it.
func (tx *Tx) ColumnsOf(query string) (columns []Column, err error) {
	err = tx.scan(query+" LIMIT 0", nil, func(found []Column) error {
		columns = found
		return nil
	}, nil)
	return columns, err
}

// plainTables lists an attached file's tables. Reading one of beastdb's must run no SQL from the file, so it refuses
// a file in which one is a view or has a computed column.
func (tx *Tx) plainTables(name, as string) (tables []string, err error) {
	type table struct {
		Name     string `db:"table_name"`
		Computed bool   `db:"computed"`
	}
	ours := schema.TableComments(migrations)
	err = Each(tx, `
		SELECT lower(table_name) AS table_name, system.main.contains(sql, ' GENERATED ALWAYS AS') AS computed
		FROM system.main.duckdb_tables() WHERE database_name = ? AND schema_name = 'main'`, []any{as}, func(t table) error {
		if _, isOurs := ours[t.Name]; isOurs && t.Computed {
			return fmt.Errorf("%s is not read: its table %s has a computed column, which would run SQL from the file", name, t.Name)
		}
		tables = append(tables, t.Name)
		return nil
	})
	return tables, err
}
