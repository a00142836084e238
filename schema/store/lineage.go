package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrMoved stops a job whose file is gone. Rows that Save refuses for this reason are still kept, in the pending folder.
var ErrMoved = errors.New("was moved, deleted or replaced while this command ran")

// A lineage names each version that a file has had, oldest first. A restored backup lacks the later ones.
type lineage struct {
	format int
	writes []string
}

func (l lineage) latest() string { return l.writes[len(l.writes)-1] }

// A sighting is one version of the file, with the stamp that it had on disk.
type sighting struct{ write, stamp string }

// inspect attaches a file, and refuses one that this beastdb cannot vouch for.
func (tx *Tx) inspect(db *DB, path, as, options string) (l lineage, err error) {
	if err := tx.attach(path, as, options); err != nil {
		return l, fmt.Errorf("open %s: %w", db.name, err)
	}
	tables, err := tx.plainTables(db.name, as)
	if err != nil {
		return l, err
	}
	if l.format, err = tx.format(db.name, as, tables); err != nil {
		return l, err
	}
	// Format 1 kept no list, so the moment of its making stands for all that it went through.
	query := "SELECT epoch_us(applied_at)::VARCHAR AS id, 0 AS place FROM " + as + ".main.beastdb_migrations WHERE version = 1"
	if slices.Contains(tables, "beastdb_writes") {
		query += " UNION ALL SELECT write_id, rowid + 1 FROM " + as + ".main.beastdb_writes"
	}
	if l.writes, err = Select[string](tx, "SELECT id FROM ("+query+") ORDER BY place"); err == nil && l.writes == nil {
		err = fmt.Errorf("%s is not a beastdb database: it lacks its first migration", db.name)
	}
	return l, err
}

func (db *DB) lastSeen() sighting {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	return db.seen
}

// see moves on to a version, unless that would tie a job under way to another database than it began on.
func (db *DB) see(l lineage, stamp string) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	if !db.unflushed || db.seen.write == "" || slices.Contains(l.writes, db.seen.write) {
		db.seen = sighting{l.latest(), stamp}
	}
}

// checkSuccessor refuses a file that lacks some of what was in the one that this handle had seen.
func (db *DB) checkSuccessor(seen sighting, l lineage) error {
	if seen.write != "" && !slices.Contains(l.writes, seen.write) {
		db.mutex.Lock()
		defer db.mutex.Unlock()
		if !db.unflushed { // the next job may begin on whatever has the name
			db.seen = sighting{}
		}
		return fmt.Errorf("%s %w", db.name, ErrMoved)
	}
	return nil
}

// follow gives the version that new results belong to. It opens the file only if that has changed.
func (db *DB) follow(ctx context.Context) (write string, err error) {
	seen := db.lastSeen()
	if stamp := stampOf(db.path); stamp == seen.stamp {
		return seen.write, nil
	} else if stamp == "" {
		return seen.write, db.checkSuccessor(seen, lineage{})
	}
	s, err := db.snapshot(ctx)
	if err != nil {
		return seen.write, err
	}
	defer s.release()
	write = seen.write
	err = Memory(ctx, func(tx *Tx) error {
		l, err := tx.inspect(db, s.path, catalog, readOnly)
		if err == nil {
			err = db.checkSuccessor(seen, l)
		}
		if err == nil {
			write = l.latest()
			db.see(l, s.stamp)
		}
		return err
	})
	return write, err
}
