package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Sheet is a file of rows in a scratch folder: Parquet, or else JSON Lines.
type Sheet struct {
	Path    string
	Parquet bool
	// Types gives each column's. If it is nil, DuckDB infers them.
	Types       map[string]string
	LongestLine int
}

func (s Sheet) reader() string {
	if s.Parquet {
		return ReadParquet(s.Path)
	}
	columns := "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
	if s.Types != nil {
		columns = "columns = {" + listOf(slices.Sorted(maps.Keys(s.Types)), func(name string) string { return Literal(name) + ": " + Literal(s.Types[name]) }) + "}"
	}
	return fmt.Sprintf("read_json(%s, format = 'newline_delimited', records = true, hive_partitioning = false, maximum_object_size = %d, %s)",
		Literal(wildcards.Replace(s.Path)), max(2*s.LongestLine, 1<<24), columns)
}

// Columns names the sheet's columns.
func (s Sheet) Columns(ctx context.Context) (names []string, err error) {
	err = Memory(ctx, func(tx *Tx) error {
		names, err = Select[string](tx, "SELECT column_name FROM (DESCRIBE FROM "+s.reader()+")")
		return err
	})
	return names, err
}

// ExpressionError says which expression failed and, if it failed on a value, in which row, from 0.
type ExpressionError struct {
	Expression int
	Row        *int
	Cause      error
}

func (e *ExpressionError) Error() string { return e.Cause.Error() }

// Evaluate writes a line {"position": ROW, "values": [...]} for each row, with each expression's value as JSON: as text,
// unless it is nested. The expressions are a user's, and can reach no file outside the sheet's folder.
func (s Sheet) Evaluate(ctx context.Context, expressions []string, to string) error {
	return Memory(ctx, func(tx *Tx) error {
		if err := cmp.Or(tx.Exec("SET threads = 2"), tx.LimitMemory(1<<30+16*int64(s.LongestLine))); err != nil {
			return err
		}
		if err := tx.seal(filepath.Dir(s.Path)); err != nil {
			return err
		}
		// Selecting the position too makes an aggregate an error, and shows up an expression that adds or drops rows.
		query := func(expressions ...string) string {
			selected := []string{"beastdb_row"}
			for i, expression := range expressions {
				selected = append(selected, fmt.Sprintf("(%s\n) AS beastdb_%d", expression, i))
			}
			return fmt.Sprintf("SELECT %s FROM (SELECT *, row_number() OVER () - 1 AS beastdb_row FROM %s)", strings.Join(selected, ", "), s.reader())
		}
		values := make([]string, len(expressions))
		for i := range values {
			values[i] = fmt.Sprintf(`if(regexp_matches(typeof(beastdb_%d), 'JSON|STRUCT|MAP|\['), to_json(beastdb_%[1]d), to_json(beastdb_%[1]d::VARCHAR))`, i)
		}
		err := tx.Exec(fmt.Sprintf(`COPY (SELECT beastdb_row AS position, [%s] AS "values" FROM (%s) ORDER BY position) TO %s (FORMAT json)`,
			strings.Join(values, ", "), query(expressions...), Literal(to)))
		if err == nil || ctx.Err() != nil {
			return err
		}
		for i, expression := range expressions {
			if cause := tx.Exec("SELECT count(beastdb_0) FROM (" + query(expression) + ")"); cause != nil {
				rows, _ := Select[*int](tx, "SELECT min(beastdb_row) FROM ("+query("TRY({'value': ("+expression+"\n)})")+") WHERE beastdb_0 IS NULL")
				return &ExpressionError{i, append(rows, nil)[0], cause}
			}
		}
		return err
	})
}
