package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"beastdb/queries"
)

// Result is a query's answer. A value is nil, bool, int64, *big.Int, float32, float64, string, []byte, time.Time,
// json.Number (a decimal that float64 would round), []any or map[string]any.
type Result struct {
	Columns []Column
	Rows    [][]any
}

// Index returns the position of the named column, or -1.
func (r Result) Index(name string) int {
	return slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == name })
}

// Builtin runs the built-in query of that name. To fill structs instead, Select from the query's view.
func (tx *Tx) Builtin(name string, parameters map[string]string) (Result, error) {
	q, err := queries.Find(name)
	if err != nil {
		return Result{}, err
	}
	return tx.Query(q.Text, parameters)
}

// Query runs SQL that only reads, and returns the rows of its last statement.
// The SQL reads a parameter as getvariable('name') or $name; one that it does not read is an error.
func (tx *Tx) Query(text string, parameters map[string]string) (Result, error) {
	var result Result
	err := tx.runReadOnly(text, parameters, func(last string, args []any) (err error) {
		result, err = tx.collect(last, args)
		return err
	})
	return result, err
}

// Parquet is Query with the result as the bytes of a Parquet file.
func (tx *Tx) Parquet(text string, parameters map[string]string) ([]byte, error) {
	path := filepath.Join(tx.scratch, "result.parquet")
	err := tx.runReadOnly(text, parameters, func(last string, args []any) error {
		return tx.Exec(fmt.Sprintf("COPY (FROM (%s\n)) TO %s (FORMAT parquet)", last, Literal(path)), args...)
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (tx *Tx) runReadOnly(text string, parameters map[string]string, finish func(last string, args []any) error) error {
	if q, replaced := queries.Replaced(text); replaced {
		return tx.withDefinitionsOf(q, func() error { return tx.runStatements(text, parameters, finish) })
	}
	return tx.runStatements(text, parameters, finish)
}

func (tx *Tx) runStatements(text string, parameters map[string]string, finish func(last string, args []any) error) error {
	if err := checkParameters(text, parameters); err != nil {
		return err
	}
	for name, value := range parameters {
		if err := tx.Exec("SET VARIABLE "+Identifier(name)+" = ?", typed(value)); err != nil {
			return err
		}
		defer tx.Exec("RESET VARIABLE " + Identifier(name)) //nolint:errcheck // fails only where all that follows would
	}
	// Checking a statement plans it a second time, which a built-in query is spared.
	if slices.ContainsFunc(queries.All(), func(q queries.Query) bool { return q.Text == text }) {
		return oneLine(finish(strings.TrimSuffix(strings.TrimSpace(text), ";"), nil))
	}
	statements, err := tx.splitStatements(text)
	if err != nil {
		return err
	}
	if err := tx.admitAdditions(text); err != nil {
		return err
	}
	for i, s := range statements {
		if err := tx.checkReadOnly(s); err != nil {
			return oneLine(err)
		}
		var args []any
		for _, name := range tx.placeholders(s) {
			value, ok := parameters[name]
			if !ok {
				return fmt.Errorf("the SQL uses $%s: give it with --param %[1]s=VALUE", name)
			}
			args = append(args, sql.Named(name, typed(value)))
		}
		if i < len(statements)-1 {
			err = tx.Exec(s.text, args...)
		} else {
			err = finish(s.text, args)
		}
		if err != nil {
			return oneLine(err)
		}
	}
	return nil
}

var parameterUse = regexp.MustCompile(`(?i)getvariable\(\s*'(\w+)'|\$([a-z_]\w*)`)

// checkParameters knows those that the text reads, and those of the built-in queries whose views it names.
func checkParameters(text string, parameters map[string]string) error {
	known := map[string]bool{}
	for _, use := range parameterUse.FindAllStringSubmatch(text, -1) {
		known[cmp.Or(use[1], use[2])] = true
	}
	for _, q := range queries.All() {
		for _, parameter := range q.Parameters {
			if strings.Contains(strings.ToLower(text), q.Name) {
				known[parameter.Name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if !known[name] {
			return fmt.Errorf("unknown parameter %q: this query takes %s", name, cmp.Or(strings.Join(slices.Sorted(maps.Keys(known)), ", "), "none"))
		}
	}
	return nil
}

var decimal = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`)

// typed makes a number of a parameter that is plainly one, so that `layer > $n` works. 007 stays text.
func typed(value string) any {
	if n, err := strconv.ParseInt(value, 10, 64); err == nil && strconv.FormatInt(n, 10) == value {
		return n
	}
	if x, err := strconv.ParseFloat(value, 64); err == nil && decimal.MatchString(value) {
		return x
	}
	return value
}

var errorLine = regexp.MustCompile(`(?s)^(.*?)\s*\nLINE (\d+): ([^\n]*)`)

// oneLine folds DuckDB's message, which draws a caret under the SQL, into a line that quotes it.
func oneLine(err error) error {
	cause, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return err
	}
	message := cause.Msg
	if m := errorLine.FindStringSubmatch(message); m != nil {
		message = fmt.Sprintf("%s (line %s: %s)", m[1], m[2], strings.TrimSpace(m[3]))
	}
	return errors.New(strings.Join(strings.Fields(message), " "))
}
