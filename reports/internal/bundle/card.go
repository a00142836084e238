package bundle

import (
	"bytes"
	"cmp"
	_ "embed" // the data card's text
	"fmt"
	"strings"
	"text/template"

	"beastdb/queries"
	"beastdb/reports/internal/page"
	"beastdb/reports/internal/paper"
	"beastdb/reports/internal/table"
	"beastdb/schema"
	"beastdb/schema/store"
)

var (
	//go:embed card.md
	cardText string
	card     = template.Must(template.New("card").Funcs(template.FuncMap{"text": page.MarkdownText, "quote": quote}).Parse(cardText))
)

// settle fills in the defaults, and refuses what it cannot use.
func (m *Manifest) settle() error {
	m.Activations = cmp.Or(m.Activations, "all")
	if layerFilters[m.Activations] == nil {
		return fmt.Errorf("activations %q: choose all, chosen or none", m.Activations)
	}
	return m.settleCitation()
}

// gaps counts the rows that lack something in the published tables.
type gaps struct {
	NoActivations   int `db:"without_activations"`
	SomeActivations int `db:"with_some_activations"`
	NoWeights       int `db:"without_weights"`
	NoComponents    int `db:"without_components"`
	NoTokens        int `db:"without_tokens"`
}

func dataCard(tx *store.Tx, m Manifest, p paper.Paper, e export) ([]byte, error) {
	listed, err := tx.Query(schema.Statement("published_models"), nil)
	if err != nil {
		return nil, err
	}
	var models, graders, results [][]string
	for _, r := range table.From(listed) {
		models = append(models, []string{r.Text("model"), cmp.Or(r.Text("revision"), table.Missing), cmp.Or(r.Text("licence"), "not recorded: see the model's own page")})
	}
	for _, g := range p.Graders {
		graders = append(graders, []string{g.Name, g.Role})
	}
	for _, q := range queries.All() {
		results = append(results, []string{q.Name, fmt.Sprint(q.Version), q.Question})
	}
	type described struct{ Name, About, Rows, Columns string }
	var tables []described
	lacking, err := store.Select[gaps](tx, schema.Statement("published_gaps"))
	if err != nil {
		return nil, err
	}
	columns, err := tx.Query(schema.Statement("published_columns"), nil)
	if err != nil {
		return nil, err
	}
	for _, rows := range table.From(columns).Where("table_name", factTables()...).Group("table_name") {
		var cells [][]string
		for _, r := range rows {
			cells = append(cells, []string{r.Text("column_name"), r.Text("data_type"), r.Text("meaning")})
		}
		name := rows[0].Text("table_name")
		tables = append(tables, described{name, rows[0].Text("about"), table.Count(float64(e.rows[name])), page.MarkdownTable([]string{"Column", "Type", "Meaning"}, cells)})
	}
	var out bytes.Buffer
	err = card.Execute(&out, map[string]any{
		"Manifest": m, "Paper": p, "Redactions": e.redactions, "Gaps": lacking[0], "Dropped": e.dropped, "Additions": e.additions, "Reviewers": e.reviewers,
		"Tables": tables, "HubLicence": strings.ToLower(m.Licence),
		"Models":  page.MarkdownTable([]string{"Model", "Revision", "Licence"}, models),
		"Graders": page.MarkdownTable([]string{"Grader", "Part"}, graders),
		"Results": page.MarkdownTable([]string{"Query", "Version", "Question"}, results),
	})
	return out.Bytes(), err
}
