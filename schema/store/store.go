// Package store reads and writes beastdb's DuckDB file. It is the only importer of the driver.
//
// DuckDB allows one writing process or many reading ones, so every call opens the file, works and closes it.
// Calls are safe from several goroutines, and take turns: never make one on a file from inside another on that file.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// DB is a database's file, which need not exist yet. It holds nothing open between calls.
type DB struct {
	file
	err error // from locating the file
}

// Open touches nothing: a fault in the path is reported by the first call that uses it.
func Open(path string) *DB {
	f, err := locate(path)
	return &DB{f, err}
}

// String is the path as it was given.
func (db *DB) String() string { return db.name }

// Update runs work in one transaction, first creating the file or bringing it up to date.
// Pending results are committed with it. If work fails, nothing that it wrote is kept.
func (db *DB) Update(ctx context.Context, work func(*Tx) error) error {
	return db.withFile(ctx, func(tx *Tx, f file) error {
		if err := f.createIfMissing(ctx, func(*Tx) error { return nil }); err != nil {
			return fmt.Errorf("create %s: %w", db, err)
		}
		// Opening to write would fold a log into the file, even one that is not ours to change.
		if f.hasLog() {
			if _, err := tx.open(f, readOnly); err != nil {
				return err
			}
			if err := tx.detach(); err != nil {
				return err
			}
		}
		format, err := tx.open(f, readWrite)
		if err != nil {
			return err
		}
		pending, err := f.pending()
		if err != nil {
			return err
		}
		err = tx.write(format, func(tx *Tx) error {
			if err := tx.addPending(pending); err != nil {
				return err
			}
			return work(tx)
		})
		if err == nil {
			f.forget(pending)
		}
		return err
	})
}

// Create makes a new file and fills it in the same transaction, which leaves it no unused blocks.
func (db *DB) Create(ctx context.Context, fill func(*Tx) error) error {
	if db.Require() == nil {
		return fmt.Errorf("create %s: %w", db, fs.ErrExist)
	}
	return db.createIfMissing(ctx, fill)
}

// View runs work on the file without changing it. An older file appears in the current format.
// A missing one gives an error that matches fs.ErrNotExist.
func (db *DB) View(ctx context.Context, work func(*Tx) error) error {
	if err := db.Require(); err != nil {
		return err
	}
	return db.withFile(ctx, func(tx *Tx, f file) error {
		format, err := tx.open(f, readOnly)
		if err != nil {
			return err
		}
		if err := tx.presentAsCurrent(format); err != nil {
			return fmt.Errorf("read %s: %w", db, err)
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
		if err := tx.migrate(0); err != nil {
			return err
		}
		return work(tx)
	})
}

func (db *DB) withFile(ctx context.Context, work func(*Tx, file) error) error {
	if db.err != nil {
		return db.err
	}
	release, err := takeTurn(ctx, db.path)
	if err != nil {
		return err
	}
	defer release()
	return Memory(ctx, func(tx *Tx) error { return work(tx, db.file) })
}

func (tx *Tx) write(format int, work func(*Tx) error) error {
	if err := tx.Exec("BEGIN"); err != nil {
		return err
	}
	if err := tx.bringUpToDate(format); err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return err
	}
	// Without the checkpoint, a copy of the file that leaves its log behind would lack this work.
	_, err := tx.conn.ExecContext(context.WithoutCancel(tx.ctx), "COMMIT; CHECKPOINT "+catalog)
	return tx.explain(err)
}

// Require fails, with an error that matches fs.ErrNotExist, if the file is missing.
func (db *DB) Require() error {
	if _, err := os.Stat(db.path); db.err == nil && errors.Is(err, fs.ErrNotExist) {
		return missingError(db.name)
	}
	return db.err
}

// CheckWritable refuses a database that results could not go into. It creates nothing.
func (db *DB) CheckWritable(ctx context.Context) error {
	err := db.View(WithPatience(ctx, 0), func(*Tx) error { return nil })
	_, busy := errors.AsType[*BusyError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = unix.Access(filepath.Dir(db.path), unix.W_OK)
	case err == nil || busy:
		err = unix.Access(db.path, unix.W_OK)
	default:
		return err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", db, err)
	}
	return nil
}

type missingError string

func (path missingError) Error() string {
	return fmt.Sprintf("no database at %s: make one with `beastdb run` or `beastdb import`, or name another with --db", string(path))
}

func (missingError) Unwrap() error { return fs.ErrNotExist }
