package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"beastdb/schema/disk"
)

// releasedDefinitions has the fingerprint of each earlier release's views and macros.
var releasedDefinitions = []string{"2db94ee1dc26fc9a579454d2dd4f30fb8cdcd34655efd06df7ef6fd3e9f09f3e"}

// storedDefinitions is the SQL that a mounted file would run in another client.
const storedDefinitions = `
	SELECT concat_ws(' ', schema_name, sql) FROM duckdb_views() WHERE database_name = 'beastdb'
	UNION ALL
	SELECT concat_ws(' ', schema_name, function_name, parameters, macro_definition) FROM duckdb_functions() WHERE database_name = 'beastdb'`

func (db *DB) fingerprint(ctx context.Context) (string, error) {
	var texts []string
	err := db.View(ctx, func(tx *Tx) error {
		return Each(tx, storedDefinitions, nil, func(text string) error {
			texts = append(texts, sortStarLists(text))
			return nil
		})
	})
	slices.Sort(texts)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", texts))), err
}

var starList = regexp.MustCompile(` (?:EXCLUDE|REPLACE|RENAME) \(`)

// sortStarLists orders the lists that follow a *, which DuckDB shuffles each time that it stores them.
func sortStarLists(text string) string {
	match := starList.FindStringIndex(text)
	if match == nil {
		return text
	}
	rest := sortStarLists(text[match[1]:])
	var items []string
	depth, start := 0, 0
	for at, c := range rest {
		switch {
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ',' && depth == 0 || c == ')':
			items, start = append(items, strings.TrimSpace(rest[start:at])), at+1
			if c == ')' {
				slices.Sort(items)
				return text[:match[1]] + strings.Join(items, ", ") + rest[at:]
			}
		}
	}
	return text
}

// HasOurDefinitions reports whether the file's views and macros are just those that this beastdb or an earlier release
// gives a new file. beastdb never runs them, but other clients do.
func (db *DB) HasOurDefinitions(ctx context.Context) (bool, error) {
	theirs, err := db.fingerprint(ctx)
	if err != nil || slices.Contains(releasedDefinitions, theirs) {
		return err == nil, err
	}
	folder, remove, err := disk.Scratch(os.TempDir())
	if err != nil {
		return false, err
	}
	defer remove()
	fresh := Open(filepath.Join(folder, "fresh"))
	if err := fresh.Update(ctx, nil); err != nil {
		return false, err
	}
	ours, err := fresh.fingerprint(ctx)
	return theirs == ours, err
}
