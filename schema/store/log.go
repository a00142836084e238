package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"beastdb/schema/disk"
)

// DuckDB's log is left beside the file by another program that died while it wrote, or by the first release of beastdb.
// Nothing in it says which file it belongs to, and DuckDB replays it into whatever file has the name.
const logEnding = ".wal"

func (db *DB) log() string { return db.path + logEnding }

// parkedLog is where a log waits while the file is replaced, since the two cannot change in one step.
func (db *DB) parkedLog(write string) string {
	return filepath.Join(db.pendingFolder(), write+logEnding)
}

func (db *DB) logs() (paths []string) {
	if stampOf(db.log()) != "" {
		paths = append(paths, db.log())
	}
	entries, _ := os.ReadDir(db.pendingFolder()) // there is seldom one
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), logEnding) {
			paths = append(paths, filepath.Join(db.pendingFolder(), entry.Name()))
		}
	}
	return paths
}

type census struct {
	Runs   int `db:"runs"`
	Trials int `db:"trials"`
	Loose  int `db:"loose"`
	write  string
}

func (db *DB) takeCensus(ctx context.Context, path string) (c census, err error) {
	err = Memory(ctx, func(tx *Tx) error {
		writes, err := tx.inspect(db, path, catalog, readOnly)
		if err != nil {
			return err
		}
		counts, err := Select[census](tx, `
			SELECT (SELECT count(*) FROM beastdb.runs) AS runs, (SELECT count(*) FROM beastdb.trials) AS trials,
				(SELECT count(*) FROM beastdb.trials ANTI JOIN beastdb.runs USING (run_id))
				+ (SELECT count(*) FROM beastdb.verdict_history ANTI JOIN beastdb.trials USING (trial_id)) AS loose`)
		if err == nil {
			c = counts[0]
			c.write = writes.latest()
		}
		return err
	})
	return c, err
}

// copyWithLog takes a log for the file's own if it only carries on what the file began. One that brings a run of its own
// may be another file's; if it is not, it holds the first commit of a command that never reported success.
func (db *DB) copyWithLog(ctx context.Context, s *snapshot, logs []string) error {
	if err := copyFile(s.path, db.path); err != nil {
		return err
	}
	bare, err := db.takeCensus(ctx, s.path)
	if err != nil {
		return err
	}
	log := db.parkedLog(bare.write)
	if logs[0] == db.log() {
		log = db.log()
	}
	if err := copyFile(s.path+logEnding, log); errors.Is(err, fs.ErrNotExist) {
		return nil // it has been folded in
	} else if err != nil {
		return err
	}
	logged, err := db.takeCensus(ctx, s.path)
	s.strayLog = err != nil || logged.Runs != bare.Runs || logged.Trials < bare.Trials || logged.Loose > bare.Loose
	if !s.strayLog {
		return foldLog(ctx, s.path)
	}
	return errors.Join(ctx.Err(), os.Remove(s.path+logEnding))
}

func foldLog(ctx context.Context, path string) error {
	return Memory(ctx, func(tx *Tx) error {
		if err := tx.attach(path, catalog, "READ_WRITE"); err != nil {
			return err
		}
		return tx.Exec("CHECKPOINT " + catalog)
	})
}

// clearLog keeps the log from being replayed into the file that is about to replace this one. A stray one is kept.
func (db *DB) clearLog(s *snapshot, write string) error {
	if stampOf(db.log()) == "" {
		return nil
	}
	if !s.strayLog {
		return disk.Move(db.log(), db.parkedLog(write))
	}
	ending := logEnding + ".stray-" + time.Now().UTC().Format("20060102T150405.000")
	db.warn(db.name + logEnding + " may be another database's, so it was not read, and is now called " + db.name + ending)
	return disk.Move(db.log(), db.path+ending)
}
