package render

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Table is rows under named columns. A value is nil, a bool, a number, a string, a time, []any or map[string]any.
type Table struct {
	Columns []string
	Rows    [][]any
}

// formula also matches text that looks guarded already, so that taking one apostrophe off gives every text back.
var formula = regexp.MustCompile(`^'*[ \t\r\n]*[=+@-]`)

// SpreadsheetText keeps a spreadsheet from reading text as a formula.
func SpreadsheetText(text string) string {
	if formula.MatchString(text) {
		return "'" + text
	}
	return text
}

// Delimited writes CSV or TSV. Unless it is raw, text that a spreadsheet would run as a formula gets a leading apostrophe.
func (t Table) Delimited(w io.Writer, delimiter rune, raw bool) error {
	guard := SpreadsheetText
	if raw {
		guard = func(text string) string { return text }
	}
	out := csv.NewWriter(w)
	out.Comma = delimiter
	record := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		record[i] = guard(name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for _, row := range t.Rows {
		for i, value := range row {
			if text, ok := value.(string); ok {
				value = guard(text)
			}
			record[i] = exact(value)
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// JSON writes one array of objects, a row to a line. A repeated column name gets a suffix, as in name_1.
func (t Table) JSON(w io.Writer) error { return t.objects(w, "[", ",\n ", "]\n") }

// JSONLines is JSON without the array.
func (t Table) JSONLines(w io.Writer) error {
	if len(t.Rows) == 0 {
		return nil
	}
	return t.objects(w, "", "\n", "\n")
}

func (t Table) objects(w io.Writer, opening, separator, closing string) error {
	var keys []string
	for _, name := range t.Columns {
		key := string(encode(name))
		for n := 1; slices.Contains(keys, key); n++ {
			key = string(encode(fmt.Sprintf("%s_%d", name, n)))
		}
		keys = append(keys, key)
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, opening)
	fields := make([]string, len(keys))
	for r, row := range t.Rows {
		if r > 0 {
			fmt.Fprint(out, separator)
		}
		for i, value := range row {
			fields[i] = keys[i] + ":" + string(encode(value))
		}
		fmt.Fprint(out, "{"+strings.Join(fields, ",")+"}")
	}
	fmt.Fprint(out, closing)
	return out.Flush()
}
