package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Peek is View for those who must see all that is saved, whoever holds the file. If results are
// pending, or another process holds it for writing, work gets a copy with the pending results in it.
func (db *DB) Peek(ctx context.Context, work func(*Tx) error) error {
	const glance = time.Second // longer than a run's commit
	if err := db.Require(); err != nil {
		return err
	}
	for deadline := time.Now().Add(defaultPatience); ; {
		if db.Pending() == "" {
			err := db.View(WithPatience(ctx, glance), work)
			if _, busy := errors.AsType[*BusyError](err); !busy {
				return err
			}
		}
		err := db.withCopy(ctx, work)
		switch {
		case !errors.Is(err, errChanged):
			return err
		case time.Now().After(deadline):
			return db.View(ctx, work)
		}
	}
}

var errChanged = errors.New("the file changed while it was copied")

func (f file) withCopy(ctx context.Context, work func(*Tx) error) error {
	folder, err := os.MkdirTemp("", "beastdb-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	// Listed first, so that a batch which is committed meanwhile is in the copy or found missing.
	batches, err := f.pending()
	if err != nil {
		return err
	}
	duplicate := file{name: f.name, path: filepath.Join(folder, "copy")}
	if err := f.copyTo(ctx, duplicate); err != nil {
		return err
	}
	return Memory(ctx, func(tx *Tx) error {
		format, err := tx.open(duplicate, readWrite)
		if err == nil {
			err = tx.write(format, func(tx *Tx) error { return tx.addPending(batches) })
		}
		if errors.Is(err, fs.ErrNotExist) {
			return errChanged
		}
		if err != nil {
			return err
		}
		return work(tx)
	})
}

func (f file) copyTo(ctx context.Context, duplicate file) error {
	const settling = 250 * time.Millisecond // a writer in the middle of a checkpoint shows itself in this time
	// Closing any handle on the file would drop a lock that another goroutine holds.
	release, err := takeTurn(ctx, f.path)
	if err != nil {
		return err
	}
	defer release()
	before := f.stamp()
	if err := copyFile(duplicate.path, f.path); err != nil {
		return fmt.Errorf("copy %s, which another process holds: %w", f.name, err)
	}
	if err := copyFile(duplicate.log(), f.log()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if time.Sleep(settling); f.stamp() != before {
		return errChanged
	}
	return nil
}

// stamp changes whenever the file or its log does.
func (f file) stamp() (stamp string) {
	for _, path := range []string{f.path, f.log()} {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
