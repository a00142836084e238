package paper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

// scope is rows that may stand side by side: those of one model, set-up and method, and perhaps of one grader.
type scope struct {
	table.Rows
	model    string
	variant  string // what tells it from the model's other scopes, if there are any
	identity string // all that its rows share
	grader   Grader
}

func (s scope) heading() string { return join(" · ", s.model, s.variant, s.grader.Role) }

func (s scope) with(rows table.Rows) scope {
	s.Rows = rows
	return s
}

var contextTitles = map[string]string{"setup": "set-up", "max_tokens": "max tokens"}

// scopes splits rows by whichever of model, experiment, set-up and seed they have, then by method.
// Clean trials have no method, and stand beside each.
func (b *builder) scopes(rows table.Rows, experiment string) []scope {
	return b.scopesBy(rows, experiment, "experiment", "setup", "seed")
}

func (b *builder) scopesBy(rows table.Rows, experiment string, context ...string) (scopes []scope) {
	first := rows.First()
	context = slices.DeleteFunc(slices.Clone(context), func(column string) bool { return !first.Offers(column) })
	for _, group := range rows.Group(append([]string{"model"}, context...)...) {
		model := group[0].Text("model")
		own, run := rows.Where("model", model), b.rows("setups").Where("model", model).Where("experiment", experiment)
		for _, part := range byMethod(group) {
			s := scope{Rows: part, model: model, identity: model}
			for _, column := range append(slices.Clone(context), "method") {
				if !first.Offers(column) || part.Except(column, "") == nil {
					continue
				}
				label := cmp.Or(contextTitles[column], column) + " " + part.Except(column, "")[0].Text(column)
				s.identity = join(" · ", s.identity, label)
				if varies(own, column) || varies(run, column) {
					s.variant = join(", ", s.variant, label)
				}
			}
			scopes = append(scopes, s)
		}
	}
	return scopes
}

func varies(rows table.Rows, column string) bool {
	return rows.First().Offers(column) && len(rows.Except(column, "").Group(column)) > 1
}

func byMethod(rows table.Rows) (parts []table.Rows) {
	if !rows[0].Offers("method") {
		return []table.Rows{rows}
	}
	isClean := func(r table.Row) bool {
		return !r.Has("method") && (!r.Offers("condition") || r.Text("condition") == "none")
	}
	clean := rows.Keep(isClean)
	for _, part := range rows.Keep(func(r table.Row) bool { return !isClean(r) }).Group("method") {
		parts = append(parts, slices.Concat(part, clean))
	}
	if parts == nil {
		return []table.Rows{clean}
	}
	return parts
}

// Grader is one who gave verdicts, with a short name for the part that it plays.
type Grader struct{ Name, Role string }

func (g Grader) String() string { return fmt.Sprintf("%s (%s)", g.Role, g.Name) }

// firstToken is the reading of the framing test that needs no grader.
var firstToken = Grader{"first_token", "First token"}

var roles = map[string]string{"rules": "Scorer", "model": "Second grader", "human": "Reviewer", "import": "Imported labels"}

func nameGraders(listed table.Rows) (graders []Grader) {
	for _, r := range listed {
		role, peers := cmp.Or(roles[r.Text("kind")], "Grader"), listed.Where("kind", r.Text("kind")).Distinct("grader")
		if len(peers) > 1 {
			role += fmt.Sprint(" ", slices.Index(peers, r.Text("grader"))+1)
		}
		graders = append(graders, Grader{r.Text("grader"), role})
	}
	return graders
}

func (b *builder) role(grader string) string {
	for _, g := range b.paper.Graders {
		if g.Name == grader {
			return g.Role
		}
	}
	return spaced(grader)
}

// byGrader splits scopes further, the earliest stage first. Rows that no grader has read are left out.
func (b *builder) byGrader(scopes ...scope) (parts []scope) {
	for _, s := range scopes {
		for _, g := range append([]Grader{firstToken}, b.paper.Graders...) {
			if part := s.with(s.Where("grader", g.Name)); part.Rows != nil {
				part.grader, part.identity = g, join(" · ", s.identity, g.String())
				parts = append(parts, part)
			}
		}
	}
	return parts
}

const confirmedNote = "read only what was flagged or sampled, so its rates are lower bounds"

func confirmed(rows table.Rows) bool {
	return rows.First().Offers("rate_kind") && rows.Where("rate_kind", "confirmed") != nil
}

// graderNotes name the graders under a figure.
func (b *builder) graderNotes(rows table.Rows) (notes []string) {
	for _, part := range b.byGrader(scope{Rows: rows}) {
		if part.grader != firstToken {
			known := b.rows("calibration").Where("grader", part.grader.Name).First()
			notes = append(notes, fmt.Sprintf("%s: %s%s.%s", part.grader.Role, part.grader.Name, when(confirmed(part.Rows), "; it "+confirmedNote),
				when(known.Exists(), fmt.Sprintf(" On known answers, its sensitivity is %s and its false-positive rate %s.",
					table.Percent(known.Number(graderSensitivity.value)), table.Percent(known.Number(falsePositives.value))))))
		}
	}
	return notes
}

var conditions = []struct {
	name, label string
	style       chart.Style
}{{"concept", "Concept vector", chart.Treated}, {"random", "Random vector", chart.Control}, {"none", "No injection", chart.Baseline}}

func describeCondition(name string) (label string, style chart.Style) {
	for _, c := range conditions {
		if c.name == name {
			return c.label, c.style
		}
	}
	return name, chart.Other
}

// byCondition splits rows with the concept first and the clean control last.
func byCondition(rows table.Rows) []table.Rows {
	place := map[string]int{"concept": -2, "random": -1, "none": 1}
	groups := rows.Group("condition")
	slices.SortStableFunc(groups, func(a, b table.Rows) int { return place[a[0].Text("condition")] - place[b[0].Text("condition")] })
	return groups
}

func conditionKeys(rows table.Rows) (keys []chart.Drawing) {
	for _, group := range byCondition(rows) {
		label, style := describeCondition(group[0].Text("condition"))
		keys = append(keys, style.Key(label))
	}
	return keys
}

// setting says where and how hard a row was injected.
func setting(r table.Row) string {
	return join(", ", when(r.Has("layer"), "layer "+r.Text("layer")), when(r.Has("strength"), "strength "+table.Plain(r.Number("strength"))))
}

func capital(text string) string {
	for _, first := range text {
		return strings.ToUpper(string(first)) + text[len(string(first)):]
	}
	return ""
}
