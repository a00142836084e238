package store

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"beastdb/schema"
)

// The pending folder has a file for each batch that could not be committed. A file appears whole and
// never changes, and is removed only once its rows are committed, so processes need no lock to share it.
const (
	batchEnding = ".jsonl"
	draftEnding = ".draft"
)

func (f file) pendingFolder() string { return f.path + ".pending" }

// pending lists the batches, oldest first.
func (f file) pending() (batches []string, err error) {
	entries, err := os.ReadDir(f.pendingFolder())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, batchEnding) && !strings.HasPrefix(name, ".") {
			batches = append(batches, filepath.Join(f.pendingFolder(), name))
		}
	}
	return batches, err
}

// Pending names the folder in which results wait to be committed to the file, or gives "" if none do.
func (f file) Pending() string {
	if batches, err := f.pending(); err == nil && len(batches) == 0 {
		return ""
	}
	if linked, _ := os.Readlink(f.name); linked != "" {
		return f.pendingFolder()
	}
	return f.name + ".pending"
}

func (f file) spool(rows []schema.Row) error {
	name := filepath.Join(f.pendingFolder(), time.Now().UTC().Format("20060102T150405.000000-")+rand.Text()[:8])
	var draft *os.File
	// Whoever commits the last batch removes the folder, perhaps just as it is made here.
	for draft == nil {
		err := os.MkdirAll(f.pendingFolder(), 0o777)
		if err != nil {
			return err
		}
		if draft, err = os.Create(name + draftEnding); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	defer os.Remove(draft.Name())
	out := bufio.NewWriter(draft)
	if err := cmp.Or(encodeRows(out, rows), out.Flush(), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), name+batchEnding)
}

// addPending adds the batches a few at a time, since a night's worth may not fit in memory.
func (tx *Tx) addPending(paths []string) error {
	const rowsAtOnce = 20_000
	var batches [][]schema.Row
	count := 0
	for i, path := range paths {
		rows, err := readBatch(path)
		if err != nil {
			return err
		}
		batches, count = append(batches, rows), count+len(rows)
		if count < rowsAtOnce && i < len(paths)-1 {
			continue
		}
		if _, err := tx.addBatches(batches...); err != nil {
			return err
		}
		batches, count = nil, 0
	}
	return nil
}

func readBatch(path string) ([]schema.Row, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	rows, err := decodeRows(handle)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, or from a newer beastdb (%w): delete its folder, and a resumed run makes those trials again", path, err)
	}
	return rows, nil
}

// forget removes batches that are committed. One that stays is only read again.
func (f file) forget(batches []string) {
	for _, path := range batches {
		os.Remove(path)
	}
	entries, _ := os.ReadDir(f.pendingFolder())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), draftEnding) && time.Since(info.ModTime()) > time.Hour {
			os.Remove(filepath.Join(f.pendingFolder(), entry.Name())) // its writer was killed
		}
	}
	if info, err := os.Lstat(f.pendingFolder()); err == nil && info.IsDir() {
		os.Remove(f.pendingFolder()) // if it is empty
	}
}
