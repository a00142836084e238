package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The file is attached under a fixed name, since DuckDB would derive one from the path, where it could clash.
const catalog = "beastdb"

const (
	readOnly = "READ_ONLY"
	// Each commit rewrites the last row group of a table with a key. At the default 122,880 rows that grows to 200 MB.
	readWrite = "READ_WRITE, STORAGE_VERSION 'v1.0.0', ROW_GROUP_SIZE 4096"
	// Small blocks keep a small study's file small.
	newFile = readWrite + ", BLOCK_SIZE 16384"
)

type file struct {
	name string // as the user gave it
	path string // absolute, so that DuckDB sees no prefix such as md: in it, and with links resolved
}

func locate(name string) (file, error) {
	if name == "" {
		return file{}, errors.New("the database's path is empty")
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return file{}, err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	} else if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	return file{name: name, path: path}, nil
}

func (f file) log() string { return f.path + ".wal" }

func (f file) hasLog() bool {
	_, err := os.Stat(f.log())
	return err == nil
}

// createIfMissing builds the file under another name, so that a kill never leaves half of one.
func (f file) createIfMissing(ctx context.Context, fill func(*Tx) error) error {
	hadLog := f.hasLog()
	if _, err := os.Stat(f.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(filepath.Dir(f.path)); err != nil {
		return fmt.Errorf("there is no folder %s", filepath.Dir(f.name))
	}
	if folder := f.Pending(); folder != "" {
		return fmt.Errorf("%s holds results of a database that had this name: move the folder to that database, or delete it", folder)
	}
	if hadLog { // of a deleted database: DuckDB would replay it into the new one
		os.Remove(f.log())
	}
	draft := file{name: f.name, path: filepath.Join(filepath.Dir(f.path), ".beastdb-"+rand.Text())}
	defer os.Remove(draft.path)
	defer os.Remove(draft.log())
	err := Memory(ctx, func(tx *Tx) error {
		if err := tx.attach(draft, newFile); err != nil {
			return err
		}
		return tx.write(0, fill)
	})
	if err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file that another process has just made.
	if err := os.Link(draft.path, f.path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(draft.path, f.path) // the file system has no links
}

// open attaches a beastdb file and returns its format.
func (tx *Tx) open(f file, options string) (format int, err error) {
	if err := f.checkHeader(); err != nil {
		return 0, err
	}
	if err := waitForLock(tx.ctx, f.name, func() error { return tx.attach(f, options) }); err != nil {
		return 0, err
	}
	return tx.format(f.name)
}

// checkHeader keeps other files from DuckDB, which would open a CSV or SQLite file too.
func (f file) checkHeader() error {
	info, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	header := make([]byte, 12)
	if info.Mode().IsRegular() {
		handle, err := os.Open(f.path)
		if err != nil {
			return err
		}
		defer handle.Close()
		_, _ = io.ReadFull(handle, header) // a short file fails the comparison
	}
	if string(header[8:]) != "DUCK" {
		return fmt.Errorf("%s is not a beastdb database: it is not a DuckDB file", f.name)
	}
	return nil
}

func (tx *Tx) attach(f file, options string) error {
	return tx.Exec(fmt.Sprintf("ATTACH %s AS %s (%s); USE %[2]s", Literal(f.path), catalog, options))
}

func (tx *Tx) detach() error { return tx.Exec("USE memory; DETACH " + catalog) }

// Owns reports whether writing to path would write to the database or to its log, under any name.
func (f file) Owns(path string) bool {
	target, err := locate(path)
	if err != nil {
		return false
	}
	a, _ := os.Stat(target.path) // a missing file is the same as no other
	b, _ := os.Stat(f.path)
	return target.path == f.path || target.path == f.log() || os.SameFile(a, b)
}
