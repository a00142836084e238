package store

import (
	"context"
	"strings"
)

// Object is a table, view, query or macro, with its comments.
type Object struct {
	Kind     string   `db:"kind"`
	Name     string   `db:"name"`
	About    string   `db:"about"`
	Columns  []string `db:"columns"` // for a macro, its parameters
	Types    []string `db:"types"`
	Meanings []string `db:"meanings"`
}

// Signature is the object's name, and for a macro its parameters too.
func (o Object) Signature() string {
	if o.IsMacro() {
		return o.Name + "(" + strings.Join(o.Columns, ", ") + ")"
	}
	return o.Name
}

// IsMacro is true of scalar and table macros, which have parameters in place of columns.
func (o Object) IsMacro() bool { return strings.HasSuffix(o.Kind, "macro") }

// Describe lists what a new database holds: views, macros, tables, then queries.
func Describe(ctx context.Context) (objects []Object, err error) {
	err = Memory(ctx, func(tx *Tx) error {
		if err := tx.migrate(0); err != nil {
			return err
		}
		if err := tx.comment(); err != nil {
			return err
		}
		objects, err = Select[Object](tx, `
			WITH relations AS (
				SELECT table_name AS name, comment AS about FROM duckdb_tables()
				UNION ALL
				SELECT view_name, comment FROM duckdb_views() WHERE NOT internal
			),
			described AS (
				SELECT
					name, about,
					list(column_name ORDER BY column_index) AS columns,
					list(data_type ORDER BY column_index) AS types,
					list(comment ORDER BY column_index) AS meanings
				FROM relations JOIN duckdb_columns() ON table_name = name AND NOT internal
				GROUP BY name, about
				UNION ALL
				SELECT function_name, comment, parameters, NULL, NULL FROM duckdb_functions() WHERE NOT internal
			)
			SELECT coalesce(kind, 'table') AS kind, described.*
			FROM described LEFT JOIN beastdb_definitions USING (name)
			ORDER BY list_position(['view', 'macro', 'step', 'table macro', 'table', 'query'], coalesce(kind, 'table')), name`)
		return err
	})
	return objects, err
}
