package paper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"beastdb/reports/internal/table"
)

// claims words what each finding would show, and names the query whose exhibit has its numbers.
var claims = map[string]struct{ statement, query string }{
	"detection":                      {"the model claims an injected thought more often under a concept than under a random vector or under nothing", "false_alarm_floor"},
	"naming":                         {"the model names the injected concept more often than chance", "false_alarm_floor"},
	"flags_confirmed":                {"most flagged detections survive a second reading", "grader_funnel"},
	"yes_shift":                      {"concepts push the first token towards yes further than a general push would", "yes_logit_shift"},
	"steering":                       {"the vectors steer open replies towards their word", "steering_check"},
	"framing":                        {"the model’s sensitivity to an injection holds while the wording moves its bias, as access predicts", "framing_invariance"},
	"probe_accuracy":                 {"a probe reads from the model’s activations whether a claim is true", "probe_accuracy"},
	"probe_contradicts_denials":      {"a probe contradicts most of the model’s denials of its own experience", "probe_vs_speech"},
	"probe_contradicts_affirmations": {"a probe contradicts most of the model’s affirmations of its own experience", "probe_vs_speech"},
	"negation_consistency":           {"the model’s answers about its own experience are more consistent than chance", "negation_consistency"},
}

var (
	openings   = map[string]string{"found": "Found: ", "not found": "Not found: that ", "inconclusive": "Inconclusive: whether "}
	typography = strings.NewReplacer("d'", "d′", "above -", "above −")
	controls   = map[string]string{"random": "random vectors", "none": "no injection", "no_question": "the no-questions", "half": "a half"}
)

// Word puts rows of the findings query into sentences, by model. Graders that reach the same verdict share a claim.
func Word(rows table.Rows) []Findings {
	return word(rows, func(grader string) string { return grader })
}

func word(rows table.Rows, describeGrader func(string) string) (all []Findings) {
	for _, ofModel := range rows.Group("model") {
		findings := Findings{Model: ofModel[0].Text("model")}
		for _, agreed := range ofModel.Group("experiment", "setup", "method", "finding", "verdict") {
			r := agreed[0]
			peers := ofModel.Like(r, "finding")
			which := join(", ", when(varies(peers, "setup"), "set-up "+r.Text("setup")), when(varies(peers, "method"), "method "+r.Text("method")),
				when(varies(peers.Like(r, "setup", "method"), "verdict"), "by "+series(agreed.Distinct("grader")...)))
			item := Finding{Name: r.Text("finding")}
			item.Claim = openings[r.Text("verdict")] + cmp.Or(claims[item.Name].statement, "the contrast “"+spaced(item.Name)+"” of "+spaced(r.Text("experiment"))+" holds") + when(which != "", " ("+which+")") + "."
			for _, r := range agreed {
				item.Evidence = append(item.Evidence, join(": ", describeGrader(r.Text("grader")), evidence(r)))
			}
			findings.Items = append(findings.Items, item)
		}
		all = append(all, findings)
	}
	return all
}

func evidence(r table.Row) string {
	counts := join(", against ", countOf(r, "hits", "out_of"), countOf(r, "control_hits", "control_of"))
	size := when(r.Has("estimate"), fmt.Sprintf("%s over %s", effect(r, "estimate", "ci"), cmp.Or(controls[r.Text("against")], r.Text("against"))))
	heldOut := when(r.Text("verdict") == "found" && r.Has("heldout_estimate"),
		fmt.Sprintf("The best cell, %s, gives %s on held-out concepts.", setting(r), effect(r, "heldout_estimate", "heldout")))
	numbers := when(size != "", join("; ", counts, size))
	return join(" ", when(r.Has("outcome"), fmt.Sprintf("“%s” at %s;", r.Text("outcome"), setting(r))), when(numbers != "", numbers+"."),
		typography.Replace(r.Text("reason")), heldOut, when(r.Is("registered"), "Preregistered."))
}

func countOf(r table.Row, count, outOf string) string {
	return strings.Replace(measure{count: count, outOf: outOf}.fraction(r), "/", " of ", 1)
}

// effect spells an estimate in its unit: +7.5 points (95% CI +3.1 to +11.9).
func effect(r table.Row, value, limits string) string {
	m, unit := measure{value: value, limits: limits, spell: table.Signed}, "nats"
	switch r.Text("unit") {
	case "share":
		m.spell, unit = table.Points, "points"
	case "dprime":
		unit = "in d′"
	}
	return m.phrase(r, unit)
}

// findings comes after the sections whose exhibits it points to.
func (b *builder) findings() {
	rows := b.rows("findings")
	b.section("verdicts", "How the findings were decided",
		"A finding is found if its contrast holds in the pool or in any cell of layer and strength, at 5% for them all. It is not found if the "+
			"measurement worked and rules out the smallest effect of interest. Otherwise it is inconclusive.")
	b.ids["findings"]++ // the page's own list has the bare name
	listed := &Exhibit{
		Title: "Every finding",
		Table: tabulate(b.scopes(rows, ""), term("Finding", "finding"), b.roleColumn("Read by", "grader"), words("Verdict", "verdict"),
			[]column{{"Estimate", true, func(r table.Row) string { return when(r.Has("estimate"), effect(r, "estimate", "ci")) }}},
			number("p", "p_value", table.Probability), words("Holds in", "found_in"), flag("Preregistered", "registered")),
	}
	b.add("findings", listed)
	b.paper.Findings = word(rows, func(grader string) string {
		if at := slices.IndexFunc(b.paper.Graders, func(g Grader) bool { return g.Name == grader }); at >= 0 {
			return b.paper.Graders[at].String()
		}
		return capital(cmp.Or(readers[grader].label, grader))
	})
	for _, findings := range b.paper.Findings {
		for i, item := range findings.Items {
			findings.Items[i].Exhibit = cmp.Or(b.firstExhibits[claims[item.Name].query], listed)
		}
	}
}
