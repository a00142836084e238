// Package store reads and writes beastdb's DuckDB file. It is the only importer of the driver.
//
// The file is never written in place, since a write that is cut short can ruin it. A change is made to a copy, which then
// takes the file's name. Results that come a few at a time wait in a folder beside it, where every reader counts them.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"beastdb/schema/disk"
)

// DB is a database: its file, and the results that wait beside it. Goroutines and processes may share one.
type DB struct {
	name  string // as the user gave it
	path  string // absolute, so that DuckDB sees no prefix such as md: in it, and with links resolved
	fault error  // in the path

	folding sync.Mutex // held by the fold that runs beside Save

	mutex sync.Mutex // guards the rest
	// seen is the latest version of the file that this handle has met. What it writes belongs to that one and its successors.
	seen      sighting
	unflushed bool
	foldedAt  time.Time
	news      news
}

// Open touches nothing: the first write makes the file, and a fault in the path is reported by the first call that uses it.
func Open(name string) *DB {
	db := &DB{name: name, fault: errors.New("the database's path is empty")}
	if name != "" {
		db.path, db.fault = disk.Resolve(name)
	}
	return db
}

// String is the path as it was given.
func (db *DB) String() string { return db.name }

// Require fails, with an error that matches fs.ErrNotExist, if the file is missing.
func (db *DB) Require() error {
	if _, err := os.Stat(db.path); db.fault == nil && errors.Is(err, fs.ErrNotExist) {
		return missingError(db.name)
	}
	return db.fault
}

func (db *DB) isMissing() bool { return errors.Is(db.Require(), fs.ErrNotExist) }

// Owns reports whether writing to path would write to the file or to its log, under any name.
func (db *DB) Owns(path string) bool {
	target, _ := disk.Resolve(path)
	a, _ := os.Stat(target) // a missing file is the same as no other
	b, _ := os.Stat(db.path)
	return target == db.path || target == db.log() || os.SameFile(a, b)
}

// View runs work on all that is saved, and changes nothing. Whatever the file's format and whoever made it, work sees
// this beastdb's tables, views and macros. A missing file gives an error that matches fs.ErrNotExist.
func (db *DB) View(ctx context.Context, work func(*Tx) error) error {
	return Memory(ctx, func(tx *Tx) error {
		detach, err := tx.mount(db, catalog, "main")
		if err != nil {
			return err
		}
		defer detach()
		if err := tx.offerDefinitions(); err != nil {
			return fmt.Errorf("read %s: %w", db.name, err)
		}
		return work(tx)
	})
}

// Memory runs work on an empty DuckDB with no file and none of beastdb's tables.
func Memory(ctx context.Context, work func(*Tx) error) error {
	tx, closeTx, err := connect(ctx)
	if err != nil {
		return err
	}
	err = work(tx)
	closeTx() // not deferred: after a panic in the driver it would wait for ever, and hide the panic
	return err
}

// Blank runs work on a beastdb database that has no rows and no file.
func Blank(ctx context.Context, work func(*Tx) error) error {
	return Memory(ctx, func(tx *Tx) error {
		if err := tx.createTables(); err != nil {
			return err
		}
		if _, err := tx.Add(Rows(definitions())...); err != nil {
			return err
		}
		tx.offered = definitions()
		return work(tx)
	})
}

type missingError string

func (path missingError) Error() string {
	return fmt.Sprintf("no database at %s: make one with `beastdb run` or `beastdb import`, or name another with --db", string(path))
}

func (missingError) Unwrap() error { return fs.ErrNotExist }
