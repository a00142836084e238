package store

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"beastdb/schema"
)

// Beside a file of format 1, a batch is JSON Lines, with a row to a line.
const releasedBatchEnding = ".jsonl"

type jsonRow struct {
	Table   string                     `json:"table"`
	Columns map[string]json.RawMessage `json:"columns"`
}

// convertReleased gives such a batch in today's form, for as long as tx lasts. Any other it gives as it is.
func (tx *Tx) convertReleased(b batch) (batch, error) {
	if !strings.HasSuffix(b.path, releasedBatchEnding) {
		return b, nil
	}
	file, err := os.Open(b.path)
	if err != nil {
		return b, err
	}
	defer file.Close()
	rows, err := decodeRows(file)
	if err != nil {
		return b, fmt.Errorf("%s is damaged (%w): delete its folder, and a resumed run makes those trials again", b.path, err)
	}
	folder, err := os.MkdirTemp(tx.scratch, "")
	if err != nil {
		return b, err
	}
	err = Memory(tx.ctx, func(other *Tx) error {
		tables, err := other.hold(rows)
		if err == nil {
			b, err = other.writeBatch(filepath.Join(folder, filepath.Base(b.path)), tables)
		}
		return err
	})
	return b, err
}

func decodeRows(in io.Reader) (rows []schema.Row, err error) {
	types := map[string]reflect.Type{}
	for _, row := range schema.Tables() {
		name, _ := row.Table()
		types[name] = reflect.TypeOf(row)
	}
	for decoder := json.NewDecoder(in); decoder.More(); {
		var line jsonRow
		if err := decoder.Decode(&line); err != nil {
			return nil, err
		}
		if types[line.Table] == nil {
			return nil, fmt.Errorf("unknown table %q", line.Table)
		}
		row := reflect.New(types[line.Table]).Elem()
		for field, value := range row.Fields() {
			column := field.Tag.Get("db")
			if text, given := line.Columns[column]; given {
				if err := json.Unmarshal(text, value.Addr().Interface()); err != nil {
					return nil, err
				}
				delete(line.Columns, column)
			}
		}
		for column := range line.Columns {
			return nil, fmt.Errorf("unknown column %q", column)
		}
		rows = append(rows, row.Interface().(schema.Row))
	}
	return rows, nil
}
