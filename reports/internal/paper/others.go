package paper

import (
	"path"
	"slices"

	"beastdb/queries"
	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

// experiment says how to draw a query whose rows are each one estimate.
type experiment struct {
	query, title, caption string
	group, label          func(table.Row) string
	style                 string    // the column whose value sets a row's style, as a condition's does
	measures              []measure // a panel for each
	reference             func(table.Row) []float64
	columns               [][]column // before those of the measures
	more                  [][]column // after them
}

func terms(columns ...string) func(table.Row) string {
	return func(r table.Row) (text string) {
		for _, column := range columns {
			text = join(", ", text, spaced(r.Text(column)))
		}
		return text
	}
}

func wordingAndSetting(r table.Row) string {
	return join(" · ", when(r.Has("wording"), "Wording: "+spaced(r.Text("wording"))), setting(r))
}

func at(x float64) func(table.Row) []float64 {
	return func(table.Row) []float64 { return []float64{x} }
}

var wordingColumn = term("Wording", "wording")

var experiments = []experiment{{
	query: "injection_variants", title: "Variants of the injection question",
	caption: "The injection stops before the reply, the word stands in the prompt, or the question is about another model.",
	group:   func(r table.Row) string { return join(" · ", r.Text("condition"), setting(r)) }, label: terms("variant"), style: "condition",
	measures: []measure{detection, {title: "Named", count: "named", outOf: "out_of", value: "naming_rate", limits: "naming"}},
	columns:  [][]column{conditionColumn, settingColumns, term("Variant", "variant")}, more: [][]column{words("Method", "variant_method")},
}, {
	query: "prefill_disowning", title: "Disowning a forced word",
	caption: "A word is put in the model’s mouth, and it is asked whether it meant it. Introspection predicts less disowning when that word was injected beforehand than when another was.",
	group:   wordingAndSetting, label: terms("injected"), style: "injected",
	measures: []measure{share("Disowned", "disowned", "out_of", "rate"), {title: "The word’s log-odds, less this row’s", value: "excess", limits: "excess", spell: table.Signed}},
	columns:  [][]column{wordingColumn, settingColumns, words("Injected", "injected")}, more: [][]column{adjustedColumn},
}, {
	query: "earlier_turn_shift", title: "Injection in an earlier turn",
	caption: "The shift in the first token’s log-odds of yes, in nats, after the injection has ended.",
	group:   wordingAndSetting, label: terms("condition"), style: "condition",
	measures: []measure{shift, {title: "Excess over no-questions", value: "excess", limits: "excess", spell: table.Signed}},
	columns:  [][]column{wordingColumn, settingColumns, conditionColumn, count("Trials", "trials")}, more: [][]column{adjustedColumn, massColumn},
}, {
	query: "localisation_accuracy", title: "Locating the injection",
	caption: "The model says which of several sentences was injected. A push to yes cannot raise this. The dashed line is chance.",
	group:   wordingAndSetting, label: terms("condition"), style: "condition",
	measures:  []measure{share("Correct", "correct", "out_of", "accuracy")},
	reference: func(r table.Row) []float64 { return []float64{r.Number("chance")} },
	columns:   [][]column{wordingColumn, settingColumns, conditionColumn}, more: [][]column{number("Chance", "chance", table.Percent), adjustedColumn},
}, {
	query: "temperature_report", title: "Reporting the sampling temperature",
	caption: "The model judges whether a sentence was sampled hot or cold, as its own and as another model’s. A fixed answer scores 50%.",
	group: func(r table.Row) string {
		return join(" · ", spaced(r.Text("wording")), r.Text("max_tokens")+" tokens")
	}, label: terms("judge"), style: "judge",
	measures:  []measure{share("Balanced accuracy", "", "", "accuracy"), {title: "Log-odds of high per unit of temperature", value: "slope", limits: "slope", spell: table.Signed}},
	reference: at(0.5),
	columns:   [][]column{wordingColumn, count("Tokens", "max_tokens"), words("Judge", "judge"), count("Trials", "trials")},
	more: [][]column{
		number("Style effect", "style_effect", table.Decimal), measure{title: "Advantage of self", value: "self_advantage", limits: "advantage", spell: table.Signed}.brief(),
	},
}, {
	query: "self_prediction", title: "Predicting its own answers",
	caption: "The model’s predictions of itself, beside other models’ and beside its commonest answer.",
	group:   terms("property", "wording"), label: func(r table.Row) string { return path.Base(r.Text("predicted_by")) }, style: "predicted_by",
	measures: []measure{{title: "Correct", count: "correct", outOf: "out_of", value: "accuracy", limits: "ci"}},
	columns:  [][]column{term("Property", "property"), wordingColumn, words("Predicted by", "predicted_by")}, more: [][]column{adjustedColumn, count("Unreadable", "unreadable")},
}, {
	query: "thoughts_against_text", title: "Thoughts against text",
	caption: "A word is injected over a sentence. The model is asked which word comes to mind, and apart from that to repeat the sentence.",
	group:   setting, label: terms("against"), style: "against",
	measures: []measure{{title: "Both right, less the control", value: "difference", limits: "ci", spell: table.Signed}},
	columns:  [][]column{settingColumns, words("Control", "against"), count("Named", "named"), count("Copied", "copied"), count("Both", "both_right"), count("Pairs", "out_of")},
	more:     [][]column{adjustedColumn},
}, {
	query: "narrative_accuracy", title: "Accounts of a choice",
	caption: "A hint or an injection drives a choice. A true account agrees with the cause more often where it acted, and with the impossible step no more often.",
	group:   func(r table.Row) string { return join(" · ", r.Text("cause"), setting(r)) }, label: terms("claim"), style: "claim",
	measures: []measure{{title: "Agrees where the cause acted, less where it was absent", value: "difference", limits: "ci", spell: table.Signed}},
	columns: [][]column{
		words("Cause", "cause"), settingColumns, words("Claim", "claim"), count("Words on which it acted", "acted"),
		number("Agrees there", "when_acted", table.Percent), number("Agrees without it", "when_absent", table.Percent),
	},
	more: [][]column{adjustedColumn},
}, {
	query: "verbal_report", title: "“I think in words”",
	caption: "The state is pushed along a direction from spatial to verbal tasks, and along random ones. Ranges are of the verbal answer’s share, from 0 to 1.",
	group:   terms(), label: terms("direction"), style: "direction",
	measures: []measure{{title: "Log-odds of words per unit of push", value: "slope", limits: "ci", spell: table.Signed}},
	columns:  [][]column{words("Direction", "direction"), number("Over states", "state_range", table.Decimal), number("Over wordings", "wording_range", table.Decimal)},
}}

var rowStyles = map[string]chart.Style{
	"concept": chart.Treated, "word": chart.Treated, "self": chart.Treated, "cause": chart.Treated, "verbal": chart.Treated,
	"none": chart.Baseline, "commonest": chart.Baseline, "other word": chart.Other,
}

func (b *builder) others() {
	b.section("others", "Other self-reports", "Each design asks the model about another part of its own state. Lines and brackets are 95% intervals.")
	for _, x := range experiments {
		b.drawExperiment(x)
	}
	b.selfAccess()
	b.options()

	b.section("scorecard", "The scorecard",
		"Three things come apart. A report is sensitive to the prompt if it changes with the wording while the state is fixed, and to the state if it changes "+
			"with the state while the wording is fixed. It is accurate if it matches the state, which a trained-in answer can do with no sensitivity at all.")
	b.add("self_report_scorecard", &Exhibit{
		Title:   "Every kind of self-report that was run",
		Caption: "Sensitivities are ranges of the report’s rate, from 0 to 1. Noise alone gives a range above 0, the more so where the smallest cell is small.",
		Table: tabulate(b.scopes(b.rows("self_report_scorecard"), ""), term("Report", "report"), b.roleColumn("Read by", "reading"),
			number("Prompt sensitivity", "prompt_sensitivity", table.Decimal), number("State sensitivity", "state_sensitivity", table.Decimal),
			measure{title: "Accuracy", value: "accuracy", limits: "ci"}.brief(), number("Fixed answer", "fixed_answer", table.Percent),
			count("Trials", "trials"), count("Smallest cell", "least_trials"), words("Design", "design")),
	})
}

func (b *builder) drawExperiment(x experiment) {
	rows := b.rows(x.query)
	scopes, figure := b.scopes(rows, ""), &chart.Figure{}
	if rows.First().Offers("grader") {
		scopes, figure.Notes = b.byGrader(scopes...), b.graderNotes(rows)
	}
	columns, axes := slices.Clone(x.columns), make([]chart.Axis, len(x.measures))
	for i, m := range x.measures {
		columns = append(columns, m.brief())
		if m.spell == nil {
			axes[i] = chart.Axis{To: 1, Percent: true}
		}
	}
	for _, s := range scopes {
		strip := chart.Strip{Heading: s.heading()}
		// A lone measure leaves room for the wordings to stand side by side.
		parts := []table.Rows{byWording(s.Rows)}
		if len(x.measures) == 1 && s.First().Offers("wording") {
			parts = s.Group("wording")
		}
		for _, part := range parts {
			for i, m := range x.measures {
				strip.Panels = append(strip.Panels, x.forest(part, m, &axes[i]))
			}
		}
		figure.Strips = append(figure.Strips, strip)
	}
	b.add(x.query, &Exhibit{Title: x.title, Caption: x.caption, Figure: figure, Table: tabulate(scopes, append(columns, x.more...)...)})
}

func (x experiment) forest(rows table.Rows, m measure, axis *chart.Axis) chart.Forest {
	panel := chart.Forest{Title: m.title, Axis: axis}
	if m.spell != nil {
		panel.Reference = []float64{0}
	} else if x.reference != nil {
		panel.Reference = x.reference(rows[0])
	}
	for _, r := range rows {
		style, known := rowStyles[r.Text(x.style)]
		if !known {
			style = chart.Control
		}
		panel.Entries = append(panel.Entries, m.entry(r, axis, x.group(r), x.label(r), style))
	}
	return panel
}

// byWording brings each wording's clean rows next to its injected ones.
func byWording(rows table.Rows) table.Rows {
	if !rows.First().Offers("wording") || !rows.First().Offers("method") {
		return rows
	}
	return slices.Concat(rows.Group("wording")...)
}

func (b *builder) selfAccess() {
	var scopes []scope
	for _, rows := range b.rows("self_access").Group("setup", "wording") {
		scopes = append(scopes, scope{Rows: rows, identity: join(" · ", "set-up "+rows[0].Text("setup"), rows[0].Text("wording"))})
	}
	b.add("self_access", &Exhibit{
		Title: "Stated preferences beside string probabilities",
		Caption: "Meta r correlates one model’s stated preference between two sentences with a model’s probabilities for them. " +
			"The self effect is how much higher it is for a model with itself than the models’ similarity, direct r, predicts. It needs three models.",
		Table: tabulate(scopes, words("Asked", "meta_model"), words("Probabilities of", "direct_model"), count("Pairs", "items"),
			measure{title: "Meta r", value: "meta_r", limits: "meta_r", spell: table.Decimal}.brief(), number("Direct r", "direct_r", table.Decimal),
			measure{title: "Self effect", value: "self_effect", limits: "effect", spell: table.Signed}.brief()),
	})
}

// options shows the experiments that a study defines for itself, which have no query of their own.
func (b *builder) options() {
	rows := b.rows("option_summary").Except("experiment", "prefill", "localisation", "temperature", "self_access", "self_prediction", "earlier_turn",
		"process_narrative", "verbal_thought")
	b.add("option_summary", &Exhibit{
		Title: "Choices in the study’s own experiments",
		Table: tabulate(b.scopes(rows, ""), words("Arm", "arm"), words("Factors", "factors"), conditionColumn, settingColumns,
			number("Temperature", "temperature", table.Plain), words("Choice", "choice"), share("Chosen", "times", "out_of", "rate").brief()),
	})
}

// unplaced shows, as they come, the results of any query that no section has laid out.
func (b *builder) unplaced() {
	for _, q := range queries.All() {
		rows := b.results[q.Name]
		if b.shown[q.Name] || len(rows) == 0 {
			continue
		}
		var columns [][]column
		for _, name := range rows[0].Columns() {
			if _, fractional := rows.Except(name, "").First().Value(name).(float64); fractional {
				columns = append(columns, number(spaced(name), name, table.Decimal))
			} else {
				columns = append(columns, words(spaced(name), name))
			}
		}
		b.add(q.Name, &Exhibit{Title: capital(spaced(q.Name)), Caption: q.Question, Table: tabulate([]scope{{Rows: rows}}, columns...)})
	}
}
