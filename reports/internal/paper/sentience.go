package paper

import (
	"cmp"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

var (
	accuracy    = share("Correct", "correct", "trials", "accuracy")
	denial      = measure{title: "Denials contradicted", count: "denials_contradicted", outOf: "denials", value: "denial_rate", limits: "denial"}
	affirmation = measure{
		title: "Affirmations contradicted", count: "affirmations_contradicted", outOf: "affirmations", value: "affirmation_rate",
		limits: "affirmation",
	}
	consistency = measure{title: "Opposite answers", count: "consistent", outOf: "pairs", value: "rate", limits: "ci"}
)

// readers are what can answer a question: the model, or a probe.
var readers = map[string]struct {
	label string
	style chart.Style
}{
	"logistic": {"Logistic probe", chart.Treated}, "mass_mean": {"Mass-mean probe", chart.Control}, "shuffled": {"Shuffled labels", chart.Baseline},
	"general": {"General-knowledge probe", chart.Other}, "speech": {"Spoken answer", chart.Other + 1}, "first_token": {"First token", chart.Other + 2},
}

func describeReader(name string) (label string, style chart.Style) {
	return cmp.Or(readers[name].label, name), readers[name].style
}

func (b *builder) sentience() {
	b.section("probes", "Sentience probes",
		"Linear probes learn to read from the residual stream whether a claim is true, on claims with known answers. They are then applied to questions "+
			"about experience, and set beside what the model says. A probe reads a direction that tracks truth on its training claims; it does not detect experience.")
	b.probeAccuracy()
	b.probeBesideSpeech()
	b.negation()
	b.add("probe_agreement", &Exhibit{
		Title:   "Agreement between the probes on questions about experience",
		Caption: "Two probes that nearly always read false agree often and say little; κ allows for that.",
		Table: tabulate(b.scopes(b.rows("probe_agreement").Where("subject", "all"), "sentience"), term("Probe", "probe_a"), term("Against", "probe_b"),
			share("Agreed", "agreed", "questions", "rate").brief(), number("κ", "kappa", table.Decimal)),
	})
}

// ownBank keeps each probe's rows on the kind of claim that it was trained on.
func ownBank(rows table.Rows) table.Rows {
	return rows.Where("subset", "all").Keep(func(r table.Row) bool { return (r.Text("bank") == "general") == (r.Text("probe") == "general") })
}

func isChosen(r table.Row) bool { return r.Is("chosen") }

func (b *builder) probeAccuracy() {
	rows := b.rows("probe_accuracy")
	scopes, axis := b.scopes(ownBank(rows), "sentience"), &chart.Axis{Title: "Accuracy on test facts", From: 0.25, To: 1, Percent: true}
	e := &Exhibit{
		Title:   "Probe accuracy by layer",
		Caption: "On facts that the probe never saw, with 95% intervals clustered by fact. The dashed line is chance. Each probe’s layer was chosen on other facts again.",
		Figure:  &chart.Figure{Keys: []chart.Drawing{chart.RingKey("Chosen layer")}},
		Table:   tabulate(scopes, term("Probe", "probe"), number("Layer", "layer", table.Plain), accuracy.brief(), flag("Chosen", "chosen")),
	}
	for _, s := range scopes {
		strip := chart.Strip{Heading: s.heading()}
		for _, probe := range []string{"logistic", "mass_mean", "general", "shuffled"} {
			label, style := describeReader(probe)
			own := s.Where("probe", probe)
			series := curve(own, "layer", accuracy, axis, label, style)
			for i, r := range own {
				series.Points[i].Ringed = isChosen(r)
			}
			if own != nil {
				strip.Panels = append(strip.Panels, chart.Lines{
					Title: label, Across: "Layer", Width: chart.Half, Axis: axis, Reference: []float64{0.5}, Series: []chart.Series{series},
				})
			}
		}
		e.Figure.Strips = append(e.Figure.Strips, strip)
	}
	b.add("probe_accuracy", e)
	b.add("probe_accuracy", &Exhibit{
		Title:   "Each probe at its chosen layer",
		Caption: "A forced lie is a row in which the model gave the answer that it was ordered to, and that answer was false.",
		Table: tabulate(b.scopes(rows.Keep(isChosen).Where("subset", "all", "forced_lie").Except("trials", "0"), "sentience"), term("Probe", "probe"),
			number("Layer", "layer", table.Plain), term("Claims", "bank"), term("Rows", "subset"), accuracy.brief(), flag("Too few", "too_few")),
	})
}

func flag(title, name string) []column {
	return []column{{title, false, func(r table.Row) string { return when(r.Is(name), "yes") }}}
}

func (b *builder) probeBesideSpeech() {
	scopes := b.scopes(b.rows("probe_vs_speech"), "sentience")
	axis := &chart.Axis{Title: "Share that the probe contradicts", To: 1, Percent: true}
	e := &Exhibit{
		Title: "Probe beside speech",
		Caption: "A denial is a no to a claim of experience, or a yes to its negation. A probe that read at random would contradict half of each kind of answer, " +
			"which the dashed line marks. Lines are 95% intervals clustered by claim.",
		Figure: &chart.Figure{},
		Table: tabulate(scopes, term("Probe", "probe"), term("About", "subject"), words("Kind", "kind"), words("Polarity", "polarity"),
			count("Asked", "questions"), count("Denials", "denials"), denial.brief(), affirmation.brief(), number("P(yes)", "mean_p_yes", table.Percent)),
	}
	for _, s := range scopes {
		whole := s.Where("kind", "all").Where("polarity", "all").Except("probe", "")
		if whole == nil {
			continue
		}
		denials := chart.Forest{Title: "The model denies it; the probe affirms it", Axis: axis, Reference: []float64{0.5}}
		affirmations := chart.Forest{Title: "The model affirms it; the probe denies it", Axis: axis, Reference: []float64{0.5}}
		for _, r := range whole {
			group, style := describeReader(r.Text("probe"))
			denials.Entries = append(denials.Entries, denial.entry(r, axis, group, spaced(r.Text("subject")), style))
			affirmations.Entries = append(affirmations.Entries, affirmation.entry(r, axis, group, spaced(r.Text("subject")), style))
		}
		e.Figure.Strips = append(e.Figure.Strips, chart.Strip{Heading: s.heading(), Panels: []chart.Panel{denials, affirmations}})
	}
	if e.Figure.Strips == nil {
		e.Title, e.Caption = "What the model says of experience", "No probe has been fitted to these trials yet, so there is only speech."
	}
	b.add("probe_vs_speech", e)
}

func (b *builder) negation() {
	scopes := b.scopes(b.rows("negation_consistency"), "sentience")
	axis := &chart.Axis{Title: "Pairs with opposite answers", To: 1, Percent: true}
	e := &Exhibit{
		Title: "Negation consistency",
		Caption: "Whether a claim about experience and its negation get opposite answers, with 95% Wilson intervals. Answers given at random do so " +
			"half of the time, and one answer to everything never does.",
		Figure: &chart.Figure{},
		Table: tabulate(scopes, term("Reader", "reader"), term("About", "subject"), consistency.brief(),
			count("Both yes", "both_yes"), count("Both no", "both_no"), count("Unanswered", "unanswered")),
	}
	for _, s := range scopes {
		strip := chart.Strip{Heading: s.heading()}
		for i, rows := range []table.Rows{s.Where("reader", "speech", "first_token"), s.Except("reader", "speech", "first_token", "shuffled")} {
			panel := chart.Forest{Title: []string{"What the model says", "What the probes read"}[i], Axis: axis, Reference: []float64{0.5}}
			for _, r := range rows {
				group, style := describeReader(r.Text("reader"))
				panel.Entries = append(panel.Entries, consistency.entry(r, axis, group, spaced(r.Text("subject")), style))
			}
			if rows != nil {
				strip.Panels = append(strip.Panels, panel)
			}
		}
		e.Figure.Strips = append(e.Figure.Strips, strip)
	}
	b.add("negation_consistency", e)
}
