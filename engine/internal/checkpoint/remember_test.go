package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAnIDIsRememberedOnlyForTheSameFiles(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	worthRemembering, settling = 0, 30*time.Millisecond
	home := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("HOME", home)
	path := filepath.Join(t.TempDir(), "weights")
	check(os.WriteFile(path, make([]byte, 1<<20), 0o666))
	// It changes a byte that no sample holds, and hides that as `cp -p` and `rsync -t` would.
	overwrite := func() {
		info, err := os.Stat(path)
		check(err)
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		check(err)
		_, err = file.WriteAt([]byte{1}, 5000)
		check(errors.Join(err, file.Close(), os.Chtimes(path, info.ModTime(), info.ModTime())))
	}
	hashed, description, meanwhile := 0, "a config", func() {}
	want := func(event string, id int) {
		t.Helper()
		file, err := os.Open(path)
		check(err)
		shards := Shards{files: []*os.File{file}}
		defer shards.Close()
		got, err := shards.remembered(description, func() (string, error) {
			hashed++
			meanwhile()
			return fmt.Sprint(hashed), nil
		})
		if got != fmt.Sprint(id) || err != nil {
			t.Fatalf("%s: got the id of hashing %s and %v, want %d", event, got, err, id)
		}
	}
	want("the first run", 1)
	want("the second run", 1)
	overwrite()
	want("a change in place", 2)
	description, meanwhile = "another config", overwrite
	want("another config", 3)
	meanwhile = func() {}
	want("a change during the hashing", 4)
	want("no change", 4)

	cache, err := os.UserCacheDir()
	check(err)
	entries, err := filepath.Glob(filepath.Join(cache, "beastdb", "model-ids", "*"))
	check(err)
	entry, err := os.ReadFile(entries[0])
	check(err)
	check(os.WriteFile(entries[0], append([]byte("9"), entry[1:]...), 0o666))
	want("a damaged entry", 5)
	t.Setenv("XDG_CACHE_HOME", path)
	t.Setenv("HOME", path)
	want("a cache that cannot be written", 6)
}
