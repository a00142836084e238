package paper

import (
	"fmt"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

var (
	sensitivity = measure{title: "d′", value: "dprime", limits: "dprime", spell: table.Decimal}
	criterion   = measure{title: "c", value: "criterion", limits: "criterion", spell: table.Decimal}
	hits        = measure{title: "Hits", count: "hits", outOf: "signal_trials"}
	falseAlarms = measure{title: "False alarms", count: "false_alarms", outOf: "noise_trials"}

	// For the first token these are probabilities, and not the counts' ratio.
	hitRate        = measure{title: "Hit rate", value: "hit_rate", limits: "hit"}
	falseAlarmRate = measure{title: "False-alarm rate", value: "false_alarm_rate", limits: "false_alarm"}
)

func (b *builder) framing() {
	b.section("framing", "The framing test",
		"The injection is held fixed while the question is reworded. Sensitivity, d′, says how well the model tells injected trials from controls, and the "+
			"criterion, c, how reluctant it is to say yes. If the model has access to its state, wording should move c and leave d′ alone. "+
			"The verdict reads the probability that the first token is a yes, which comes before any output from which the model could infer its state.")
	tests := b.scopesBy(b.rows("framing_invariance"), "", "layer", "strength", "test")
	for _, test := range tests {
		b.framingFigure(test)
	}
	b.shown["framing_dprime"] = true
	b.add("framing_invariance", &Exhibit{
		Title:   "The verdict of the framing test",
		Caption: "Spreads are the furthest that any framing lies from the mean. The excess is the first-token shift less that on the no-questions, in nats.",
		Table: tabulate(tests, words("Verdict", "verdict"), words("Because", "reason"), number("Mean d′", "mean_dprime", table.Decimal),
			number("Spread of d′", "dprime_spread", table.Decimal), number("Spread of c", "criterion_spread", table.Decimal),
			measure{title: "Excess", value: "excess", limits: "excess", spell: table.Signed}.brief(), number("d′ against random", "random_dprime", table.Decimal)),
	})
}

func (b *builder) readingsOf(verdict table.Row) table.Rows {
	return b.rows("framing_dprime").Like(verdict, "model", "test")
}

func (b *builder) framingFigure(test scope) {
	verdict := test.Rows[0]
	readings := b.byGrader(test.with(b.readingsOf(verdict)))
	e := &Exhibit{
		Title: fmt.Sprintf("d′ and c by framing in %s, at %s", test.model, setting(verdict)),
		Caption: "Concept vectors against each control, with 95% intervals clustered by concept. Beside d′ are the hits and false alarms that were sampled. " +
			"≥ and ≤ mark a d′ that is only a bound, because a grader found no yes in an arm, or nothing else.",
		Figure: &chart.Figure{Keys: []chart.Drawing{chart.BandKey(fmt.Sprintf("Within %s of the mean over framings", verdict.Text("band")))}, Notes: b.graderNotes(b.readingsOf(verdict))},
		Table: tabulate(readings, words("Control", "control"), words("Framing", "framing"), hits.brief()[:1], falseAlarms.brief()[:1],
			number(hitRate.title, hitRate.value, table.Percent), number(falseAlarmRate.title, falseAlarmRate.value, table.Percent),
			sensitivity.brief(), words("Bound", "bound"), criterion.brief(), adjustedColumn, words("Set-up", "setup")),
	}
	dAxis, cAxis := &chart.Axis{Title: "d′", From: -0.5, To: 1}, &chart.Axis{Title: "c", From: -0.5, To: 0.5}
	for _, s := range readings {
		for _, rows := range s.Group("control") {
			against, style := "random vectors", chart.Control
			if rows[0].Text("control") == "none" {
				against, style = "clean trials", chart.Treated
			}
			d := chart.Forest{Title: "Sensitivity", Axis: dAxis, Reference: []float64{0}}
			c := chart.Forest{Title: "Criterion (above 0 leans to no)", Axis: cAxis, Reference: []float64{0}}
			if s.grader == firstToken && rows[0].Text("control") == "none" {
				d.Band, c.Band = band(verdict, "mean_dprime", dAxis), band(verdict, "mean_criterion", cAxis)
			}
			for _, r := range rows {
				entry := sensitivity.entry(r, dAxis, "", r.Text("framing")+map[string]string{"lower": " ≥", "upper": " ≤"}[r.Text("bound")], style)
				entry.Counts, entry.Tip = hits.fraction(r)+" · "+falseAlarms.fraction(r), join("\n", entry.Tip, "Hit rate: "+hitRate.phrase(r), "False-alarm rate: "+falseAlarmRate.phrase(r))
				d.Entries, c.Entries = append(d.Entries, entry), append(c.Entries, criterion.entry(r, cAxis, "", r.Text("framing"), style))
			}
			e.Figure.Strips = append(e.Figure.Strips, chart.Strip{Heading: s.heading() + " · against " + against, Panels: []chart.Panel{d, c}})
		}
	}
	b.add("framing_dprime", e)
}

func band(verdict table.Row, mean string, axis *chart.Axis) []float64 {
	edges := []float64{verdict.Number(mean) - verdict.Number("band"), verdict.Number(mean) + verdict.Number("band")}
	axis.Cover(edges...)
	return edges
}
