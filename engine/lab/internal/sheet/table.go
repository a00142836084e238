package sheet

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// linesSearched is how far down the header may stand.
const linesSearched = 20

// Table is a CSV or TSV file without its title and blank rows.
type Table struct {
	Columns []string
	Rows    []Row
}

// Row has a cell for each column.
type Row struct {
	Line  int // on which it starts, from 1
	Cells []string
}

// Index finds a column whatever its case, or gives -1.
func Index(columns []string, name string) int {
	return slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, name) })
}

// Parse reads a table. The header, and with it the delimiter, is the row that holds most of the expected names.
func Parse(text []byte, expected []string) (*Table, error) {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 && text[end] == '\r' && !bytes.HasPrefix(bytes.TrimLeft(text[end:], "\r"), []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	delimiter, skipped := findHeader(text, expected)
	text = slices.Concat(bytes.Repeat([]byte("\n"), skipped), bytes.SplitN(text, []byte("\n"), skipped+1)[skipped])
	table, err := tabulate(quotedRows(text, delimiter, false))
	if _, misquoted := errors.AsType[*csv.ParseError](err); misquoted {
		// TSV often leaves quotation marks as they are, and people type a space before one.
		retry, retryErr := tabulate(quotedRows(text, delimiter, true))
		if delimiter == '\t' {
			retry, retryErr = tabulate(unquotedRows(text), nil)
		}
		if retryErr == nil {
			return retry, nil
		}
	}
	return table, err
}

func findHeader(text []byte, expected []string) (delimiter rune, linesBefore int) {
	lines := bytes.SplitN(text, []byte("\n"), linesSearched+1)
	delimiter = ','
	mostKnown, widest := 0, 0
	for i, line := range lines[:min(len(lines), linesSearched)] {
		for _, candidate := range ",;\t|" {
			reader := csv.NewReader(bytes.NewReader(line))
			reader.Comma, reader.LazyQuotes = candidate, true
			cells, _ := reader.Read()
			known := map[int]bool{}
			for _, cell := range cells {
				known[Index(expected, strings.Trim(cell, " \u00a0\""))] = true
			}
			delete(known, -1)
			width := len(slices.DeleteFunc(cells, isBlank))
			// Without a known name, the first line that has several cells is the likeliest.
			if len(known) > mostKnown || len(known) == mostKnown && width > widest && (i == linesBefore || mostKnown == 0 && widest < 2) {
				delimiter, linesBefore, mostKnown, widest = candidate, i, len(known), width
			}
		}
	}
	return delimiter, linesBefore
}

func quotedRows(text []byte, delimiter rune, trim bool) ([]Row, error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, trim
	var rows []Row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w (a cell that holds a quotation mark must stand in quotes, with the mark doubled)", err)
		}
		line, _ := reader.FieldPos(0)
		rows = append(rows, Row{line, cells})
	}
}

func unquotedRows(text []byte) []Row {
	var rows []Row
	for line := range strings.Lines(string(text)) {
		rows = append(rows, Row{len(rows) + 1, strings.Split(strings.TrimRight(line, "\r\n"), "\t")})
	}
	return rows
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

func hasText(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return !isBlank(cell) })
}

func tabulate(rows []Row, err error) (*Table, error) {
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row Row) bool { return !hasText(row.Cells) })
	if len(rows) == 0 {
		return nil, errors.New("the file is empty")
	}
	header, table := rows[0], &Table{}
	for !hasText(header.Cells[len(header.Cells)-1:]) && len(rows) > 1 && len(rows[1].Cells) < len(header.Cells) {
		header.Cells = header.Cells[:len(header.Cells)-1] // a delimiter that ends the header alone
	}
	for i, cell := range header.Cells {
		name := cmp.Or(strings.TrimSpace(cell), fmt.Sprint("column_", i+1))
		if Index(table.Columns, name) >= 0 {
			return nil, fmt.Errorf("line %d: two columns are called %q", header.Line, name)
		}
		table.Columns = append(table.Columns, name)
	}
	width := len(table.Columns)
	for _, row := range rows[1:] {
		if len(row.Cells) < width || hasText(row.Cells[width:]) {
			return nil, fmt.Errorf("line %d has %d cells, but the header on line %d has %d", row.Line, len(row.Cells), header.Line, width)
		}
		if row.Cells = row.Cells[:width]; !slices.Equal(row.Cells, header.Cells) {
			table.Rows = append(table.Rows, row)
		}
	}
	return table, nil
}
