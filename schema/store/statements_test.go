package store

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"beastdb/schema"
)

// The compiler cannot see a statement's name, so this finds one that is misspelt, unused or given twice.
func TestStatementsAreThoseThatTheCodeNames(t *testing.T) {
	checkout := os.DirFS("../..")
	patterns := map[string]*regexp.Regexp{"go": regexp.MustCompile(`schema\.Statement\("(\w+)"\)`), "sql": regexp.MustCompile(`-- name: (\w+)`)}
	found := map[string]map[string]int{"go": {}, "sql": {}}
	must(t, fs.WalkDir(checkout, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		kind := path[strings.LastIndex(path, ".")+1:]
		if err != nil || kind != "go" && !strings.HasPrefix(path, "schema/statements/") {
			return err
		}
		text, err := fs.ReadFile(checkout, path)
		for _, match := range patterns[kind].FindAllSubmatch(text, -1) {
			found[kind][string(match[1])]++
		}
		return err
	}))
	used, written := slices.Sorted(maps.Keys(found["go"])), slices.Sorted(maps.Keys(found["sql"]))
	if len(used) == 0 || !slices.Equal(used, written) {
		t.Fatalf("the code names\n%v\nand the files hold\n%v", used, written)
	}
	for name, count := range found["sql"] {
		if count > 1 || schema.Statement(name) == "" {
			t.Errorf("%s is empty, or written %d times", name, count)
		}
	}
}
