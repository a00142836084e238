// Package paper turns the queries' results into findings, figures and tables. Every number and every verdict is a
// query's: this code only picks rows and spells values.
package paper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"beastdb/queries"
	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
	"beastdb/schema/store"
)

// Paper is a whole report, in no particular format.
type Paper struct {
	Title    string
	Version  string // of beastdb
	Scope    string // what was run, in a sentence
	Cautions []string
	Findings []Findings
	Sections []Section
	Graders  []Grader
}

// Findings are those about one model.
type Findings struct {
	Model string
	Items []Finding
}

// Finding is a claim, the numbers behind it, and the exhibit that shows them.
type Finding struct {
	Name     string // as the findings query has it
	Claim    string
	Evidence []string
	Exhibit  *Exhibit // nil outside a Paper
}

// Section is never empty.
type Section struct {
	ID, Title, Lead string
	Exhibits        []*Exhibit
}

// Exhibit is a figure with its numbers, a table alone, or quotations.
type Exhibit struct {
	ID, Label, Title, Caption string
	Figure                    *chart.Figure
	Table                     Table
	Quotes                    []Quote
	Sources                   []Source
}

// Quote is text from a model or a user.
type Quote struct{ About, Text, Remarks string }

// Source is the SQL that an exhibit was laid out from. A listing of stored facts has no version.
type Source struct {
	Name    string
	Version int
	SQL     string
}

// Compose lays out the results of the built-in queries, which are keyed by name. It reads tx only to list facts.
func Compose(tx *store.Tx, results map[string]store.Result, title, version string) (Paper, error) {
	title = cmp.Or(title, "Can a language model report on its own internal state?")
	b := &builder{
		paper: Paper{Title: title, Version: version}, results: map[string]table.Rows{}, shown: map[string]bool{},
		ids: map[string]int{}, firstExhibits: map[string]*Exhibit{},
	}
	for name, result := range results {
		b.results[name] = table.From(result)
	}
	if err := b.readListings(tx); err != nil {
		return Paper{}, err
	}
	b.injection()
	b.grading()
	b.guesses()
	b.logits()
	b.sentience()
	b.framing()
	b.checks()
	b.others()
	b.findings()
	b.methods()
	return b.paper, nil
}

type builder struct {
	paper           Paper
	results         map[string]table.Rows
	shown           map[string]bool // the queries that some section has asked for
	ids             map[string]int
	firstExhibits   map[string]*Exhibit // by query
	figures, tables int
	opened          Section // until it has an exhibit
}

func (b *builder) rows(query string) table.Rows {
	b.shown[query] = true
	return b.results[query]
}

func (b *builder) section(id, title, lead string) {
	b.opened = Section{ID: id, Title: title, Lead: lead}
}

// add numbers an exhibit and puts it in the open section, unless it has nothing to show.
func (b *builder) add(query string, e *Exhibit, otherQueries ...string) {
	if len(e.Table.Groups) == 0 && len(e.Quotes) == 0 {
		return
	}
	if e.Figure != nil && len(e.Figure.Strips) == 0 {
		e.Figure = nil
	}
	switch {
	case e.Figure != nil:
		b.figures++
		e.Label = fmt.Sprint("Figure ", b.figures)
	case len(e.Quotes) == 0:
		b.tables++
		e.Label = fmt.Sprint("Table ", b.tables)
	}
	b.firstExhibits[query] = cmp.Or(b.firstExhibits[query], e)
	e.ID = strings.ReplaceAll(query, "_", "-")
	b.ids[query]++
	if b.ids[query] > 1 {
		e.ID += fmt.Sprint("-", b.ids[query])
	}
	for _, name := range append([]string{query}, otherQueries...) {
		if text, isListing := listings[name]; isListing {
			e.Sources = append(e.Sources, Source{Name: name, SQL: text})
		} else if q, err := queries.Find(name); err == nil {
			e.Sources = append(e.Sources, Source{q.Name, q.Version, q.Text})
		}
	}
	if last := len(b.paper.Sections) - 1; last < 0 || b.paper.Sections[last].ID != b.opened.ID {
		b.paper.Sections = append(b.paper.Sections, b.opened)
	}
	section := &b.paper.Sections[len(b.paper.Sections)-1]
	section.Exhibits = append(section.Exhibits, e)
}

// join leaves out what is empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// series joins as prose does: a, b and c.
func series(parts ...string) string {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// counted spells 1 reply or 2 replies.
func counted(n float64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return table.Count(n) + " " + many
}
