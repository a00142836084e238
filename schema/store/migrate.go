package store

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"beastdb/schema"
)

// migrations is a variable so that tests can stand in for a later beastdb.
var migrations = schema.Migrations()

type appliedMigration struct {
	Version   int       `db:"version"`
	Name      string    `db:"name"`
	SHA256    string    `db:"sha256"`
	AppliedAt time.Time `db:"applied_at"`
}

func (appliedMigration) Table() (string, []string) { return "beastdb_migrations", []string{"version"} }

// format counts the file's migrations, and refuses a file that this beastdb cannot vouch for.
func (tx *Tx) format(name, as string, tables []string) (int, error) {
	if !slices.Contains(tables, "beastdb_migrations") {
		return 0, fmt.Errorf("%s is not a beastdb database: it is a DuckDB file with other tables", name)
	}
	applied, err := Select[appliedMigration](tx, "SELECT name, sha256 FROM "+as+".main.beastdb_migrations ORDER BY version")
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", name, err)
	}
	if len(applied) > len(migrations) {
		return 0, fmt.Errorf("%s has format %d, from a newer beastdb; this one knows formats up to %d: upgrade beastdb", name, len(applied), len(migrations))
	}
	for i, migration := range applied {
		if migration.SHA256 != migrations[i].Checksum() {
			return 0, fmt.Errorf("%s was made by a beastdb with other tables: the checksum of migration %s differs", name, migration.Name)
		}
	}
	for _, table := range slices.Sorted(maps.Keys(schema.TableComments(migrations[:len(applied)]))) {
		if !slices.Contains(tables, table) {
			return 0, fmt.Errorf("%s is not read: its table %s is gone, or has been replaced by a view", name, table)
		}
	}
	return len(applied), nil
}

func (tx *Tx) isCurrent(format int) (bool, error) {
	if format < len(migrations) {
		return false, nil
	}
	return tx.definitionsAreCurrent()
}

func (tx *Tx) bringUpToDate(format int) error {
	if current, err := tx.isCurrent(format); err != nil || current {
		return err
	}
	if err := tx.migrate(format); err != nil {
		return err
	}
	return tx.comment()
}

// migrate applies the migrations past format, and makes the views and macros again.
func (tx *Tx) migrate(format int) error {
	for i := format; i < len(migrations); i++ {
		migration := migrations[i]
		if err := tx.Exec(migration.SQL); err != nil {
			return fmt.Errorf("apply migration %s: %w", migration.Name, err)
		}
		if _, err := tx.Add(appliedMigration{i + 1, migration.Name, migration.Checksum(), time.Now()}); err != nil {
			return err
		}
	}
	return tx.define()
}

// createTables makes the current tables, empty, in the current schema.
func (tx *Tx) createTables() error {
	for _, migration := range migrations {
		if err := tx.Exec(migration.SQL); err != nil {
			return fmt.Errorf("apply migration %s: %w", migration.Name, err)
		}
	}
	return nil
}
