package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"beastdb/engine/lab/internal/sheet"
	"beastdb/schema/store"
)

const maxRows = 5_000_000

var (
	errNoRows      = errors.New("the file has no rows")
	errTooManyRows = errors.New("the file is over the limit of 5,000,000 rows")
	errNotOneValue = errors.New("each --column must give one value for each row")
)

// A source is a text file's rows. A field that names a column takes its text as it was written, so that a reply "007" or
// "TRUE" stays that. An expression sees numbers and truth values with their types.
type source interface {
	columns() []string
	// types gives DuckDB's type for each of some columns, or nil to have them inferred.
	types(columns []int) map[string]string
	each(visit func(sourceRow) error) error
	// notes says, after each, what the user should know of how the file was read.
	notes() []string
}

type sourceRow struct {
	place place
	text  func(column int, field string) (*string, error)
	typed func(column int) (any, error)
}

// A place is where a row stands in its file.
type place struct {
	Unit   string // line, record or row
	Number int
}

func (p place) String() string { return fmt.Sprint(p.Unit, " ", p.Number) }

// cells are a row's text for each field. A field without a value is left out.
type cells struct {
	Place place
	Text  map[string]string
}

// A stage holds the mapped rows in two files: the text of the fields that name a column, and the values of the others.
type stage struct {
	folder   string
	mapping  mapping
	columns  []string
	direct   map[string]int // field to column
	computed []string
	rows     int // 0 for Parquet, in which every field is computed
	sha256   string
	notes    []string
}

func (s *stage) path(name string) string { return filepath.Join(s.folder, name) }

func (s *stage) fill(ctx context.Context, path string) error {
	typed, err := s.parse(ctx, path)
	debug.FreeOSMemory() // of the file's text, before DuckDB takes its share
	if err != nil || s.computed == nil {
		return err
	}
	var expressions []string
	for _, field := range s.computed {
		expression := s.mapping[field]
		if at := s.columnOf(field); at >= 0 {
			expression = store.Identifier(s.columns[at])
		}
		expressions = append(expressions, expression)
	}
	err = typed.Evaluate(ctx, expressions, s.path("computed"))
	fault, inExpression := errors.AsType[*store.ExpressionError](err)
	switch {
	case !inExpression:
		return err
	case fault.Row == nil:
		return fmt.Errorf("%s: %s (the columns are %.300s; text needs single quotes)",
			s.mapping.flag(s.computed[fault.Expression]), firstLine(err), strings.Join(s.columns, ", "))
	}
	return fmt.Errorf("%s: %s: %s", s.mapping.flag(s.computed[fault.Expression]), s.placeOf(*fault.Row), firstLine(err))
}

func (s *stage) columnOf(field string) int {
	return sheet.Index(s.columns, strings.Trim(s.mapping[field], ` "`))
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// parse hands DuckDB a copy, so that it reads the bytes that were hashed, and no glob or URL in the name.
func (s *stage) parse(ctx context.Context, path string) (store.Sheet, error) {
	typed := store.Sheet{Path: s.path("typed")}
	data, err := sheet.ReadFile(path)
	if err != nil {
		return typed, err
	}
	s.sha256 = fmt.Sprintf("%x", sha256.Sum256(data))
	typed.Parquet = bytes.HasPrefix(data, []byte("PAR1"))
	if typed.Parquet {
		if err := os.WriteFile(typed.Path, data, 0o600); err != nil {
			return typed, err
		}
		columns, err := typed.Columns(ctx)
		if err != nil {
			return typed, errors.New(strings.ReplaceAll(firstLine(err), typed.Path, filepath.Base(path)))
		}
		return typed, s.plan(columns, false)
	}
	rows, err := openText(data, strings.ToLower(filepath.Ext(path)), s.mapping.expected())
	if err != nil {
		return typed, err
	}
	if err := s.plan(rows.columns(), true); err != nil {
		return typed, err
	}
	err = s.write(ctx, rows, &typed)
	return typed, err
}

func openText(data []byte, ending string, expected []string) (source, error) {
	if slices.ContainsFunc([]string{"PK\x03\x04", "\x1f\x8b", "\xd0\xcf"}, func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }) {
		return nil, errors.New("it is a workbook or an archive: unpack it, or save it as CSV")
	}
	text, err := sheet.Text(data)
	if err != nil {
		return nil, err
	}
	runtime.GC() // or the heap would be let grow to twice the bytes and the text together
	start := bytes.TrimSpace(text)
	switch {
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case strings.Contains(ending, "json") || ending != ".csv" && ending != ".tsv" && (start[0] == '{' || start[0] == '['):
		return openJSON(text, expected)
	}
	return openTable(text, expected)
}

func (s *stage) plan(columns []string, hasText bool) error {
	s.columns, s.direct = columns, map[string]int{}
	if err := s.mapping.complete(columns); err != nil {
		return err
	}
	for _, field := range slices.Concat(Fields, carried) {
		switch at := s.columnOf(field); {
		case s.mapping[field] == "":
		case at >= 0 && hasText:
			s.direct[field] = at
		default:
			s.computed = append(s.computed, field)
		}
	}
	return nil
}

// named lists the columns that an expression may read. DuckDB gets no others, so that they can stop nothing.
func (s *stage) named() (columns []int) {
	for _, field := range s.computed {
		for _, name := range namesIn(s.mapping[field]) {
			at := sheet.Index(s.columns, name)
			if at >= 0 && !slices.ContainsFunc(columns, func(other int) bool { return strings.EqualFold(s.columns[other], name) }) {
				columns = append(columns, at)
			}
		}
	}
	return columns
}

func (s *stage) write(ctx context.Context, rows source, typed *store.Sheet) error {
	const filler = "beastdb_line" // so that a row has a column where the expressions name none
	named := s.named()
	typed.Types = rows.types(named)
	if typed.Types != nil {
		typed.Types[filler] = "BIGINT"
	}
	err := create(s.path("direct"), func(direct io.Writer) error {
		encoder := gob.NewEncoder(direct)
		return create(typed.Path, func(out io.Writer) error {
			return rows.each(func(row sourceRow) error {
				s.rows++
				if s.rows > maxRows {
					return errTooManyRows
				}
				text, err := s.directCells(row)
				if err := cmp.Or(ctx.Err(), err, encoder.Encode(text)); err != nil || s.computed == nil {
					return err
				}
				values := map[string]any{filler: row.place.Number}
				for _, column := range named {
					if values[s.columns[column]], err = row.typed(column); err != nil {
						return fmt.Errorf("%s: %w", row.place, err)
					}
				}
				line, err := json.Marshal(values)
				typed.LongestLine = max(typed.LongestLine, len(line))
				_, unwritten := out.Write(append(line, '\n'))
				return cmp.Or(err, unwritten)
			})
		})
	})
	s.notes = rows.notes()
	if err == nil && s.rows == 0 {
		return errNoRows
	}
	return err
}

func (s *stage) directCells(row sourceRow) (cells, error) {
	c := cells{row.place, map[string]string{}}
	for field, column := range s.direct {
		if text, err := row.text(column, field); err != nil {
			return c, fmt.Errorf("%s: %w", row.place, err)
		} else if text != nil {
			c.Text[field] = *text
		}
	}
	return c, nil
}

func create(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	return cmp.Or(write(buffered), buffered.Flush(), file.Close())
}

func (s *stage) placeOf(row int) place {
	c := cells{Place: place{"row", row + 1}}
	if file, err := os.Open(s.path("direct")); err == nil {
		defer file.Close()
		for decoder := gob.NewDecoder(file); row >= 0 && decoder.Decode(&c) == nil; {
			row--
		}
	}
	return c.Place
}

// each reads the two files in step.
func (s *stage) each(ctx context.Context, visit func(at int, row cells) error) error {
	direct, _ := os.Open(s.path("direct")) // a file that was not needed is not read, and reading a nil one fails
	defer direct.Close()
	computed, _ := os.Open(s.path("computed"))
	defer computed.Close()
	texts, values := gob.NewDecoder(direct), json.NewDecoder(computed)
	at := 0
	for ; at < s.rows || s.computed != nil && values.More(); at++ {
		row := cells{place{"row", at + 1}, map[string]string{}}
		var err error
		switch {
		case at < s.rows:
			err = texts.Decode(&row)
		case s.rows > 0:
			err = errNotOneValue
		case at >= maxRows:
			err = errTooManyRows
		}
		if err == nil && s.computed != nil {
			err = s.addComputed(values, at, row)
		}
		if err != nil {
			return err
		}
		if err := cmp.Or(ctx.Err(), visit(at, row)); err != nil {
			return err
		}
	}
	if at == 0 {
		return errNoRows
	}
	return nil
}

func (s *stage) addComputed(decoder *json.Decoder, at int, row cells) error {
	var line struct {
		Position int
		Values   []json.RawMessage
	}
	if err := decoder.Decode(&line); errors.Is(err, io.EOF) || err == nil && line.Position != at {
		return errNotOneValue
	} else if err != nil {
		return fmt.Errorf("%s: %w", row.Place, err)
	}
	for i, field := range s.computed {
		if text, err := textOf(line.Values[i], field); err != nil {
			return fmt.Errorf("%s: %w", row.Place, err)
		} else if text != nil {
			row.Text[field] = *text
		}
	}
	return nil
}
