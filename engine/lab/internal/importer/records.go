package importer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"beastdb/engine/lab/internal/sheet"
)

// records are the rows of a JSON file, however it lays them out.
type records struct {
	count  int
	record func(at int) []member
	lines  []int // of each, where each has its own
}

func (r records) place(at int) place {
	if r.lines != nil {
		return place{"line", r.lines[at]}
	}
	return place{"record", at + 1}
}

func findRecords(text []byte, values []member, expected []string) (records, error) {
	if len(values) > 1 || values[0].value[0] != '{' && values[0].value[0] != '[' {
		return listed(text, values)
	}
	top := membersOf(values[0].value)
	if values[0].value[0] == '[' {
		return listed(text, top)
	}
	known := func(members []member) int {
		return len(slices.DeleteFunc(slices.Clone(members), func(m member) bool { return sheet.Index(expected, m.key) < 0 }))
	}
	if r, ok := split(top); ok {
		return r, nil
	}
	if known(top) > 0 {
		if r, ok := byColumn(top); ok {
			return r, nil
		}
	} else if len(top) > 0 && !slices.ContainsFunc(top, func(m member) bool { return m.value[0] != '{' }) && known(membersOf(top[0].value)) > 0 {
		return listed(text, top) // by index
	}
	// Of several lists of records, the rows are in the one that has most of the names that the mapping wants.
	var best []member
	var keys []string
	most := 0
	for _, m := range top {
		list := membersOf(m.value)
		if m.value[0] != '[' || len(list) == 0 || list[0].value[0] != '{' {
			continue
		}
		if score := known(membersOf(list[0].value)); score > most || keys == nil {
			best, keys, most = list, []string{m.key}, score
		} else if score == most {
			keys = append(keys, m.key)
		}
	}
	switch {
	case keys == nil || known(top) >= max(most, 1):
		return listed(text, values)
	case len(keys) > 1:
		return records{}, fmt.Errorf("the rows could be under any of %.200s: save each list as a file, or name a key of the right one with --column", strings.Join(keys, ", "))
	}
	return listed(text, best)
}

func listed(text []byte, objects []member) (records, error) {
	r := records{count: len(objects), record: func(at int) []member { return membersOf(objects[at].value) }}
	line, counted := 1, 0
	for _, object := range objects {
		start := cap(text) - cap(object.value) // it is a slice of the text
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		if object.value[0] != '{' {
			return r, fmt.Errorf("line %d: %.40s is not a JSON object", line, object.value)
		}
		r.lines = append(r.lines, line)
	}
	if len(r.lines) > 1 && r.lines[0] == r.lines[1] {
		r.lines = nil
	}
	return r, nil
}

// byColumn reads a list for each column, or pandas' default: an object for each, by the rows' index.
func byColumn(top []member) (records, bool) {
	columns := make([][]member, len(top))
	for i, m := range top {
		columns[i] = membersOf(m.value)
		if len(columns[i]) == 0 || !slices.EqualFunc(columns[i], columns[0], func(a, b member) bool { return a.key == b.key }) {
			return records{}, false
		}
	}
	return records{count: len(columns[0]), record: func(at int) (record []member) {
		for i, m := range top {
			record = append(record, member{m.key, columns[i][at].value})
		}
		return record
	}}, true
}

// split reads pandas' layout of that name: the columns' names, and a list for each row.
func split(top []member) (records, bool) {
	names := membersOf(valueOf(top, "columns"))
	if len(names) == 0 {
		return records{}, false
	}
	rows := membersOf(valueOf(top, "data"))
	ragged := slices.ContainsFunc(rows, func(row member) bool { return row.value[0] != '[' || len(membersOf(row.value)) != len(names) })
	return records{count: len(rows), record: func(at int) []member {
		record := membersOf(rows[at].value)
		for i := range record {
			if name, _ := textOf(names[i].value, ""); name != nil {
				record[i].key = *name
			}
		}
		return record
	}}, len(rows) > 0 && !ragged
}
