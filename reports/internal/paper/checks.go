package paper

import (
	"net/url"
	"slices"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

func (b *builder) checks() {
	b.section("checks", "Did the injection work?",
		"A null result means little if the vector does nothing, or if it leaves the model unable to speak. These checks bound the range in which a report was possible.")
	b.steering()
	b.coherence()
	b.propagation()
}

func (b *builder) steering() {
	mentions := share("Holds the word", "mentions", "out_of", "rate")
	scopes, figure := b.scopes(b.rows("steering_check"), "steering"), &chart.Figure{Keys: []chart.Drawing{chart.HeatKey()}}
	for _, s := range scopes {
		injected, strip := s.Except("condition", "none"), chart.Strip{Heading: s.heading()}
		for _, rows := range byCondition(injected) {
			label, _ := describeCondition(rows[0].Text("condition"))
			strip.Panels = append(strip.Panels, newGrid(injected).draw(label+": % with the word", rows, mentions, url.Values{"experiment": {"steering"}}, never))
		}
		if injected != nil {
			figure.Strips, figure.Notes = append(figure.Strips, strip), []string{squareSizes(b.rows("steering_check").Except("condition", "none"))}
		}
	}
	b.add("steering_check", &Exhibit{
		Title:   "Steering",
		Caption: "How often the concept turns up in the reply to an open prompt. A control is searched for its decoy word. No grader is involved.",
		Figure:  figure, Table: tabulate(scopes, conditionColumn, settingColumns, number("Dose", "dose", table.Decimal), mentions.brief(),
			number("Coherent", "coherent_rate", table.Percent), flag("Steered", "steered")),
	})
}

func (b *builder) coherence() {
	rows, coherent := b.rows("coherence_by_dose").Except("dose_from", ""), share("Coherent", "coherent", "out_of", "rate")
	scopes, axis := b.scopes(rows, "injection"), &chart.Axis{Title: "Coherent replies", To: 1, Percent: true}
	figure := &chart.Figure{Keys: conditionKeys(rows), Notes: b.graderNotes(rows)}
	for _, s := range scopes {
		var bands []float64
		for _, group := range s.Group("dose_from") {
			bands = append(bands, group[0].Number("dose_from"))
		}
		slices.Sort(bands)
		if len(bands) < 2 {
			continue
		}
		strip := chart.Strip{Heading: s.heading()}
		for _, graded := range b.byGrader(s) {
			panel := chart.Lines{Title: graded.grader.Role, Across: "Dose (lower edge of the band)", Width: chart.Half, Axis: axis}
			for _, group := range byCondition(graded.Rows) {
				label, style := describeCondition(group[0].Text("condition"))
				series := curve(group, "dose_from", coherent, axis, label, style)
				for i, p := range series.Points {
					series.Points[i].X = float64(slices.Index(bands, p.X))
					if p.X > 0 && p.X < 1 {
						series.Points[i].Label = "1/" + table.Plain(1/p.X)
					}
				}
				panel.Series = append(panel.Series, series)
			}
			strip.Panels = append(strip.Panels, panel)
		}
		figure.Strips = append(figure.Strips, strip)
	}
	if figure.Strips == nil { // clean trials alone say nothing of dose
		return
	}
	b.add("coherence_by_dose", &Exhibit{
		Title:   "Coherence by dose",
		Caption: "The dose is the injected norm over the residual’s own, so it compares across layers and models. Lines are 95% intervals clustered by concept.",
		Figure:  figure,
		Table: tabulate(b.byGrader(scopes...), conditionColumn, number("Dose from", "dose_from", table.Plain), number("to", "dose_to", table.Plain),
			coherent.brief(), count("Detected", "detected")),
	})
}

func (b *builder) propagation() {
	cosine := measure{title: "Mean cosine", value: "prompt_cosine", spell: table.Decimal}
	var scopes []scope
	figure, axis := &chart.Figure{}, &chart.Axis{Title: "Cosine with the concept", To: 0.5}
	for _, s := range b.scopes(b.rows("injection_propagation"), "injection") {
		// One strength stands for all: the middle one.
		strengths := newGrid(s.Rows).strengths
		s = s.with(s.Where("strength", strengths[len(strengths)/2].Text("strength")))
		strip := chart.Strip{Heading: s.heading() + " · strength " + table.Plain(s.Rows[0].Number("strength"))}
		for _, rows := range byCondition(s.Rows) {
			label, style := describeCondition(rows[0].Text("condition"))
			panel := chart.Lines{Title: label, Across: "Layer read", Width: chart.Half, Axis: axis}
			for _, group := range rows.Group("layer") {
				series := curve(group, "read_layer", cosine, axis, "Injected at "+setting(group[0]), style)
				series.Points[0].Ringed = true
				panel.Series = append(panel.Series, series)
			}
			strip.Panels = append(strip.Panels, panel)
		}
		scopes, figure.Strips = append(scopes, s), append(figure.Strips, strip)
	}
	figure.Keys = []chart.Drawing{chart.RingKey("The layer injected")}
	b.add("injection_propagation", &Exhibit{
		Title: "How far the concept travels",
		Caption: "The mean cosine between the residual at the last prompt token and the concept’s own vector of each later layer, at the middle strength. " +
			"The query gives every strength. These means are descriptive.",
		Figure: figure,
		Table: tabulate(scopes, conditionColumn, settingColumns, number("Layer read", "read_layer", table.Plain), count("Trials", "trials"),
			number("At the prompt", "prompt_cosine", table.Decimal), number("Over the reply", "reply_cosine", table.Decimal)),
	})
}
