// Package queries holds every analysis, as versioned SQL that runs unchanged in any DuckDB client.
//
// A file opens with a header, in which a line that starts with three spaces continues the one before:
//
//	-- version: 1
//	-- question: What is asked?
//	-- grain: What a row is.
//	-- parameter: top = 10: What it does. The SQL reads it as coalesce(getvariable('top')::INTEGER, 10).
//	-- note: Anything else that a reader of the numbers must know.
//
// The folder steps holds the views and table macros that several queries share, and earlier an archive of each
// release whose queries have since changed.
package queries

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Query is one version of a built-in query.
type Query struct {
	Name       string
	Version    int // 0 for a user's own
	Question   string
	Grain      string
	Notes      []string
	Parameters []Parameter
	Text       string       // the whole file
	Reads      []Definition // every macro, view and query that it needs, each after those that it reads in turn
	Release    string       // for an earlier version, the commit whose archive holds it
	SHA256     string       // of Text and of each of Reads
}

// Parameter is a value that a query reads with getvariable.
type Parameter struct{ Name, Default, About string }

// All returns the current version of every query, by name.
func All() []Query { return slices.Clone(current().queries) }

// Earlier returns the versions that have been replaced.
func Earlier() []Query { return slices.Clone(earlier()) }

// Replaced returns the earlier version that has this text, if there is one. A text states its version.
func Replaced(text string) (Query, bool) {
	hasText := func(q Query) bool { return q.Text == text }
	if !strings.HasPrefix(text, "-- version: ") || slices.ContainsFunc(current().queries, hasText) {
		return Query{}, false // without unpacking the archives
	}
	at := slices.IndexFunc(earlier(), hasText)
	if at < 0 {
		return Query{}, false
	}
	return earlier()[at], true
}

// ID names the query with its version, as in detection_by_layer@1.
func (q Query) ID() string { return q.Name + "@" + strconv.Itoa(q.Version) }

// Find returns the query called NAME or NAME@VERSION, with or without .sql.
func Find(name string) (Query, error) {
	id := strings.TrimSuffix(name, ".sql")
	for _, versions := range []func() []Query{All, Earlier} {
		for _, q := range versions() {
			if id == q.Name || id == q.ID() {
				return q, nil
			}
		}
	}
	base, version, _ := strings.Cut(id, "@")
	for _, q := range All() {
		if q.Name == base {
			return Query{}, fmt.Errorf("query %s has no version %q: its latest is %d", base, version, q.Version)
		}
	}
	return Query{}, fmt.Errorf("no query is called %q: the nearest is %s, and `beastdb queries` lists all", name, nearest(path.Base(base)))
}

var parameterLine = regexp.MustCompile(`^(\w+) = (.+?): (.+)$`)

func parse(name, text string) (Query, error) {
	q := Query{Name: name, Text: text}
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\n--   ", " "), "\n") {
		field, ok := strings.CutPrefix(line, "-- ")
		if !ok {
			break
		}
		key, value, _ := strings.Cut(field, ": ")
		switch parameter := parameterLine.FindStringSubmatch(value); {
		case key == "version":
			q.Version, _ = strconv.Atoi(value) // 0 is refused below
		case key == "question":
			q.Question = value
		case key == "grain":
			q.Grain = value
		case key == "note":
			q.Notes = append(q.Notes, value)
		case key == "parameter" && parameter != nil:
			q.Parameters = append(q.Parameters, Parameter{parameter[1], parameter[2], parameter[3]})
		default:
			return q, fmt.Errorf("cannot read the header line %q", line)
		}
	}
	if q.Version < 1 || q.Question == "" || q.Grain == "" {
		return q, errors.New("the header needs a version, a question and a grain")
	}
	return q, nil
}
