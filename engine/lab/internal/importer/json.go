package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"beastdb/engine/lab/internal/sheet"
)

// A member is a key and its value, or an element of a list. The value is a slice of the file's text.
type member struct {
	key   string
	value []byte
}

// newDecoder takes half a surrogate pair for U+FFFD, where DuckDB's reader refuses the file.
func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func next(decoder *jsontext.Decoder, text []byte) ([]byte, error) {
	value, err := decoder.ReadValue()
	end := int(decoder.InputOffset())
	return text[end-len(value) : end], err
}

// membersOf opens a valid object or list. Anything else has none.
func membersOf(value []byte) (members []member) {
	if value[0] != '{' && value[0] != '[' {
		return nil
	}
	decoder := newDecoder(value)
	_, _ = decoder.ReadToken()
	for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
		var m member
		if value[0] == '{' {
			key, _ := decoder.ReadToken()
			m.key = key.String()
		}
		m.value, _ = next(decoder, value)
		members = append(members, m)
	}
	return members
}

func valueOf(members []member, key string) []byte {
	if at := slices.IndexFunc(members, func(m member) bool { return m.key == key }); at >= 0 {
		return members[at].value
	}
	return []byte("null")
}

// notANumber stands for Python's NaN, and like any empty object is read as no value.
const notANumber = "{ }"

// mendPython overwrites the two words that Python writes and JSON lacks, with JSON of the same length.
func mendPython(text []byte) {
	for at, inString := 0, false; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			at++
		case inString:
		case c == 'N' && bytes.HasPrefix(text[at:], []byte("NaN")):
			copy(text[at:], notANumber)
		case c == 'I' && bytes.HasPrefix(text[at:], []byte("Infinity")):
			copy(text[at:], "1e999   ")
		}
	}
}

// topLevel checks the text, and cuts it into its values: one, or for JSON Lines many.
func topLevel(text []byte) (values []member, err error) {
	for decoder := newDecoder(text); len(values) <= maxRows; {
		value, err := next(decoder, text)
		fault, invalid := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case invalid && errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("line %d: the JSON is cut short", 1+bytes.Count(bytes.TrimRight(text, " \r\n"), []byte("\n")))
		case invalid:
			return nil, fmt.Errorf("line %d: the record is not valid JSON: %w", 1+bytes.Count(text[:fault.ByteOffset], []byte("\n")), fault.Err)
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, err
		}
		values = append(values, member{value: value})
	}
	return nil, errTooManyRows
}

type jsonSource struct {
	records
	names    []string
	expected []string
	// spelt has one spelling for each key inside a column, since DuckDB's structs do not tell cases apart.
	spelt map[string]string
}

func openJSON(text []byte, expected []string) (source, error) {
	mendPython(text)
	values, err := topLevel(text)
	if err != nil {
		return nil, err
	}
	s := &jsonSource{expected: expected, spelt: map[string]string{}}
	if s.records, err = findRecords(text, values, expected); err != nil {
		return nil, err
	}
	if s.count == 0 {
		return nil, errNoRows
	}
	seen := map[string]bool{}
	for at := range s.count {
		for _, m := range s.record(at) {
			if !seen[m.key] {
				seen[m.key], s.names = true, append(s.names, m.key)
			}
		}
	}
	return s, nil
}

func (s *jsonSource) columns() []string             { return s.names }
func (s *jsonSource) types([]int) map[string]string { return nil }
func (s *jsonSource) notes() []string               { return nil }

func (s *jsonSource) each(visit func(sourceRow) error) error {
	for at := range s.count {
		record := s.record(at)
		keys := make([]string, len(record))
		for i, m := range record {
			keys[i] = m.key
		}
		value := func(column int) []byte {
			if i := sheet.Index(keys, s.names[column]); i >= 0 {
				return record[i].value
			}
			return []byte("null")
		}
		text := func(column int, field string) (*string, error) { return textOf(value(column), field) }
		typed := func(column int) (any, error) {
			var decoded any
			decoder := json.NewDecoder(bytes.NewReader(value(column)))
			decoder.UseNumber()
			err := decoder.Decode(&decoded)
			return s.forDuckDB(decoded), err
		}
		if err := visit(sourceRow{s.place(at), text, typed}); err != nil {
			return err
		}
	}
	return nil
}

// forDuckDB leaves one of the keys that differ only in case. Those that the mapping names stay as they are.
func (s *jsonSource) forDuckDB(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = s.forDuckDB(v[i])
		}
	case map[string]any:
		if len(v) == 0 {
			return nil
		}
		object := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			lower := strings.ToLower(key)
			if s.spelt[lower] == "" || sheet.Index(s.expected, key) >= 0 {
				s.spelt[lower] = key
			}
			object[s.spelt[lower]] = s.forDuckDB(v[key])
		}
		return object
	}
	return value
}

// textOf gives a value as a field's text. A reply may come as APIs give it: alone in a list, or in parts.
func textOf(value []byte, field string) (*string, error) {
	members := membersOf(value)
	switch kind := value[0]; {
	case kind == '"':
		text, _ := jsontext.AppendUnquote(nil, value) // the only fault is half a pair, which becomes U+FFFD
		return new(string(text)), nil
	case kind == 'n' || string(value) == notANumber:
		return nil, nil
	case kind != '{' && kind != '[':
		return new(string(value)), nil
	case field != "reply":
		var compact bytes.Buffer
		err := json.Compact(&compact, value)
		return new(compact.String()), err
	case len(members) == 0:
		return nil, nil
	case kind == '[' && len(members) == 1 && members[0].value[0] != '{':
		return textOf(members[0].value, field)
	case kind == '{':
		members = []member{{value: value}}
	}
	var text strings.Builder
	for _, m := range members {
		part := membersOf(m.value)
		switch kind := string(valueOf(part, "type")); {
		case strings.HasSuffix(kind, `text"`) && valueOf(part, "text")[0] == '"':
			piece, _ := textOf(valueOf(part, "text"), field)
			text.WriteString(*piece)
		case !strings.Contains(kind, "thinking") && !strings.Contains(kind, "reasoning"):
			return nil, fmt.Errorf("reply is %.60s, not text: pick the text out of it with --column, as in 'reply=outputs[1].text'", value)
		}
	}
	return new(text.String()), nil
}
