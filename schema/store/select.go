package store

import (
	"fmt"
	"math/big"
	"reflect"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// Select returns a query's rows. T is a struct with a db tag for each column, or the type of the only column.
// NULL becomes nil or the empty string; for a number or a bool that is not behind a pointer it is an error.
func Select[T any](tx *Tx, query string, args ...any) ([]T, error) {
	var all []T
	err := Each(tx, query, args, func(row T) error {
		all = append(all, row)
		return nil
	})
	return all, err
}

// Each is Select one row at a time. The visitor may use tx.
func Each[T any](tx *Tx, query string, args []any, visit func(T) error) error {
	var fields []int
	return tx.scan(query, args,
		func(columns []Column) (err error) {
			fields, err = fieldsFor(reflect.TypeFor[T](), columns)
			return err
		},
		func(columns []Column, values []any) error {
			var row T
			for i, value := range values {
				target := reflect.ValueOf(&row).Elem()
				if fields != nil {
					target = target.Field(fields[i])
				}
				if err := assign(target, value); err != nil {
					return fmt.Errorf("read column %s: %w", columns[i].Name, err)
				}
			}
			return visit(row)
		})
}

// Column describes a column of a result.
type Column struct {
	Name string
	Type string // DuckDB's, such as BIGINT or FLOAT[]
}

func (tx *Tx) scan(query string, args []any, start func([]Column) error, visit func([]Column, []any) error) error {
	if err := tx.provide(query); err != nil {
		return err
	}
	rows, err := tx.conn.QueryContext(tx.ctx, query, args...)
	if err != nil {
		return tx.explain(err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return tx.explain(err)
	}
	columns := make([]Column, len(types))
	values, targets := make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		columns[i], targets[i] = Column{Name: t.Name(), Type: t.DatabaseTypeName()}, &values[i]
	}
	if err := start(columns); err != nil {
		return err
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return tx.explain(err)
		}
		if err := visit(columns, values); err != nil {
			return err
		}
	}
	return tx.explain(rows.Err())
}

// fieldsFor gives each column's field in t, or nil where t takes the only column whole.
func fieldsFor(t reflect.Type, columns []Column) ([]int, error) {
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]() {
		if len(columns) != 1 {
			return nil, fmt.Errorf("read %d columns into one %s", len(columns), t)
		}
		return nil, nil
	}
	tagged := map[string]int{}
	for i := range t.NumField() {
		tagged[t.Field(i).Tag.Get("db")] = i
	}
	fields := make([]int, len(columns))
	for i, column := range columns {
		field, ok := tagged[column.Name]
		if !ok {
			return nil, fmt.Errorf("%s has no field for column %s", t, column.Name)
		}
		fields[i] = field
	}
	return fields, nil
}

func assign(target reflect.Value, value any) error {
	kind := target.Kind()
	if value == nil {
		if kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.String || kind == reflect.Interface {
			return nil
		}
		return fmt.Errorf("NULL does not fit %s", target.Type())
	}
	source := reflect.ValueOf(narrow(value))
	switch list, isList := value.([]any); {
	case source.Type().AssignableTo(target.Type()):
		target.Set(source)
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return assign(target.Elem(), value)
	case isList && kind == reflect.Slice:
		target.Set(reflect.MakeSlice(target.Type(), len(list), len(list)))
		for i, element := range list {
			if err := assign(target.Index(i), element); err != nil {
				return err
			}
		}
	case source.CanInt() && target.CanInt() && !target.OverflowInt(source.Int()),
		(source.CanInt() || source.CanFloat()) && target.CanFloat(),
		source.Kind() == reflect.String && kind == reflect.String:
		target.Set(source.Convert(target.Type()))
	default:
		return fmt.Errorf("%T does not fit %s", value, target.Type())
	}
	return nil
}

// narrow turns DuckDB's many kinds of number into int64 and float64, where they fit. A FLOAT stays float32.
func narrow(value any) any {
	switch v := value.(type) {
	case duckdb.Decimal:
		return v.Float64()
	case *big.Int:
		if v.IsInt64() {
			return v.Int64()
		}
	case int8, int16, int32:
		return reflect.ValueOf(v).Int()
	case uint8, uint16, uint32, uint64:
		return narrow(new(big.Int).SetUint64(reflect.ValueOf(v).Uint()))
	}
	return value
}
