package paper

import (
	"encoding/json"
	"fmt"
	"strings"

	"beastdb/reports/internal/table"
)

func (b *builder) methods() {
	summary, registered := b.rows("summary"), b.rows("preregistration").Except("status", "post hoc")
	b.section("further", "Further results", "")
	b.unplaced()
	b.describeScope(summary)

	b.section("methods", "Methods and provenance",
		"Every number here is the output of a versioned SQL query over the stored trials. Rates have 95% Wilson intervals, "+
			"clustered by concept wherever the trials have one. Tests over a grid are adjusted by the Benjamini–Hochberg procedure; "+
			"the findings are not adjusted for one another. Models, set-ups, injection methods and graders are never pooled. "+
			"A set-up is a wording with its sampling and precision, and a method is a way of making, scaling and placing vectors. "+
			when(registered == nil, "No query was named before its trials were run, so every result is post hoc."))
	b.add("summary", &Exhibit{
		Title: "What was run and graded",
		Table: tabulate(b.scopes(summary, ""), words("Study", "study"), count("Planned", "planned"), count("Done", "done"), count("Stored", "trials"),
			count("Failed", "failed"), count("Excluded", "excluded"), b.roleColumn("Grader", "grader"), count("Graded", "graded"), count("No verdict", "grading_failed")),
	})
	b.add("preregistration", &Exhibit{
		Title: "Queries that were named before their trials ran", Caption: "This covers the scorer’s rows, with default parameters. Every other result is post hoc.",
		Table: tabulate(b.scopes(registered, ""), words("Study", "study"), words("Query", "query"), count("Version", "version"), words("Status", "status"),
			[]column{{"Trials covered", true, measure{count: "covered", outOf: "trials"}.fraction}}, words("Named at (UTC)", "registered_at")),
	})
	b.add("models", &Exhibit{
		Title: "Models",
		Table: tabulate([]scope{{Rows: b.rows("models")}}, words("Model", "model"), words("Family", "family"), count("Blocks", "layers"), count("Width", "width"),
			words("Licence", "licence"), hash("Revision", "revision"), hash("Id", "model_id")),
	})
	b.add("graders", &Exhibit{
		Title: "Graders",
		Table: tabulate([]scope{{Rows: b.rows("graders")}}, b.roleColumn("Called here", "grader"), words("Grader", "grader"), words("Reads", "reads"), hash("Rubric", "rubric_sha256")),
	})
	var setups table.Rows
	for _, rows := range b.rows("setups").Group("model", "experiment", "setup") {
		setups = append(setups, rows[0])
	}
	b.add("setups", &Exhibit{
		Title: "Set-ups and methods",
		Table: tabulate(byModel(setups), term("Experiment", "experiment"), words("Set-up", "setup"), number("Temperature", "temperature", table.Plain),
			count("Max tokens", "max_tokens"), words("Precision", "precision"), words("Methods (unit of strength)", "methods"), count("Trials", "setup_trials")),
	})
	b.add("runs", &Exhibit{
		Title: "Runs",
		Table: tabulate(byModel(b.rows("runs")), words("Study", "study"), words("Started (UTC)", "started_at"), words("Shard", "shard"), words("beastdb", "version"),
			words("Backend", "backend"), words("Hardware", "hardware"), hash("Design", "design_sha256"), words("Excluded because", "excluded_because")),
	})
	b.conversations()
}

func byModel(rows table.Rows) (scopes []scope) {
	for _, group := range rows.Group("model") {
		scopes = append(scopes, scope{Rows: group, identity: group[0].Text("model")})
	}
	return scopes
}

func hash(title, name string) []column {
	return []column{{title, false, func(r table.Row) string { return fmt.Sprintf("%.12s", r.Text(name)) }}}
}

// conversations quotes the wording of the experiments whose trials all share it.
func (b *builder) conversations() {
	e := &Exhibit{Title: "What the model was asked"}
	for _, rows := range b.rows("setups").Where("experiment", "injection", "framing").Group("experiment", "setup") {
		var turns []struct{ Role, Content string }
		if json.Unmarshal([]byte(rows[0].Text("messages")), &turns) != nil || len(turns) == 0 {
			continue // an import may have no prompt
		}
		lines := make([]string, len(turns))
		for i, turn := range turns {
			lines[i] = capital(turn.Role) + ": " + turn.Content
		}
		e.Quotes = append(e.Quotes, Quote{About: capital(rows[0].Text("experiment")) + " · set-up " + rows[0].Text("setup"), Text: strings.Join(lines, "\n\n")})
	}
	b.add("setups", e)
}

// describeScope says what was run, and warns of whatever makes the results provisional.
func (b *builder) describeScope(summary table.Rows) {
	setups := b.rows("setups")
	b.paper.Scope = "The database holds no trials."
	if len(setups) > 0 {
		b.paper.Scope = fmt.Sprintf("%s on %s.", counted(setups[0].Number("all_trials"), "trial", "trials"), series(setups.Distinct("model")...))
	}
	for _, rows := range summary.Group("model", "study", "kind") {
		r := rows[0]
		caution := func(holds bool, text string) {
			if holds {
				b.paper.Cautions = append(b.paper.Cautions, fmt.Sprintf("%s, study “%s”: %s.", r.Text("model"), r.Text("study"), text))
			}
		}
		caution(r.Number("done") < r.Number("planned"), fmt.Sprintf("only %s of %s planned trials have run", table.Count(r.Number("done")), table.Count(r.Number("planned"))))
		caution(r.Number("failed") > 0, counted(r.Number("failed"), "trial failed, and counts", "trials failed, and count")+" in no rate")
		caution(r.Number("excluded") > 0, counted(r.Number("excluded"), "trial is", "trials are")+" excluded from the analysis")
		for _, graded := range rows {
			caution(graded.Number("grading_failed") > 0, graded.Text("grader")+" gave no verdict on "+counted(graded.Number("grading_failed"), "reply", "replies"))
		}
	}
}
