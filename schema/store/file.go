package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"beastdb/schema/disk"
)

// The file is attached under a fixed name, since DuckDB would derive one from the path, where it could clash.
const catalog = "beastdb"

const (
	readOnly = "READ_ONLY"
	// Only copies are written, so they need no log. Small row groups keep down the memory that adding rows takes.
	readWrite = "READ_WRITE, STORAGE_VERSION 'v1.0.0', ROW_GROUP_SIZE 4096, RECOVERY_MODE no_wal_writes"
	// Small blocks keep a small study's file small.
	newFile = readWrite + ", BLOCK_SIZE 16384"
)

func (tx *Tx) attach(path, as, options string) error {
	return tx.Exec(fmt.Sprintf("ATTACH %s AS %s (%s)", Literal(path), as, options))
}

// A snapshot is the file at one moment, in a form that DuckDB can open.
type snapshot struct {
	path  string // the file's own, or that of a copy into which its log has been folded
	stamp string
	// holder is the process that has the file open for writing, if one has. Replacing the file would lose what it writes.
	holder   string
	strayLog bool
	release  func()
}

// snapshot keeps other programs from opening the file for writing until it is released.
func (db *DB) snapshot(ctx context.Context) (s *snapshot, err error) {
	if err := db.Require(); err != nil {
		return nil, err
	}
	if err := unix.Access(db.path, unix.R_OK); err != nil {
		return nil, fmt.Errorf("open %s: %w", db.name, err)
	}
	if !disk.IsDatabase(db.path) { // DuckDB would open a CSV or SQLite file too
		return nil, fmt.Errorf("%s is not a beastdb database: it is not a DuckDB file", db.name)
	}
	s = &snapshot{path: db.path, stamp: stampOf(db.path)}
	file, err := os.Open(db.path)
	if err != nil {
		return nil, err
	}
	s.holder, s.release = lockForReading(file), func() { file.Close() }
	logs := db.logs()
	if s.holder == "" && logs == nil {
		return s, nil
	}
	folder, remove, err := disk.Scratch(os.TempDir())
	if err != nil {
		s.release()
		return nil, err
	}
	s.path, s.release = filepath.Join(folder, "copy"), func() { remove(); file.Close() }
	if s.holder != "" {
		err = db.copyHeld(ctx, s)
	} else {
		err = db.copyWithLog(ctx, s, logs)
	}
	if err != nil {
		s.release()
		return nil, fmt.Errorf("copy %s to read it: %w", db.name, err)
	}
	return s, nil
}

// setOwnLock is F_OFD_SETLK. DuckDB's own lock is lost as soon as any goroutine closes the file; this one is not.
var setOwnLock = map[string]int{"linux": 37, "darwin": 90}[runtime.GOOS]

// lockForReading names the process that stands in the way, if one does.
func lockForReading(file *os.File) (holder string) {
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if err := unix.FcntlFlock(file.Fd(), setOwnLock, &lock); !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
		return ""
	}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) != nil || lock.Pid <= 0 {
		return "another process"
	}
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", lock.Pid)) // only Linux tells
	return strings.TrimSpace(fmt.Sprintf("%s (PID %d)", strings.TrimSpace(string(name)), lock.Pid))
}

// copyHeld copies the file and its log at a moment when their holder writes neither.
func (db *DB) copyHeld(ctx context.Context, s *snapshot) error {
	const settling = 100 * time.Millisecond // a checkpoint under way shows itself in this time
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; {
		before := stampOf(db.path) + stampOf(db.log())
		if err := copyFile(s.path, db.path); err != nil {
			return err
		}
		os.Remove(s.path + logEnding)
		if err := copyFile(s.path+logEnding, db.log()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		time.Sleep(settling)
		if stampOf(db.path)+stampOf(db.log()) == before {
			return foldLog(ctx, s.path)
		}
	}
	return errors.Join(ctx.Err(), fmt.Errorf("%s keeps changing it", s.holder))
}

// stampOf changes whenever the file does, and is empty if there is none.
func stampOf(path string) string {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return ""
	}
	return fmt.Sprint(info.Ino, info.Size, info.Mtim)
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
