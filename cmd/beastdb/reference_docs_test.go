package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"beastdb/cmd/internal/render"
	"beastdb/queries"
	"beastdb/schema"
	"beastdb/schema/store"
)

var rewriteDocs = flag.Bool("rewrite-docs", false, "bring the generated parts of docs/ up to date")

const generatedMark = "<!-- `make reference-docs` writes the rest of this page from the SQL. -->\n"

func TestReferenceDocs(t *testing.T) {
	objects, err := store.Describe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for page, generated := range map[string]string{"queries.md": queryCatalogue(objects), "schema.md": schemaReference(objects)} {
		path := "../../docs/" + page
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		written, stored, _ := strings.Cut(string(text), generatedMark)
		if *rewriteDocs {
			if err := os.WriteFile(path, []byte(written+generatedMark+generated), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if stored != generated {
			t.Errorf("docs/%s is out of date: run `make reference-docs`", page)
		}
	}
}

type markdownPage struct{ strings.Builder }

func (p *markdownPage) paragraph(format string, args ...any) {
	fmt.Fprintf(p, "\n"+format+"\n", args...)
}

func (p *markdownPage) table(t render.Table) {
	p.WriteString("\n")
	_ = t.Markdown(p) // a Builder takes every write
}

func queryCatalogue(objects []store.Object) string {
	var page markdownPage
	page.paragraph("## Catalogue\n\n| Query | Question |\n| --- | --- |")
	for _, q := range queries.All() {
		fmt.Fprintf(&page, "| [%s](#%[1]s) | %s |\n", q.Name, render.MarkdownText(q.Question))
	}
	for _, q := range queries.All() {
		page.paragraph("### %s", q.Name)
		page.paragraph("Version %d. %s", q.Version, render.MarkdownText(q.Question+" "+q.Grain))
		for _, note := range q.Notes {
			page.paragraph("%s", render.MarkdownText(note))
		}
		for _, p := range q.Parameters {
			page.paragraph("`--param %s=%s`: %s", p.Name, p.Default, render.MarkdownText(p.About))
		}
		for _, object := range objects {
			if object.Name == q.Name {
				page.queryColumns(object)
			}
		}
	}
	return page.String()
}

// queryColumns explains the columns that are the query's own, and only lists those that many share.
func (p *markdownPage) queryColumns(query store.Object) {
	glossary, trials := schema.Glossary(), schema.TableComments(schema.Migrations())["trials"].Columns
	own, shared := render.Table{Columns: []string{"column", "meaning"}}, []string{}
	for i, name := range query.Columns {
		if meaning := query.Meanings[i]; meaning == glossary[name] || meaning == trials[name] {
			shared = append(shared, name)
		} else {
			own.Rows = append(own.Rows, []any{name, meaning})
		}
	}
	if len(own.Rows) > 0 {
		p.table(own)
	}
	p.paragraph("[Shared columns](schema.md#shared-columns): `%s`.", strings.Join(shared, "`, `"))
}

func schemaReference(objects []store.Object) string {
	var page markdownPage
	page.paragraph("## Shared columns")
	page.paragraph("In any view or query that does not say otherwise. Other names mean what they do in [trials](#trials).")
	shared := render.Table{Columns: []string{"column", "meaning"}}
	for _, name := range slices.Sorted(maps.Keys(schema.Glossary())) {
		shared.Rows = append(shared.Rows, []any{name, schema.Glossary()[name]})
	}
	page.table(shared)
	headings := map[string]string{"view": "Views", "macro": "Macros", "step": "Steps of the queries", "table macro": "Table macros of the queries", "table": "Tables"}
	for i, object := range objects {
		if object.Kind == "query" {
			continue
		}
		if i == 0 || object.Kind != objects[i-1].Kind {
			page.paragraph("## %s", headings[object.Kind])
		}
		if object.IsMacro() || object.Kind == "step" {
			page.paragraph("`%s`: %s", object.Signature(), render.MarkdownText(object.About))
			continue
		}
		page.paragraph("### %s\n\n%s", object.Name, render.MarkdownText(object.About))
		page.table(schemaColumns(object))
	}
	return page.String()
}
