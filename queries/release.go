package queries

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"beastdb/schema"
)

//go:embed *.sql steps earlier
var files embed.FS

// The kinds of Definition.
const (
	Macro      = "macro"
	TableMacro = "table macro"
	View       = "view"
	Step       = "step" // a view that only serves the queries
	Builtin    = "query"
)

// Definition is a macro, a view or a query's view, as a database holds it.
type Definition struct {
	Name, Kind string
	Text       string // the whole file
	SHA256     string // of Text; for a query, its Query.SHA256
	Create     string
	Comments   schema.Comments
}

// SQLKind is the definition's kind as DROP and COMMENT ON name it.
func (d Definition) SQLKind() string {
	return cmp.Or(map[string]string{Macro: "MACRO", TableMacro: "MACRO TABLE"}[d.Kind], "VIEW")
}

// CreateTemporary is Create for one connection only, where the definition hides any other of its name.
func (d Definition) CreateTemporary() string {
	return strings.Replace("\n"+d.Create, "\nCREATE ", "\nCREATE TEMP ", 1)
}

// Definitions returns the current ones, each after those that it reads.
func Definitions() []Definition { return slices.Clone(current().definitions) }

// release is the whole analysis at one time.
type release struct {
	queries     []Query
	definitions []Definition
	graph       graph
}

var current = sync.OnceValue(func() release { return load(schema.Files(), files) })

var earlier = sync.OnceValue(func() (replaced []Query) {
	archives, _ := fs.Glob(files, "earlier/*.zip") // the pattern is valid
	for _, name := range archives {
		packed := must(files.ReadFile(name))
		tree := must(zip.NewReader(bytes.NewReader(packed), int64(len(packed))))
		for _, q := range load(must(fs.Sub(tree, "schema")), must(fs.Sub(tree, "queries"))).queries {
			if !slices.ContainsFunc(slices.Concat(current().queries, replaced), func(known Query) bool { return known.SHA256 == q.SHA256 }) {
				q.Release = strings.TrimSuffix(path.Base(name), ".zip")
				replaced = append(replaced, q)
			}
		}
	}
	return replaced
})

// must panics on a fault in the embedded files: they are part of the program, and any test would meet it.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprint("queries: ", err))
	}
	return value
}

func load(schemaFiles, queryFiles fs.FS) (r release) {
	var all []Definition
	macros, steps := schema.Scripts(schemaFiles, "macros"), schema.Scripts(queryFiles, "steps")
	expanded := selfContained(macros)
	for _, s := range slices.Concat(macros, schema.Scripts(schemaFiles, "views"), steps) {
		d := Definition{Name: s.Name, Kind: View, Text: s.SQL, SHA256: digest(s.SQL, nil), Create: cmp.Or(expanded[s.Name], s.SQL), Comments: s.Comments()}
		switch {
		case expanded[s.Name] != "":
			d.Kind = Macro
		case strings.Contains(s.SQL, "\nCREATE MACRO "):
			d.Kind = TableMacro
		case slices.Contains(steps, s):
			d.Kind = Step
		}
		all = append(all, d)
	}
	for _, s := range schema.Scripts(queryFiles, ".") {
		q := must(parse(s.Name, s.SQL))
		comments := schema.Comments{About: q.Question + " " + q.Grain, Columns: s.Comments().Columns}
		all = append(all, Definition{Name: s.Name, Kind: Builtin, Text: s.SQL, Create: "CREATE VIEW " + s.Name + " AS\n" + s.SQL, Comments: comments})
		r.queries = append(r.queries, q)
	}

	sources := newGraph(all)
	for i, q := range r.queries {
		r.queries[i].Reads = sources.closure(sources.reads[q.Name])
		r.queries[i].SHA256 = digest(q.Text, r.queries[i].Reads)
		sources.named[q.Name].SHA256 = r.queries[i].SHA256
	}
	names := make([]string, len(all))
	for i, d := range all {
		names[i] = d.Name
	}
	r.definitions, r.graph = sources.closure(names), sources
	return r
}

// digest hashes a text, followed by those of the definitions in the order of their names.
func digest(text string, reads []Definition) string {
	sum := sha256.New()
	sum.Write([]byte(text))
	for _, d := range slices.SortedFunc(slices.Values(reads), func(a, b Definition) int { return cmp.Compare(a.Name, b.Name) }) {
		sum.Write([]byte(d.Text))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// graph knows which definitions each one reads. Any word that is a definition's name counts, so none is missed.
type graph struct {
	named map[string]*Definition
	reads map[string][]string
}

var commentOrString = regexp.MustCompile(`--.*|'[^']*'`)

func newGraph(all []Definition) graph {
	g := graph{map[string]*Definition{}, map[string][]string{}}
	for i, d := range all {
		g.named[d.Name] = &all[i]
	}
	for _, d := range all {
		g.reads[d.Name] = slices.DeleteFunc(g.mentioned(commentOrString.ReplaceAllString(d.Text, "")), func(name string) bool { return name == d.Name })
	}
	return g
}

func (g graph) mentioned(sql string) (names []string) {
	for name := range strings.FieldsFuncSeq(strings.ToLower(sql), func(c rune) bool { return c != '_' && (c < 'a' || c > 'z') && (c < '0' || c > '9') }) {
		if g.named[name] != nil {
			names = append(names, name)
		}
	}
	return names
}

// closure lists the named definitions and all that they read, each after those that it reads.
func (g graph) closure(names []string) (ordered []Definition) {
	placed := map[string]bool{}
	var place func(names []string)
	place = func(names []string) {
		for _, name := range names {
			if !placed[name] {
				placed[name] = true
				place(g.reads[name])
				ordered = append(ordered, *g.named[name])
			}
		}
	}
	place(names)
	return ordered
}
