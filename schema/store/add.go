package store

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"beastdb/schema"
)

// Add stores the rows whose keys are new, and counts them. Of rows that share a key, the first is kept.
// Bytes that are not UTF-8 become U+FFFD. NaN is refused, since SQL ranks it above every number.
func (tx *Tx) Add(rows ...schema.Row) (added int, err error) {
	var order []reflect.Type
	byType := map[reflect.Type][]reflect.Value{}
	for _, row := range rows {
		value := reflect.Indirect(reflect.ValueOf(row))
		if byType[value.Type()] == nil {
			order = append(order, value.Type())
		}
		byType[value.Type()] = append(byType[value.Type()], value)
	}
	for _, t := range order {
		table := layoutOf(t)
		n, err := tx.addTo(table, byType[t])
		if err != nil {
			return added, fmt.Errorf("add to %s: %w", table.name, err)
		}
		added += n
	}
	return added, nil
}

// Rows readies a slice of one row type for Add.
func Rows[T schema.Row](typed []T) []schema.Row {
	rows := make([]schema.Row, len(typed))
	for i, row := range typed {
		rows[i] = row
	}
	return rows
}

// addTo stages the rows first, because one stored key would fail a whole append to the table itself.
func (tx *Tx) addTo(table layout, rows []reflect.Value) (int, error) {
	columns := table.columnList()
	err := tx.Exec(fmt.Sprintf("CREATE OR REPLACE TEMP TABLE beastdb_staged AS SELECT %s FROM %s LIMIT 0", columns, table.name))
	if err != nil {
		return 0, err
	}
	if err := tx.conn.Raw(func(conn any) error { return stage(conn.(driver.Conn), table, rows) }); err != nil {
		return 0, tx.explain(err)
	}
	result, err := tx.conn.ExecContext(tx.ctx, fmt.Sprintf(
		"INSERT INTO %s (%s) SELECT fresh.* FROM beastdb_staged AS fresh ANTI JOIN %[1]s AS stored ON %[3]s",
		table.name, columns, table.sameKey("fresh", "stored")))
	if err != nil {
		return 0, tx.explain(err)
	}
	added, err := result.RowsAffected()
	return int(added), errors.Join(err, tx.Exec("DROP TABLE beastdb_staged"))
}

func stage(conn driver.Conn, table layout, rows []reflect.Value) (err error) {
	appender, err := duckdb.NewAppender(conn, "temp", "main", "beastdb_staged")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, appender.Close()) }()
	seen := make(map[string]bool, len(rows))
	values := make([]driver.Value, len(table.columns))
	for _, row := range rows {
		for i, field := range table.fields {
			if values[i], err = columnValue(row.Field(field)); err != nil {
				return fmt.Errorf("column %s: %w", table.columns[i], err)
			}
		}
		var key []byte
		for _, k := range table.key {
			key = fmt.Appendf(key, "%v,", values[k])
		}
		if seen[string(key)] {
			continue
		}
		seen[string(key)] = true
		if err := appender.AppendRow(values...); err != nil {
			return err
		}
	}
	return nil
}

var errNaN = errors.New("NaN cannot be stored")

func columnValue(field reflect.Value) (any, error) {
	switch field.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.String:
		if field.IsZero() {
			return nil, nil
		}
	}
	return driverValue(reflect.Indirect(field))
}

func driverValue(value reflect.Value) (any, error) {
	switch {
	case value.Kind() == reflect.String:
		// The appender would cut a string at a NUL, and store invalid UTF-8 as NULL.
		return []byte(strings.ToValidUTF8(value.String(), "\uFFFD")), nil
	case value.CanFloat() && math.IsNaN(value.Float()):
		return nil, errNaN
	}
	switch v := value.Interface().(type) {
	case time.Time:
		return v.UTC().Truncate(time.Microsecond), nil
	case []byte, []int32:
		return v, nil
	case []float32:
		if slices.ContainsFunc(v, func(x float32) bool { return math.IsNaN(float64(x)) }) {
			return nil, errNaN
		}
		return v, nil
	}
	if value.Kind() != reflect.Slice {
		return value.Interface(), nil
	}
	list := make([]any, value.Len())
	for i := range list {
		var err error
		if list[i], err = driverValue(value.Index(i)); err != nil {
			return nil, err
		}
	}
	return list, nil
}
