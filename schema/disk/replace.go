package disk

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Resolve gives the absolute path that writing to name would reach, whether or not a file is there yet.
func Resolve(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	const mostLinks = 40
	for range mostLinks {
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(folder, filepath.Base(path))
		}
		target, _ := os.Readlink(path)
		if target == "" {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return "", fmt.Errorf("the links from %s go in a circle", name)
}

// IsDatabase reports whether a DuckDB file is at path.
func IsDatabase(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic := make([]byte, 4)
	_, _ = file.ReadAt(magic, 8) // a short file fails the comparison
	return string(magic) == "DUCK"
}

// CheckOutput refuses a path that holds a database or is named like a part of one.
func CheckOutput(name string) error {
	path, err := Resolve(name)
	if err != nil {
		return err
	}
	if ending := filepath.Ext(path); IsDatabase(path) || ending == ".wal" && IsDatabase(path[:len(path)-len(ending)]) {
		return fmt.Errorf("%s would overwrite a database", name)
	} else if ending == ".duckdb" {
		return fmt.Errorf("%s looks like a database: name the one to read with --db", name)
	}
	return nil
}

// Write gives name what write produces, whole or not at all, and never in place of a database.
func Write(name string, write func(io.Writer) error) error {
	if err := CheckOutput(name); err != nil {
		return err
	}
	// Opening it refuses a file that is read-only, as a rename would not.
	if earlier, err := os.OpenFile(name, os.O_WRONLY, 0); err == nil {
		defer earlier.Close()
		if info, err := earlier.Stat(); err == nil && !info.Mode().IsRegular() { // such as a pipe or /dev/null
			return write(earlier)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := replace(name, write)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("write %s: %w", name, cause.Err)
	}
	return err
}

// WriteFile is Write for bytes at hand.
func WriteFile(name string, data []byte) error {
	return Write(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func replace(name string, write func(io.Writer) error) error {
	path, err := Resolve(name)
	if err != nil {
		return err
	}
	scratch, remove, err := Scratch(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer remove()
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(scratch), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer draft.Close()
	buffered := bufio.NewWriter(draft)
	if err := cmp.Or(write(buffered), buffered.Flush()); err != nil {
		return err
	}
	return draft.CloseAtomicallyReplace()
}

// Move renames a finished file, or a folder of files, so that it is whole under its new name even after a power cut.
func Move(from, to string) error {
	if err := Flush(from); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return flush(filepath.Dir(to))
}

// Flush waits until a file, or a folder with all that it holds, is on the disk.
func Flush(root string) error {
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error { return cmp.Or(err, flush(path)) })
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = file.Sync()
	if isFolder(path) {
		return nil // some network file systems cannot flush a folder
	}
	return err
}
