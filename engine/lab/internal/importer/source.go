package importer

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"beastdb/engine/lab/internal/sheet"
	"beastdb/schema/store"
)

// source is a file held in an empty DuckDB as two tables with the same rows and columns. In
// verbatim, text is as it was written, so that a reply "007" or "TRUE" stays that. In typed, which
// expressions see, numbers and truth values have their types.
type source struct {
	tx      *store.Tx
	columns []string
	unit    string // line, record or row
	numbers []int  // of each row's unit, where that is not its position
}

func (s *source) place(row int) string {
	if s.numbers != nil {
		return fmt.Sprint(s.unit, " ", s.numbers[row])
	}
	return fmt.Sprint(s.unit, " ", row+1)
}

// load hands DuckDB a copy, so that it reads the bytes that were hashed, and no glob or URL in the name.
func load(tx *store.Tx, name string, data []byte, expected []string) (*source, error) {
	folder, err := os.MkdirTemp("", "beastdb-import")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	s, scratch := &source{tx: tx}, filepath.Join(folder, "source")
	switch {
	case bytes.HasPrefix(data, []byte("PAR1")):
		err = s.loadParquet(scratch, data)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\x1f\x8b")), bytes.HasPrefix(data, []byte("\xd0\xcf")):
		err = errors.New("it is a workbook or an archive: unpack it, or save it as CSV")
	default:
		err = s.loadText(scratch, name, data, expected)
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(firstLine(err), scratch, name))
	}
	// From here on the user's own SQL runs: with no database attached, and no way to a file.
	return s, tx.Exec("SET enable_external_access = false; SET autoload_known_extensions = false; SET lock_configuration = true")
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func (s *source) loadText(scratch, name string, data []byte, expected []string) error {
	text, err := sheet.Text(data)
	if err != nil {
		return err
	}
	start := bytes.TrimSpace(text)
	if len(start) == 0 {
		return errors.New("the file is empty")
	}
	extension := strings.ToLower(filepath.Ext(name))
	if strings.Contains(extension, "json") || extension != ".csv" && extension != ".tsv" && (start[0] == '{' || start[0] == '[') {
		return s.loadJSON(scratch, text, start[0] == '[')
	}
	table, err := sheet.Parse(text, expected)
	if err != nil {
		return err
	}
	return s.loadTable(scratch, table)
}

func (s *source) loadParquet(scratch string, data []byte) error {
	s.unit = "row"
	if err := s.read(scratch, data, "typed", "read_parquet(%s, hive_partitioning = false)"); err != nil {
		return err
	}
	return s.tx.Exec("CREATE TABLE verbatim AS FROM typed")
}

// read makes a table with a reader, whose first argument is left as %s.
func (s *source) read(scratch string, data []byte, table, reader string) error {
	if err := os.WriteFile(scratch, data, 0o600); err != nil {
		return err
	}
	err := s.tx.Exec("CREATE TABLE " + table + " AS FROM " + strings.Replace(reader, "%s", store.Literal(scratch), 1))
	if err == nil {
		s.columns, err = store.Select[string](s.tx, "SELECT column_name FROM (DESCRIBE "+table+")")
	}
	return err
}

func columnTypes(names []string, typeOf func(column int) string) string {
	pairs := make([]string, len(names))
	for i, name := range names {
		pairs[i] = store.Literal(name) + ": '" + typeOf(i) + "'"
	}
	return "columns = {" + strings.Join(pairs, ", ") + "}"
}

func asText(int) string { return "VARCHAR" }

// loadJSON first cuts the text into objects, since DuckDB's errors do not name the right line.
func (s *source) loadJSON(scratch string, text []byte, isArray bool) error {
	s.unit = "line"
	decoder := json.NewDecoder(bytes.NewReader(text))
	if isArray {
		_, _ = decoder.Token()
	}
	var lines bytes.Buffer
	line, counted := 1, 0
	lineOfNext := func() int {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], ", \t\r\n"))
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		return line
	}
	for decoder.More() {
		s.numbers = append(s.numbers, lineOfNext())
		var object json.RawMessage
		if err := decoder.Decode(&object); err != nil {
			return fmt.Errorf("line %d: the record is not valid JSON: %w", line, err)
		} else if object[0] != '{' {
			return fmt.Errorf("line %d: %.40s is not a JSON object", line, object)
		}
		_ = json.Compact(&lines, object)
		lines.WriteByte('\n')
	}
	if rest := string(bytes.TrimSpace(text[decoder.InputOffset():])); isArray && rest != "]" || !isArray && rest != "" {
		return fmt.Errorf("line %d: the JSON is cut short, or has text after its end", lineOfNext())
	}
	if len(s.numbers) == 0 {
		return errNoRows
	}
	if len(s.numbers) > 1 && s.numbers[0] == s.numbers[1] {
		s.unit, s.numbers = "record", nil
	}
	const reader = "read_json(%s, format = 'newline_delimited', records = true, hive_partitioning = false, "
	err := s.read(scratch, lines.Bytes(), "typed", reader+"sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0)")
	if err != nil {
		return err
	}
	return s.read(scratch, lines.Bytes(), "verbatim", reader+columnTypes(s.columns, asText)+")")
}

// loadTable leaves DuckDB nothing to guess: its sniffer would drop rows that it takes for a preamble.
func (s *source) loadTable(scratch string, table *sheet.Table) error {
	if len(table.Rows) == 0 {
		return errNoRows
	}
	s.unit = "line"
	for _, row := range table.Rows {
		s.numbers = append(s.numbers, row.Line)
	}
	read := func(name string, typeOf func(int) string) error {
		types := columnTypes(table.Columns, typeOf)
		var clean bytes.Buffer
		writer := csv.NewWriter(&clean)
		for _, row := range table.Rows {
			_ = writer.Write(row.Cells)
		}
		writer.Flush()
		return s.read(scratch, clean.Bytes(), name, `read_csv(%s, auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', `+
			`new_line = '\n', parallel = false, hive_partitioning = false, `+types+")")
	}
	if err := read("verbatim", asText); err != nil {
		return err
	}
	return read("typed", func(column int) string { return normalise(table.Rows, column) })
}

var (
	leadingZero = regexp.MustCompile(`^\s*0\d`)
	integer     = regexp.MustCompile(`^\s*[+−-]?\d{1,15}\s*$`)
	truth       = regexp.MustCompile(`(?i)^\s*(true|false|wahr|falsch|vrai|faux|verdadero|falso)\s*$`)
)

// normalise gives a column's type, and rewrites its cells as DuckDB spells that type.
func normalise(rows []sheet.Row, column int) string {
	cells := make([]string, len(rows))
	for i, row := range rows {
		cells[i] = row.Cells[column]
	}
	all := func(form *regexp.Regexp) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool { return !sheet.IsMissing(cell) && !form.MatchString(cell) })
	}
	rewrite := func(spell func(row int) string) {
		for i, row := range rows {
			if row.Cells[column] = ""; !sheet.IsMissing(cells[i]) {
				row.Cells[column] = spell(i)
			}
		}
	}
	if !slices.ContainsFunc(cells, func(cell string) bool { return !sheet.IsMissing(cell) }) {
		return "VARCHAR"
	}
	if all(truth) {
		rewrite(func(row int) string {
			value, _ := sheet.Bool(cells[row])
			return strconv.FormatBool(*value)
		})
		return "BOOLEAN"
	}
	numbers, _, err := sheet.Numbers(cells)
	if err != nil || slices.ContainsFunc(cells, leadingZero.MatchString) {
		return "VARCHAR"
	}
	rewrite(func(row int) string { return strconv.FormatFloat(*numbers[row], 'f', -1, 64) })
	if all(integer) {
		return "BIGINT"
	}
	return "DOUBLE"
}

// values evaluates a column's name, or else an expression, for every row.
func (s *source) values(expression string) ([]*string, error) {
	table := "typed"
	if at := sheet.Index(s.columns, strings.Trim(expression, ` "`)); at >= 0 {
		table, expression = "verbatim", store.Identifier(s.columns[at])
	}
	// Selecting the position too makes an aggregate an error, and shows up an expression that adds or drops rows.
	query := func(expression string) string {
		return "SELECT beastdb_row AS position, CAST((" + expression + "\n) AS VARCHAR) AS value " +
			"FROM (SELECT *, row_number() OVER () - 1 AS beastdb_row FROM " + table + ") ORDER BY beastdb_row"
	}
	type cell struct {
		Position int     `db:"position"`
		Value    *string `db:"value"`
	}
	cells, err := store.Select[cell](s.tx, query(expression))
	if err != nil {
		tried, _ := store.Select[cell](s.tx, query("TRY({'value': ("+expression+"\n)})"))
		if at := slices.IndexFunc(tried, func(c cell) bool { return c.Value == nil }); at >= 0 {
			return nil, fmt.Errorf("%s: %s", s.place(at), firstLine(err))
		}
		return nil, fmt.Errorf("%s (the columns are %s; text needs single quotes)", firstLine(err), strings.Join(s.columns, ", "))
	}
	values := make([]*string, len(cells))
	for i, c := range cells {
		if values[i] = c.Value; c.Position != i {
			return nil, errNotOneValue
		}
	}
	return values, nil
}
