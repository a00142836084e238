package importer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"beastdb/engine/lab/internal/sheet"
)

// tableSource is a CSV or TSV file. DuckDB's own reader would drop rows that it takes for a preamble.
type tableSource struct {
	*sheet.Table
	// values has the number or truth value of each spelling, in the columns that hold nothing else.
	values map[int]map[string]any
	// bare has the columns in which some text starts like a formula, so that no apostrophe there is an export's guard.
	bare      map[int]bool
	unguarded int
}

func openTable(text []byte, expected []string) (source, error) {
	table, err := sheet.Parse(text, expected)
	switch {
	case err != nil:
		return nil, err
	case table.Len == 0:
		return nil, errNoRows
	case table.Len > maxRows:
		return nil, errTooManyRows
	}
	return &tableSource{Table: table, values: map[int]map[string]any{}, bare: map[int]bool{}}, nil
}

func (t *tableSource) columns() []string { return t.Columns }

var (
	leadingZero = regexp.MustCompile(`^\s*0\d`)
	integer     = regexp.MustCompile(`^\s*[+−-]?\d{1,15}\s*$`)
	numeral     = regexp.MustCompile(`^[\s\pZ\d+−.,eE-]+$`)
	truth       = regexp.MustCompile(`(?i)^\s*(true|false|wahr|falsch|vrai|faux|verdadero|falso)\s*$`)
	formula     = regexp.MustCompile(`^[ \t\r\n]*[=+@-]`)
	guarded     = regexp.MustCompile(`^'+[ \t\r\n]*[=+@-]`)
)

func (t *tableSource) types(columns []int) map[string]string {
	types, spellings := map[string]string{}, map[int]map[string]bool{}
	for _, column := range columns {
		types[t.Columns[column]], spellings[column] = "VARCHAR", map[string]bool{}
	}
	for _, row := range t.Rows {
		for column, cell := range row.Cells {
			if formula.MatchString(cell) && !numeral.MatchString(cell) {
				t.bare[column] = true
			}
			switch seen := spellings[column]; {
			case seen == nil || seen[cell] || sheet.IsMissing(cell):
			case truth.MatchString(cell) || numeral.MatchString(cell) && !leadingZero.MatchString(cell):
				seen[cell] = true
			default:
				delete(spellings, column)
			}
		}
	}
	for column, seen := range spellings {
		types[t.Columns[column]], t.values[column] = typeOf(slices.Collect(maps.Keys(seen)))
	}
	return types
}

// typeOf gives the type that all of a column's spellings fit and, unless that is text, their values.
func typeOf(spellings []string) (string, map[string]any) {
	all := func(form *regexp.Regexp) bool {
		return !slices.ContainsFunc(spellings, func(cell string) bool { return !form.MatchString(cell) })
	}
	values := map[string]any{}
	if len(spellings) > 0 && all(truth) {
		for _, cell := range spellings {
			values[cell], _ = sheet.Bool(cell)
		}
		return "BOOLEAN", values
	}
	numbers, _, err := sheet.Numbers(spellings)
	if err != nil || len(spellings) == 0 {
		return "VARCHAR", nil
	}
	for i, cell := range spellings {
		values[cell] = *numbers[i]
	}
	if all(integer) {
		return "BIGINT", values
	}
	return "DOUBLE", values
}

func (t *tableSource) each(visit func(sourceRow) error) error {
	for _, row := range t.Rows {
		err := visit(sourceRow{
			place: place{"line", row.Line},
			text:  func(column int, _ string) (*string, error) { return t.textOf(column, row.Cells[column]), nil },
			typed: func(column int) (any, error) {
				if values := t.values[column]; values != nil {
					return values[row.Cells[column]], nil
				}
				return t.textOf(column, row.Cells[column]), nil
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tableSource) textOf(column int, cell string) *string {
	switch {
	case cell == "":
		return nil
	case !t.bare[column] && guarded.MatchString(cell):
		t.unguarded++
		return new(cell[1:])
	}
	return &cell
}

func (t *tableSource) notes() []string {
	if t.unguarded == 0 {
		return nil
	}
	return []string{fmt.Sprintf("cells that lost the apostrophe which an export puts before = + - or @: %d; JSON and Parquet keep every text as it is", t.unguarded)}
}
