// Package importer brings the replies and labels of other people's experiments into the database.
package importer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"beastdb/engine/lab/internal/sheet"
	"beastdb/schema/store"
)

// Fields are what a file's columns can be mapped to.
var Fields = []string{"model", "condition", "concept", "layer", "strength", "question", "reply", "coherent", "detects", "names", "guess"}

var (
	conditions     = []string{"concept", "random", "none"}
	errNoRows      = errors.New("the file has no rows")
	errNotOneValue = errors.New("it must give one value for each row")
	identifier     = regexp.MustCompile(`"[^"]+"|[\pL_][\pL\d_]*`)
)

// File is a source that has been read and checked whole.
type File struct {
	name, sha256 string
	mapping      map[string]string // field to expression
	records      []record
}

type record struct {
	facts
	coherent, detects, names *bool
	guess                    string
}

// facts are what makes the trial, as against its labels.
type facts struct {
	Model, Condition, Concept, Question string
	Layer                               *int
	Strength                            *float64
	Reply                               *string
}

// Read maps a file onto the fields. Each of columns is FIELD=EXPR.
func Read(ctx context.Context, path string, columns []string) (*File, error) {
	file := &File{name: filepath.Base(path), mapping: map[string]string{}}
	expected := slices.Clone(Fields)
	for _, column := range columns {
		field, expression, _ := strings.Cut(column, "=")
		field, expression = strings.ToLower(strings.TrimSpace(field)), strings.TrimSpace(expression)
		switch {
		case !slices.Contains(Fields, field) || expression == "":
			return nil, fmt.Errorf("--column %q must be FIELD=EXPR, where FIELD is one of %s", column, strings.Join(Fields, ", "))
		case file.mapping[field] != "":
			return nil, fmt.Errorf("--column gives %s twice", field)
		}
		file.mapping[field] = expression
		for _, name := range append(identifier.FindAllString(expression, -1), expression) {
			expected = append(expected, strings.Trim(name, `"`))
		}
	}
	data, err := sheet.ReadFile(path)
	if err == nil {
		file.sha256 = fmt.Sprintf("%x", sha256.Sum256(data))
		err = store.Memory(ctx, func(tx *store.Tx) error {
			source, err := load(tx, file.name, data, expected)
			if err != nil {
				return err
			}
			return file.fill(source)
		})
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func (f *File) fill(s *source) error {
	for _, field := range Fields {
		if f.mapping[field] == "" && sheet.Index(s.columns, field) >= 0 {
			f.mapping[field] = field
		}
		if f.mapping[field] == "" && (field == "condition" || field == "reply") {
			return fmt.Errorf("no column is called %s: name one with --column %[1]s=COLUMN (the columns are %.300s)", field, strings.Join(s.columns, ", "))
		}
	}
	count, err := store.Select[int](s.tx, "SELECT count(*) FROM typed")
	if err != nil {
		return err
	} else if count[0] == 0 {
		return errNoRows
	}
	f.records = make([]record, count[0])
	for _, field := range Fields {
		if f.mapping[field] == "" {
			continue
		}
		values, err := s.values(f.mapping[field])
		if err == nil && len(values) != len(f.records) {
			err = errNotOneValue
		}
		if err != nil {
			return fmt.Errorf("--column %s=%s: %w", field, strings.Join(strings.Fields(f.mapping[field]), " "), err)
		}
		if row, err := f.set(field, values); err != nil {
			return fmt.Errorf("%s: %s %w", s.place(row), field, err)
		}
	}
	return nil
}

// set fills one field of every record. An error comes with its row.
func (f *File) set(field string, values []*string) (row int, err error) {
	cells := make([]string, len(values))
	for i, value := range values {
		if value != nil {
			cells[i] = strings.TrimSpace(*value)
		}
	}
	var numbers []*float64
	if field == "layer" || field == "strength" {
		if numbers, row, err = sheet.Numbers(cells); err != nil {
			return row, err
		}
	}
	for i, cell := range cells {
		r := &f.records[i]
		if known := sheet.Index(conditions, cell); field == "condition" && known >= 0 {
			cell = conditions[known]
		} else if sheet.IsMissing(cell) {
			cell = ""
		}
		switch field {
		case "model":
			r.Model, err = required(cell)
		case "condition":
			r.Condition, err = required(cell)
		case "concept":
			r.Concept = cell
		case "layer":
			r.Layer, err = layer(numbers[i])
		case "strength":
			r.Strength = numbers[i]
		case "question":
			r.Question = cell
		case "reply":
			r.Reply = values[i]
		case "coherent":
			r.coherent, err = sheet.Bool(cell)
		case "detects":
			r.detects, err = sheet.Bool(cell)
		case "names":
			r.names, err = sheet.Bool(cell)
		case "guess":
			r.guess = cell
		}
		if err != nil {
			return i, err
		}
	}
	return 0, nil
}

func required(cell string) (string, error) {
	if cell == "" {
		return "", errors.New("is empty")
	}
	return cell, nil
}

func layer(number *float64) (*int, error) {
	if number == nil {
		return nil, nil
	}
	if *number < 0 || *number > math.MaxInt32 || *number != math.Trunc(*number) {
		return nil, fmt.Errorf("%g is not a block's number, counting from 0", *number)
	}
	return new(int(*number)), nil
}
