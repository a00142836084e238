package sheet

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// linesSearched is how far down the header may stand.
const linesSearched = 20

// Table is a CSV or TSV file without its title and blank rows.
type Table struct {
	Columns []string
	// Rows parses the text each time, so that a large file is in memory only once.
	Rows iter.Seq2[int, Row]
	Len  int
}

// Row has a cell for each column.
type Row struct {
	Line  int // on which it starts, from 1
	Cells []string
}

// Index finds a column, or else one that differs from name only in case, or gives -1.
func Index(columns []string, name string) int {
	if at := slices.Index(columns, name); at >= 0 {
		return at
	}
	return slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, name) })
}

// Parse reads a table. The header, and with it the delimiter, is the row that holds most of the expected names.
func Parse(text []byte, expected []string) (*Table, error) {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 && text[end] == '\r' && !bytes.HasPrefix(bytes.TrimLeft(text[end:], "\r"), []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	delimiter, skipped := findHeader(text, expected)
	text = bytes.SplitN(text, []byte("\n"), skipped+1)[skipped]
	header, _, _ := strings.Cut(string(text[:min(len(text), 1<<16)]), "\n")
	// A space that follows each of the header's delimiters is part of the delimiter.
	spaced := delimiter != '\t' && strings.Count(header, string(delimiter)+" ") == max(1, strings.Count(header, string(delimiter)))
	table, err := tabulate(quotedRows(text, skipped, delimiter, spaced), expected)
	_, misquoted := errors.AsType[*csv.ParseError](err)
	switch {
	case delimiter == '\t':
		// TSV often leaves quotation marks as they are. Two of them can then swallow lines, each of which is a whole row.
		if plain, plainErr := tabulate(unquotedRows(text, skipped), expected); plainErr == nil && (err != nil || plain.Len > table.Len) {
			table, err = plain, nil
		}
	case misquoted: // people type a space before a quotation mark
		if trimmed, trimmedErr := tabulate(quotedRows(text, skipped, delimiter, true), expected); trimmedErr == nil {
			table, err = trimmed, nil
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

func quotedRows(text []byte, linesBefore int, delimiter rune, trim bool) iter.Seq2[Row, error] {
	open := func(text []byte) *csv.Reader {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, trim
		return reader
	}
	return func(yield func(Row, error) bool) {
		for reader := open(text); ; {
			start := reader.InputOffset()
			cells, err := reader.Read()
			if fault, ok := errors.AsType[*csv.ParseError](err); ok {
				fault.StartLine, fault.Line = fault.StartLine+linesBefore, fault.Line+linesBefore
				yield(Row{}, fmt.Errorf("%w (a cell that holds a quotation mark must stand in quotes, with the mark doubled)", err))
				return
			} else if errors.Is(err, io.EOF) {
				return
			}
			// The reader takes one CR off each line break, in a cell too.
			if record := bytes.Trim(text[start:reader.InputOffset()], "\r\n"); bytes.Contains(record, []byte("\r\n")) {
				cells, err = open(bytes.ReplaceAll(record, []byte("\r\n"), []byte("\r\r\n"))).Read()
			}
			if line, _ := reader.FieldPos(0); !yield(Row{linesBefore + line, cells}, err) {
				return
			}
		}
	}
}

func unquotedRows(text []byte, linesBefore int) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		number := linesBefore
		for line := range bytes.Lines(text) {
			number++
			if !yield(Row{number, strings.Split(string(bytes.TrimRight(line, "\r\n")), "\t")}, nil) {
				return
			}
		}
	}
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

func hasText(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return !isBlank(cell) })
}

// tabulate checks every row.
func tabulate(rows iter.Seq2[Row, error], expected []string) (*Table, error) {
	var header Row
	table := &Table{}
	isData := func(row Row) bool {
		return row.Line > header.Line && hasText(row.Cells) && !slices.Equal(row.Cells[:len(header.Cells)], header.Cells)
	}
	for row, err := range rows {
		switch {
		case err != nil:
			return nil, err
		case !hasText(row.Cells):
			continue
		case header.Cells == nil:
			header = row
			continue
		}
		for table.Len == 0 && isBlank(header.Cells[len(header.Cells)-1]) && len(row.Cells) < len(header.Cells) {
			header.Cells = header.Cells[:len(header.Cells)-1] // a delimiter that ends the header alone
		}
		if width := len(header.Cells); len(row.Cells) < width || hasText(row.Cells[width:]) {
			return nil, fmt.Errorf("line %d has %d cells, but the header on line %d has %d", row.Line, len(row.Cells), header.Line, width)
		}
		if isData(row) {
			table.Len++
		}
	}
	if header.Cells == nil {
		return nil, errors.New("the file is empty")
	}
	for i, cell := range header.Cells {
		name := cmp.Or(strings.TrimSpace(cell), fmt.Sprint("column_", i+1))
		if slices.Contains(table.Columns, name) || Index(table.Columns, name) >= 0 && Index(expected, name) >= 0 {
			return nil, fmt.Errorf("line %d: two columns are called %q", header.Line, name)
		}
		table.Columns = append(table.Columns, name)
	}
	table.Rows = func(yield func(int, Row) bool) {
		at := 0
		for row, err := range rows {
			if err != nil || !isData(row) { // there is no error, since the same rows have just been checked
				continue
			}
			if !yield(at, Row{row.Line, row.Cells[:len(header.Cells)]}) {
				return
			}
			at++
		}
	}
	return table, nil
}
