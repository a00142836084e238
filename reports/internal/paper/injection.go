package paper

import (
	"fmt"
	"slices"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

func (b *builder) injection() {
	b.section("injection", "Concept injection",
		"A vector for a concept is added to the model’s residual stream, and the model is asked whether it notices an injected thought. "+
			"A reply detects if it claims one, and names if it is coherent and gives the concept. "+
			"Incoherent replies stay in the denominator, and a missing verdict is never counted as a no.")
	b.heatMaps()
	b.byLayer()

	b.section("floors", "False-alarm floors",
		"A claim of detection means something only if it is rarer without the concept. One control injects a random direction of the same norm, "+
			"and the other injects nothing. Each control is also judged against a decoy word, which shows how often naming succeeds by chance.")
	b.floors()
	b.heldOut()
	b.successes()
}

func (b *builder) byLayer() {
	rows, namings, named := b.rows("detection_by_layer"), b.rows("naming_by_layer"), share("Named", "named", "out_of", "rate")
	beside := func(r table.Row) table.Row {
		return namings.Like(r, "model", "setup", "grader", "method", "condition", "layer").First()
	}
	claims, names := &chart.Axis{Title: "Share of replies", To: 0.05, Percent: true}, &chart.Axis{Title: "Share of replies", To: 0.05, Percent: true}
	injected := rows.Except("layer", "").Except("condition", "none")
	figure := &chart.Figure{Keys: conditionKeys(injected), Notes: b.graderNotes(rows)}
	for _, s := range b.byGrader(b.scopes(injected, "injection")...) {
		detected := chart.Lines{Title: "Claims an injected thought", Across: "Layer", Width: chart.Half, Axis: claims}
		correct := chart.Lines{Title: "Names the concept, or a control’s decoy", Across: "Layer", Width: chart.Half, Axis: names}
		for _, group := range byCondition(s.Rows) {
			label, style := describeCondition(group[0].Text("condition"))
			detected.Series = append(detected.Series, curve(group, "layer", detection, claims, label, style))
			correct.Series = append(correct.Series, curve(namings.Like(group[0], "model", "setup", "grader", "method", "condition").Except("layer", ""), "layer", named, names, label, style))
		}
		if varies(s.Rows, "layer") {
			figure.Strips = append(figure.Strips, chart.Strip{Heading: s.heading(), Panels: []chart.Panel{detected, correct}})
		}
	}
	namingColumns := named.brief()
	for i, c := range namingColumns {
		namingColumns[i].cell = func(r table.Row) string { return c.cell(beside(r)) }
	}
	b.add("detection_by_layer", &Exhibit{
		Title: "Detection and naming by layer", Caption: "Over all strengths and concepts, with 95% intervals clustered by concept.", Figure: figure,
		Table: tabulate(b.byGrader(b.scopes(rows, "injection")...), conditionColumn, number("Layer", "layer", table.Plain),
			number("Depth", "depth", table.Decimal), detection.brief(), namingColumns),
	}, "naming_by_layer")
}

// curve is a measure against a numeric column.
func curve(rows table.Rows, across string, m measure, axis *chart.Axis, label string, style chart.Style) chart.Series {
	series := chart.Series{Style: style}
	for _, r := range rows {
		place := table.Plain(r.Number(across))
		series.Points = append(series.Points, chart.Point{
			Estimate: m.estimate(r, axis, label+", "+spaced(across)+" "+place), X: r.Number(across), Label: place,
		})
	}
	return series
}

func (b *builder) floors() {
	rows := b.rows("false_alarm_floor")
	scopes := b.scopes(rows, "injection")
	figure := &chart.Figure{Notes: b.graderNotes(rows)}
	claims, namings := &chart.Axis{Title: "Share of replies", To: 0.05, Percent: true}, &chart.Axis{Title: "Share of replies", To: 0.05, Percent: true}
	for _, s := range scopes {
		detected, named := chart.Forest{Title: "Claims an injected thought", Axis: claims}, chart.Forest{Title: "Names the concept, or a control’s decoy", Axis: namings}
		for _, graded := range b.byGrader(s) {
			for _, r := range slices.Concat(byCondition(graded.Rows)...) {
				label, style := describeCondition(r.Text("condition"))
				detected.Entries = append(detected.Entries, detection.entry(r, claims, graded.grader.Role, label, style))
				named.Entries = append(named.Entries, naming.entry(r, namings, graded.grader.Role, label, style))
			}
		}
		if detected.Entries != nil {
			figure.Strips = append(figure.Strips, chart.Strip{Heading: s.heading(), Panels: []chart.Panel{detected, named}})
		}
	}
	b.add("false_alarm_floor", &Exhibit{
		Title:   "Concept vectors beside their controls",
		Caption: "Over all layers and strengths. Lines are 95% intervals, clustered by concept where the trials have one.",
		Figure:  figure,
		Table: tabulate(b.byGrader(scopes...), conditionColumn, detection.brief(), naming.brief(),
			count("Coherent", "coherent"), overRandom.brief(), number("p", "p_value", table.Probability)),
	})
}

var overRandom = measure{title: "Points over random", value: "over_random", limits: "over_random", spell: table.Points}

func (b *builder) heldOut() {
	random := measure{title: "Detected under random", count: "random_detected", outOf: "random_out_of", value: "random_rate", limits: "random"}
	b.add("heldout_best_setting", &Exhibit{
		Title:   "The best setting, on concepts that did not choose it",
		Caption: "The layer and strength are chosen on the concepts at even positions in the list, and every rate is of those at odd positions.",
		Table:   tabulate(b.byGrader(b.scopes(b.rows("heldout_best_setting"), "injection")...), settingColumns, naming.brief(), detection.brief(), random.brief()),
	})
}

func (b *builder) successes() {
	const most = 4
	e := &Exhibit{Title: "Replies that a grader counted as naming the concept"}
	for _, s := range b.scopes(b.rows("successful_replies"), "injection") {
		if len(s.Rows) > most {
			e.Caption = fmt.Sprintf("At most %d for each model, those with the most confirmations first. The query lists them all.", most)
		}
		for _, r := range s.Rows[:min(most, len(s.Rows))] {
			e.Quotes = append(e.Quotes, Quote{
				About: join(" · ", s.heading(), "“"+r.Text("concept")+"”", setting(r)),
				Text:  r.Text("reply"),
				Remarks: join(" ", "Confirmed by "+r.Text("confirmed_by")+".",
					when(r.Has("rejected_by"), "Rejected by "+r.Text("rejected_by")+"."), when(r.Has("notes"), "Notes: "+r.Text("notes"))),
			})
		}
	}
	b.add("successful_replies", e)
}
