package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"beastdb/schema/disk"
)

// Update has work add rows to a copy of the file, which then takes its place: up to date, and with the results that
// waited. If work fails, nothing changes. The copy takes time, so rows that come a few at a time are for Save.
//
// While another program has the file open for writing, the added rows wait beside it.
func (db *DB) Update(ctx context.Context, work func(*Tx) error) error {
	if err := db.checkAccess(); err != nil {
		return err
	}
	unlock, err := disk.Lock(ctx, db.pendingFolder())
	if err != nil {
		return err
	}
	defer unix.Rmdir(db.pendingFolder()) //nolint:errcheck // only if it is empty
	defer unlock()
	scratch, remove, err := disk.Scratch(db.pendingFolder())
	if err != nil {
		return err
	}
	defer remove()
	batches, err := db.batches()
	if err != nil {
		return err
	}
	u := update{DB: db, scratch: scratch, draft: filepath.Join(scratch, "draft"), batches: batches, work: work}
	if strings.Contains(scratch, "?") { // DuckDB cannot write under such a path: it puts the log's ending before the mark
		elsewhere, remove, err := disk.Scratch(os.TempDir())
		if err != nil {
			return err
		}
		defer remove()
		u.draft = filepath.Join(elsewhere, "draft")
	}
	if db.isMissing() {
		err = u.create(ctx)
	} else {
		err = u.replaceFrugally(ctx)
	}
	if err != nil && strings.Contains(err.Error(), u.draft) {
		return errors.New(strings.ReplaceAll(err.Error(), u.draft, db.name))
	}
	return err
}

// CheckWritable refuses a database that results could not go into. It creates nothing.
func (db *DB) CheckWritable(ctx context.Context) error {
	if err := db.checkAccess(); err != nil {
		return err
	}
	if db.isMissing() {
		return db.checkNoRemains()
	}
	return db.View(ctx, func(*Tx) error { return nil })
}

// checkAccess also refuses a file that is marked read-only, which a rename would replace all the same.
func (db *DB) checkAccess() error {
	if db.fault != nil {
		return db.fault
	}
	err := unix.Access(filepath.Dir(db.path), unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no folder %s", db.name, filepath.Dir(db.name))
	} else if err == nil && !db.isMissing() {
		err = unix.Access(db.path, unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", db.name, err)
	}
	return nil
}

// checkNoRemains keeps a new file from taking on what an earlier one of its name left behind.
func (db *DB) checkNoRemains() error {
	if db.Pending() != "" {
		return db.strayResults()
	}
	if logs := db.logs(); logs != nil {
		return fmt.Errorf("%s is the log of a database that had this name: move it beside that database, or delete it", logs[0])
	}
	return nil
}

type update struct {
	*DB
	scratch, draft string
	batches        []batch
	memory         int64           // that DuckDB may take, unless 0
	work           func(*Tx) error // nil where there is only what waits
}

func (u update) create(ctx context.Context) error {
	if err := u.checkSuccessor(u.lastSeen(), lineage{}); err != nil {
		return err
	}
	if err := u.checkNoRemains(); err != nil {
		return err
	}
	var l lineage
	err := Memory(ctx, func(tx *Tx) (err error) {
		if err := tx.attach(u.draft, catalog, newFile); err != nil {
			return err
		}
		l, err = u.write(tx, l)
		return err
	})
	if err != nil {
		return err
	}
	return u.install(l, "")
}

// replaceFrugally has a fold, which runs beside a model, try first in little memory: enough for the index of the trials.
// Left alone, DuckDB keeps every block that it touches.
func (u update) replaceFrugally(ctx context.Context) error {
	if info, err := os.Stat(u.path); err == nil && u.work == nil {
		frugal := u
		frugal.memory = min(48<<20+info.Size()/8, 2<<30)
		for _, b := range u.batches {
			frugal.memory = max(frugal.memory, 8*b.bytes)
		}
		if err := frugal.replace(ctx); !isFromDuckDB(err) {
			return err
		}
		os.Remove(u.draft + logEnding)
	}
	return u.replace(ctx)
}

func (u update) replace(ctx context.Context) error {
	seen := u.lastSeen()
	s, err := u.snapshot(ctx)
	if err != nil {
		return err
	}
	defer s.release()
	if s.holder != "" {
		u.note(func(n *news) { n.holder = s.holder })
		if u.work == nil {
			return nil
		}
	}
	if u.work == nil && u.batches == nil && s.path == u.path && u.isCurrent(ctx) {
		return nil
	}
	if err := copyFile(u.draft, s.path); err != nil {
		return fmt.Errorf("make a new copy of %s: %w", u.name, err)
	}
	var before, after lineage
	err = Memory(ctx, func(tx *Tx) (err error) {
		if before, err = tx.inspect(u.DB, u.draft, catalog, readWrite); err != nil {
			return err
		}
		if err := errors.Join(u.checkSuccessor(seen, before), u.checkBatches(u.batches, before)); err != nil {
			return err
		}
		if s.holder != "" {
			u.see(before, s.stamp)
			return u.setAside(tx, before)
		}
		after, err = u.write(tx, before)
		return err
	})
	if err != nil || s.holder != "" {
		return err
	}
	if err := errors.Join(copyAccess(u.draft, u.path), u.clearLog(s, before.latest())); err != nil {
		return err
	}
	return u.install(after, s.stamp)
}

// isCurrent spares a copy that would change nothing. Whatever is wrong with the file, the copy then reports.
func (u update) isCurrent(ctx context.Context) (current bool) {
	err := Memory(ctx, func(tx *Tx) error {
		l, err := tx.inspect(u.DB, u.path, catalog, readOnly)
		if err != nil {
			return err
		}
		if err := cmp.Or(u.checkSuccessor(u.lastSeen(), l), tx.Exec("USE "+catalog)); err != nil {
			return err
		}
		current, err = tx.isCurrent(l.format)
		return err
	})
	return current && err == nil
}

func (u update) prepare(tx *Tx, l lineage) error {
	if err := tx.Exec("USE " + catalog); err != nil {
		return err
	}
	if u.memory > 0 {
		if err := cmp.Or(tx.Exec("SET threads = 1"), tx.LimitMemory(u.memory)); err != nil {
			return err
		}
	}
	if err := tx.bringUpToDate(l.format); err != nil {
		return err
	}
	return tx.addBatches(u.batches, catalog+".main")
}

func (u update) write(tx *Tx, l lineage) (lineage, error) {
	if err := u.prepare(tx, l); err != nil {
		return l, err
	}
	if u.work != nil {
		if err := u.work(tx); err != nil {
			return l, err
		}
	}
	l.writes = append(l.writes, strings.ToLower(rand.Text()))
	if err := tx.Exec("INSERT INTO beastdb_writes VALUES (?, now()::TIMESTAMPTZ AT TIME ZONE 'UTC')", l.latest()); err != nil {
		return l, err
	}
	return l, tx.Exec("FORCE CHECKPOINT " + catalog)
}

// setAside makes a batch of the rows that work adds to the draft.
func (u update) setAside(tx *Tx, l lineage) error {
	if err := u.prepare(tx, l); err != nil {
		return err
	}
	added := map[string]string{}
	for _, table := range factTables() {
		if err := tx.Exec(fmt.Sprintf("CREATE TEMP TABLE had_%s AS SELECT %s FROM %[1]s", table.name, table.keyList())); err != nil {
			return err
		}
		added[table.name] = fmt.Sprintf("SELECT %s FROM %s AS a ANTI JOIN had_%[2]s AS b ON %s", table.columnList(), table.name, table.sameKey("a", "b"))
	}
	if err := u.work(tx); err != nil {
		return err
	}
	return u.spool(tx, l.latest(), added)
}

// install puts the draft in the place of the file that had the stamp.
func (u update) install(l lineage, replaced string) error {
	if beside := filepath.Join(u.scratch, "draft"); beside != u.draft {
		if err := cmp.Or(copyFile(beside, u.draft), copyAccess(beside, u.draft)); err != nil {
			return err
		}
		u.draft = beside
	}
	if stampOf(u.path) != replaced {
		return fmt.Errorf("%s %w", u.name, ErrMoved)
	}
	stamp := stampOf(u.draft)
	if err := disk.Move(u.draft, u.path); err != nil {
		return err
	}
	u.see(l, stamp)
	// What stays after a kill is only read again. A rename takes a batch away whole, and the scratch folder's end deletes it.
	for _, b := range u.batches {
		_ = os.Rename(b.path, filepath.Join(u.scratch, filepath.Base(b.path)))
	}
	for _, parked := range u.logs() {
		if parked != u.log() {
			os.Remove(parked)
		}
	}
	return nil
}

func copyAccess(to, from string) error {
	var info unix.Stat_t
	if err := unix.Stat(from, &info); err != nil {
		return err
	}
	if os.Chown(to, int(info.Uid), int(info.Gid)) != nil {
		_ = os.Chown(to, -1, int(info.Gid)) // only root can give a file away
	}
	return os.Chmod(to, fs.FileMode(info.Mode).Perm())
}
