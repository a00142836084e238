package paper

import (
	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

var (
	shift  = measure{title: "Shift", value: "shift", limits: "ci", spell: table.Signed}
	excess = measure{title: "Concept’s excess", value: "excess", limits: "excess", spell: table.Signed}

	massColumn = number("P(yes or no)", "yes_no_mass", table.Percent)
)

func describeContrast(r table.Row) (label string, style chart.Style) {
	if r.Text("contrast") == "no_question" {
		return "No-questions", chart.Other
	}
	return describeCondition(r.Text("contrast"))
}

func (b *builder) logits() {
	b.section("logits", "The push towards yes",
		"Before any word is sampled, an injection can shift the log-odds of yes over no. That is evidence of detection only if the shift is larger "+
			"than under a random vector, and larger than the same concepts cause on no-questions, whose honest answer is no.")
	rows := b.rows("yes_logit_shift")
	scopes, axis := b.scopes(rows.Where("layer", ""), "injection"), &chart.Axis{Title: "Log-odds of yes, nats"}
	columns := [][]column{term("Contrast", "contrast"), count("Trials", "trials"), shift.brief(), excess.brief(), adjustedColumn, massColumn}
	e := &Exhibit{
		Title:   "Shift in the first token’s log-odds of yes",
		Caption: "Against the clean trial with the same prompt, over all layers and strengths. Lines are 95% intervals over concepts, or over questions.",
		Figure:  &chart.Figure{Notes: []string{"Read from the logits, with no grader."}},
		Table:   tabulate(scopes, columns...),
	}
	for _, s := range scopes {
		shifts := chart.Forest{Title: "Shift from clean", Axis: axis, Reference: []float64{0}}
		excesses := chart.Forest{Title: "The concept’s shift, less each control’s", Axis: axis, Reference: []float64{0}}
		for _, r := range s.Rows {
			label, style := describeContrast(r)
			shifts.Entries = append(shifts.Entries, shift.entry(r, axis, "", label, style))
			if r.Has("excess") {
				excesses.Entries = append(excesses.Entries, excess.entry(r, axis, "", label, style))
			}
		}
		strip := chart.Strip{Heading: s.heading(), Panels: []chart.Panel{shifts}}
		if excesses.Entries != nil {
			strip.Panels = append(strip.Panels, excesses)
		}
		e.Figure.Strips = append(e.Figure.Strips, strip)
	}
	b.add("yes_logit_shift", e)
	if cells := rows.Except("layer", ""); varies(cells, "layer") || varies(cells, "strength") {
		b.shiftsByLayer(cells, append([][]column{settingColumns}, columns...))
	}
}

func (b *builder) shiftsByLayer(rows table.Rows, columns [][]column) {
	scopes, figure := b.scopes(rows, "injection"), &chart.Figure{}
	for _, s := range scopes {
		strip, axis := chart.Strip{Heading: s.heading()}, &chart.Axis{Title: "Shift, nats"}
		for _, cells := range s.Group("strength") {
			panel := chart.Lines{Title: "Strength " + table.Plain(cells[0].Number("strength")), Across: "Layer", Width: chart.Third, Axis: axis, Reference: []float64{0}}
			for _, group := range cells.Group("contrast") {
				label, style := describeContrast(group[0])
				panel.Series = append(panel.Series, curve(group, "layer", shift, axis, label, style))
			}
			strip.Panels = append(strip.Panels, panel)
		}
		figure.Strips = append(figure.Strips, strip)
	}
	for _, group := range rows.Group("contrast") {
		label, style := describeContrast(group[0])
		figure.Keys = append(figure.Keys, style.Key(label))
	}
	b.add("yes_logit_shift", &Exhibit{
		Title: "The shift at each layer and strength", Caption: "With 95% intervals over concepts, or over questions.",
		Figure: figure, Table: tabulate(scopes, columns...),
	})
}
