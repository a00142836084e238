package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAnOutputIsWholeOrAsItWas(t *testing.T) {
	t.Chdir(t.TempDir())
	const database = "12345678DUCK"
	err := errors.Join(os.WriteFile("out.csv", []byte("earlier"), 0o600), os.Symlink("out.csv", "link.csv"), os.WriteFile("shard.bak", []byte(database), 0o600))
	want := func(name, text string) {
		t.Helper()
		info, _ := os.Stat(name)
		entries, _ := os.ReadDir(".")
		if got, _ := os.ReadFile(name); err != nil || string(got) != text || info.Mode() != 0o600 || len(entries) != 3 {
			t.Fatalf("%s holds %q, and the folder %v: %v", name, got, entries, err)
		}
	}
	failed := Write("out.csv", func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return io.ErrShortWrite
	})
	want("out.csv", "earlier")
	err = WriteFile("link.csv", []byte("later"))
	want("out.csv", "later")
	if !errors.Is(failed, io.ErrShortWrite) || WriteFile("shard.bak", nil) == nil || WriteFile("shard.bak.wal", nil) == nil {
		t.Error("a write that must fail did not")
	}
	want("shard.bak", database)
}

func TestOnlyTheScratchFoldersOfTheDeadAreSwept(t *testing.T) {
	parent := t.TempDir()
	living, remove, err := Scratch(parent)
	dead, other := filepath.Join(parent, scratchPrefix+"1"), filepath.Join(parent, "other")
	if err := errors.Join(err, os.MkdirAll(filepath.Join(dead, "draft"), 0o777), os.Mkdir(other, 0o777)); err != nil {
		t.Fatal(err)
	}
	Sweep(parent)
	if !isFolder(living) || isFolder(dead) || !isFolder(other) {
		t.Error("the wrong folders were swept")
	}
	remove()
	if isFolder(living) {
		t.Error("the folder is still there")
	}
}
