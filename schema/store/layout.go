package store

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"beastdb/schema"
)

// layout maps a row type onto its table.
type layout struct {
	name    string
	columns []string
	fields  []int // of each column
	key     []int // into columns
}

func layoutOf(t reflect.Type) layout {
	name, key := reflect.New(t).Interface().(schema.Row).Table()
	table := layout{name: name}
	for i := range t.NumField() {
		column := t.Field(i).Tag.Get("db")
		if column == "" {
			continue
		}
		if slices.Contains(key, column) {
			table.key = append(table.key, len(table.columns))
		}
		table.columns, table.fields = append(table.columns, column), append(table.fields, i)
	}
	return table
}

func layoutFor(row schema.Row) layout { return layoutOf(reflect.TypeOf(row)) }

// factTables are those whose rows pass from file to file, the tables that others point to first.
func factTables() (tables []layout) {
	for _, row := range append(schema.Tables(), schema.RecordedQuery{}) {
		tables = append(tables, layoutFor(row))
	}
	return tables
}

func (t layout) has(column string) bool { return slices.Contains(t.columns, column) }

func (t layout) columnList() string { return listOf(t.columns, Identifier) }

func (t layout) keyColumns() (columns []string) {
	for _, k := range t.key {
		columns = append(columns, t.columns[k])
	}
	return columns
}

func (t layout) keyList() string { return listOf(t.keyColumns(), Identifier) }

// sameKey is the condition that joins two sets of the table's rows.
func (t layout) sameKey(a, b string) string {
	var same []string
	for _, column := range t.keyColumns() {
		same = append(same, fmt.Sprintf("%s.%s IS NOT DISTINCT FROM %s.%[2]s", a, Identifier(column), b))
	}
	return strings.Join(same, " AND ")
}
