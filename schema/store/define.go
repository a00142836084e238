package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"beastdb/queries"
	"beastdb/schema"
)

// definition is a macro, a view or a query's view. Unlike a table it holds no facts, so it is simply made again.
type definition struct {
	Name   string `db:"name"`
	Kind   string `db:"kind"`
	SHA256 string `db:"sha256"`

	create   string
	comments schema.Comments
}

func (definition) Table() (string, []string) { return "beastdb_definitions", []string{"name"} }

func (d definition) sqlKind() string { return queries.Definition{Kind: d.Kind}.SQLKind() }

// definitions lists each after those that it reads from.
var definitions = sync.OnceValue(func() (all []definition) {
	for _, d := range queries.Definitions() {
		all = append(all, definition{d.Name, d.Kind, d.SHA256, d.Create, d.Comments})
	}
	return all
})

func (tx *Tx) definitionsAreCurrent() (bool, error) {
	stored, err := Select[string](tx, `
		SELECT sha256 FROM beastdb_definitions
		WHERE kind LIKE '%macro' OR name IN (SELECT view_name FROM duckdb_views() WHERE database_name = current_database())`)
	missing := func(d definition) bool { return !slices.Contains(stored, d.SHA256) }
	return len(stored) == len(definitions()) && !slices.ContainsFunc(definitions(), missing), err
}

// define replaces the views and macros that beastdb made, and leaves the user's own alone.
func (tx *Tx) define() error {
	stale, err := Select[definition](tx, "DELETE FROM beastdb_definitions RETURNING name, kind")
	if err != nil {
		return err
	}
	for _, d := range stale {
		if err := tx.Exec(fmt.Sprintf("DROP %s IF EXISTS %s", d.sqlKind(), Identifier(d.Name))); err != nil {
			return err
		}
	}
	for _, d := range definitions() {
		if err := tx.Exec(d.create); err != nil && strings.Contains(err.Error(), "already exists") {
			return fmt.Errorf("beastdb needs the name %s for a %s, and the file has something of yours so called: rename that", d.Name, d.Kind)
		} else if err != nil {
			return fmt.Errorf("define %s %s: %w", d.Kind, d.Name, err)
		}
	}
	rows := Rows(definitions())
	for _, q := range queries.All() {
		rows = append(rows, q.Record())
	}
	_, err = tx.Add(rows...)
	return err
}

// withDefinitionsOf runs work with the macros and views that an earlier query was written for in place of today's.
func (tx *Tx) withDefinitionsOf(q queries.Query, work func() error) error {
	if err := tx.provide("beastdb_definitions"); err != nil {
		return err
	}
	offered := tx.offered
	tx.offered = nil // today's would be made over the earlier ones
	defer func() { tx.offered = offered }()
	for _, d := range q.Reads {
		if err := tx.Exec(d.CreateTemporary()); err != nil {
			return fmt.Errorf("define %s for %s: %w", d.Name, q.ID(), err)
		}
		defer tx.Exec(fmt.Sprintf("DROP %s temp.%s", d.SQLKind(), d.Name)) //nolint:errcheck // fails only where all that follows would
	}
	return work()
}

// comment stores the SQL's comments where any client shows them.
func (tx *Tx) comment() error {
	var statements strings.Builder
	on := func(kind, name, text string) {
		fmt.Fprintf(&statements, "COMMENT ON %s %s IS %s;\n", kind, name, Literal(text))
	}
	own := schema.TableComments(migrations)
	inherited := []map[string]string{schema.Glossary(), own["trials"].Columns}
	for _, table := range slices.Sorted(maps.Keys(own)) {
		on("TABLE", table, own[table].About)
		inherited = append(inherited, own[table].Columns)
	}
	for _, d := range definitions() {
		on(d.sqlKind(), d.Name, d.comments.About)
		if d.Kind != queries.Step { // whose columns only the queries read
			own[d.Name] = d.comments
		}
		if d.Kind != queries.Builtin {
			inherited = append(inherited, d.comments.Columns)
		}
	}
	type column struct {
		Table string `db:"table_name"`
		Name  string `db:"column_name"`
	}
	columns, err := Select[column](tx, "SELECT table_name, column_name FROM duckdb_columns() WHERE database_name = current_database() AND schema_name = 'main'")
	if err != nil {
		return err
	}
	for _, c := range columns {
		comments, ours := own[c.Table]
		text := comments.Columns[c.Name]
		for _, meanings := range inherited {
			text = cmp.Or(text, meanings[c.Name])
		}
		if ours && text != "" {
			on("COLUMN", c.Table+"."+Identifier(c.Name), text)
		}
	}
	return tx.Exec(statements.String())
}
