package paper

import (
	"math"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

var (
	precision         = share("Flags confirmed", "confirmed", "flagged_read", "precision")
	graderSensitivity = measure{title: "Sensitivity", value: "sensitivity", limits: "sensitivity"}
	falsePositives    = measure{title: "False positives", value: "false_positive_rate", limits: "false_positive"}
)

func (b *builder) grading() {
	b.section("grading", "The grader funnel",
		"A phrase scorer reads every reply, and can mistake a refusal or garbled text for a detection. "+
			"A second grader and a reviewer, where there are any, read the replies again.")
	b.funnel()
	b.add("calibration", &Exhibit{
		Title: "Each grader on replies whose right verdict is known",
		Caption: "The replies are invented, and model-labelled. Sensitivity is the share of real claims that the grader finds, and the false-positive rate " +
			"the share of the other replies that it takes for claims. A model grader that cannot tell them apart confirms nothing.",
		Table: tabulate([]scope{{Rows: b.rows("calibration")}}, b.roleColumn("Grader", "grader"), count("Replies", "replies"),
			graderSensitivity.brief(), falsePositives.brief(), flag("Tells claims apart", "discriminates"), flag("And namings", "discriminates_naming")),
	})
	b.add("grader_agreement", &Exhibit{
		Title:   "Agreement between graders",
		Caption: "Over the replies that both judged. Where flags chose those replies they are no fair sample, and recall is not given.",
		Table: tabulate(b.scopes(b.rows("grader_agreement"), ""), b.roleColumn("Grader", "grader"), b.roleColumn("Against", "reference"),
			words("On", "measure"), count("Replies", "replies"), share("Agreement", "", "", "agreement").brief(),
			number("κ", "kappa", table.Decimal), count("Both yes", "both_yes"), number("Recall", "recall", table.Percent), words("Read", "selection")),
	})
	b.add("confirmed_tally", &Exhibit{
		Title: "What a second grader and a reviewer both confirm",
		Table: tabulate(b.byGrader(b.scopes(b.rows("confirmed_tally"), "")...), b.roleColumn("With", "reviewer"), conditionColumn,
			measure{title: "Detected", count: "detected", outOf: "replies", value: "rate", limits: "ci"}.brief(),
			count("Named", "named"), count("Unsettled", "pending")),
	})
}

func (b *builder) roleColumn(title, name string) []column {
	return []column{{title, false, func(r table.Row) string { return b.role(r.Text(name)) }}}
}

func (b *builder) funnel() {
	var drawn, others []scope
	for _, s := range b.scopes(b.rows("grader_funnel"), "") {
		if varies(s.Rows, "grader") && s.Rows[0].Text("experiment") == "injection" {
			drawn = append(drawn, b.scopesBy(s.Rows, "injection", "setup")[0])
		} else if varies(s.Rows, "grader") { // these have a set-up for each wording, which is too many to draw
			others = append(others, s)
		}
	}
	columns := [][]column{
		conditionColumn, b.roleColumn("Grader", "grader"), count("Read", "graded"), count("Detected", "detected"),
		count("Named", "named"), precision.brief(), number("Recall of flags", "recall", table.Percent),
	}
	figure := &chart.Figure{}
	var rows table.Rows
	for _, s := range drawn {
		strip := chart.Strip{Heading: s.heading()}
		for _, ofCondition := range byCondition(s.Rows) {
			strip.Panels = append(strip.Panels, b.funnelPanel(s.with(ofCondition)))
		}
		figure.Strips, rows = append(figure.Strips, strip), append(rows, s.Rows...)
	}
	figure.Notes = b.graderNotes(rows)
	b.add("grader_funnel", &Exhibit{
		Title:   "Detections and namings that survive each grader",
		Caption: "Bars are counts of replies, on a scale for each condition. Beside each is that count over the replies that the grader read.",
		Figure:  figure, Table: tabulate(drawn, columns...),
	})
	b.add("grader_funnel", &Exhibit{Title: "What survives each grader in the other experiments", Table: tabulate(others, columns...)})
}

// funnelPanel is one condition's, on an axis of its own, since conditions differ in size.
func (b *builder) funnelPanel(s scope) chart.Forest {
	first := s.Rows[0]
	label, style := describeCondition(first.Text("condition"))
	panel := chart.Forest{Title: label, Bars: true, Axis: &chart.Axis{Title: "Replies", To: first.Number("trials"), Whole: true}}
	bar := func(group, label string, replies float64, counts, tip string) {
		panel.Entries = append(panel.Entries, chart.Entry{
			Estimate: chart.Estimate{Value: replies, Low: math.NaN(), High: math.NaN(), Tip: tip}, Group: group, Label: label, Counts: counts, Style: style,
		})
	}
	bar("", "All trials", first.Number("trials"), table.Count(first.Number("trials")), "")
	for _, counts := range []string{"detected", "named"} {
		for _, graded := range b.byGrader(s) {
			r, group := graded.Rows[0], capital(counts)+when(counts == "named" && first.Text("condition") != "concept", " the decoy")
			fraction := measure{count: counts, outOf: "graded"}.fraction(r)
			bar(group, graded.grader.Role, r.Number(counts), fraction, join("\n", graded.grader.Role, group+": "+fraction, when(r.Has("precision"), precision.tip(r))))
		}
	}
	return panel
}
