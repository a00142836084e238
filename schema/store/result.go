package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

const digitsOfFloat64 = 15

// The driver rounds the numbers in JSON, and cannot read the other types here. The last is a struct without names.
var (
	awkwardType = regexp.MustCompile(`\b(JSON|VARIANT|TIME_NS|INVALID|TYPE)\b|STRUCT\(""|^$`)
	asJSON      = map[string]string{"VARIANT": "%s::JSON"} // which to_json would quote
	errAwkward  = errors.New("a column must be read as JSON text")
)

// collect runs a query. If it has columns of awkward types, it runs it again with DuckDB writing those as JSON.
func (tx *Tx) collect(query string, args []any) (result Result, err error) {
	isAwkward := func(c Column) bool { return awkwardType.MatchString(c.Type) }
	visit := func(_ []Column, values []any) error {
		row := make([]any, len(values))
		for i, value := range values {
			if text, ok := value.(string); ok && isAwkward(result.Columns[i]) {
				row[i] = fromJSON(text)
			} else {
				row[i] = plain(value, result.Columns[i].Type)
			}
		}
		result.Rows = append(result.Rows, row)
		return nil
	}
	err = tx.scan(query, args, func(columns []Column) error {
		result.Columns = columns
		if slices.ContainsFunc(columns, isAwkward) {
			return errAwkward
		}
		return nil
	}, visit)
	if !errors.Is(err, errAwkward) {
		return result, err
	}
	selected := make([]string, len(result.Columns))
	for i, column := range result.Columns {
		selected[i] = fmt.Sprint("#", i+1)
		if isAwkward(column) {
			selected[i] = fmt.Sprintf(cmp.Or(asJSON[column.Type], "to_json(%s)")+"::VARCHAR", selected[i])
		}
	}
	err = tx.scan("SELECT "+strings.Join(selected, ", ")+" FROM ("+query+"\n)", args, func([]Column) error { return nil }, visit)
	return result, err
}

// fromJSON keeps every digit, and makes a list of a struct without names. What Go cannot parse, such as NaN, stays text.
func fromJSON(text string) any {
	if !json.Valid([]byte(text)) {
		return text
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return nextJSON(decoder)
}

func nextJSON(decoder *json.Decoder) any {
	token, _ := decoder.Token() // the text is valid
	opening, nested := token.(json.Delim)
	if !nested {
		return token
	}
	list, object := []any{}, map[string]any{}
	for decoder.More() {
		if opening == '[' {
			list = append(list, nextJSON(decoder))
			continue
		}
		key, value := nextJSON(decoder).(string), nextJSON(decoder)
		list, object[key] = append(list, value), value
	}
	_, _ = decoder.Token()
	if _, unnamed := object[""]; opening == '[' || unnamed && len(object) == 1 {
		return list
	}
	return object
}

// plain replaces the driver's own types with those that Result promises.
func plain(value any, columnType string) any {
	if exact, ok := value.(duckdb.Decimal); ok && len(new(big.Int).Abs(exact.Value).String()) > digitsOfFloat64 {
		return json.Number(exact.String())
	}
	switch v := narrow(value).(type) {
	case []any:
		for i := range v {
			v[i] = plain(v[i], strings.TrimSuffix(columnType, "[]"))
		}
		return v
	case map[string]any:
		for key := range v {
			v[key] = plain(v[key], "")
		}
		return v
	case duckdb.OrderedMap:
		entries, values := map[string]any{}, v.Values()
		for i, key := range v.Keys() {
			entries[fmt.Sprint(plain(key, ""))] = plain(values[i], "")
		}
		return entries
	case duckdb.Union:
		return plain(v.Value, "")
	case duckdb.Interval:
		return fmt.Sprintf("P%dM%dDT%sS", v.Months, v.Days, strconv.FormatFloat(float64(v.Micros)/1e6, 'f', -1, 64))
	case time.Time:
		if layout, partial := map[string]string{"DATE": time.DateOnly, "TIME": "15:04:05.999999", "TIMETZ": "15:04:05.999999Z07:00"}[columnType]; partial {
			return v.Format(layout)
		}
		return v
	case duckdb.Bit:
		return v.String()
	case []byte:
		if columnType == "UUID" {
			return (*duckdb.UUID)(v).String()
		}
		return v
	default:
		return v
	}
}
