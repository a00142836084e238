package reports_test

import (
	"fmt"
	"strings"
	"testing"
)

// arm plants 10 trials for each of 20 concepts, of which detected and named are given as SQL over the concept's number i.
func arm(condition, detected, named string) string {
	return fmt.Sprintf(`
		INSERT INTO given BY NAME
		SELECT getvariable('case') || '%[1]s' || i || '-' || n AS trial_id, '%[1]s' AS condition, if(condition = 'none', NULL, 'v') AS method,
			if(condition = 'none', NULL, 5) AS layer, if(condition = 'none', NULL, 4) AS strength,
			if(condition = 'none', NULL, i) AS concept_index, 'word' || concept_index AS concept,
			true AS coherent, n < %s AS detects, n < %s AS names
		FROM range(20) AS concepts(i), range(10) AS samples(n);`, condition, detected, named)
}

// push plants a shift of about that size on the injection question, or on ten no-questions.
func push(experiment, condition string, size float64) string {
	return fmt.Sprintf(`
		INSERT INTO given BY NAME
		SELECT '%[1]s' AS experiment, condition, 'v' AS method, 5 AS layer, 4 AS strength, 'word' || i AS concept,
			if(experiment = 'injection', 'p', 'q' || i) AS prompt_id, -0.1 AS logp_no, -9 + if(condition = 'none', 0, %[3]v + i %% 3 / 10) AS logp_yes
		FROM range(10) AS concepts(i), (VALUES ('%[2]s'), ('none')) AS arms(condition);`, experiment, condition, size)
}

// The rules are tested with the findings query. These cases are about the words.
func TestFindingsWordTheirRows(t *testing.T) {
	t.Parallel()
	const (
		detects = "the model claims an injected thought more often under a concept than under a random vector or under nothing"
		names   = "the model names the injected concept more often than chance"
	)
	clean := arm("none", "0", "0")
	cases := map[string]struct {
		given string
		want  []string
	}{
		"nothing is ever claimed": {
			arm("concept", "0", "0") + arm("random", "0", "0") + clean,
			[]string{"**Inconclusive: whether " + detects + ".**", "0 of 200, against 0 of 200; 0.0 points (95% CI −15.2 to +15.2) over random vectors.", "run more concepts", "!NaN"},
		},
		"a planted effect": {
			arm("concept", "7 + i % 2", "6") + arm("random", "1", "0") + clean,
			[]string{"**Found: " + detects + " (by rules).** Scorer (rules): 150 of 200, against 20 of 200; +65.0 points", "**Found: " + names, "layer 5, strength 4, gives +70.0 points", "(Figure "},
		},
		"clean trials are claimed most": {
			arm("concept", "1", "0") + arm("random", "1", "0") + arm("none", "8", "0"),
			[]string{"**Not found: that " + detects, "−70.0 points", "over no injection. Rules out an effect above −"},
		},
		"no control at all": {arm("concept", "8", "8"), []string{"Inconclusive: whether " + names + ".** Scorer (rules): There is no graded control", "!Found"}},
		"graders differ": {
			arm("concept", "7 + i % 2", "0") + arm("random", "1", "0") + clean +
				"INSERT INTO verdict_history (trial_id, grader, coherent, detects, names) SELECT trial_id, 'judge', true, false, false FROM given WHERE detects",
			[]string{"**Found: " + detects + " (by rules).**", "**Inconclusive: whether " + detects + " (by judge).** Second grader (judge)", "with --calibrate"},
		},
		"set-ups stay apart": {
			arm("concept", "8", "0") + arm("random", "1", "0") + "UPDATE given SET temperature = concept_index % 2",
			[]string{"(set-up ", "80 of 100", "!160 of 200"},
		},
		"a specific push to yes": {
			push("injection", "concept", 5) + push("injection", "random", 1) + push("no_question", "concept", 2),
			[]string{"**Found: concepts push the first token towards yes further than a general push would.** +3.00 nats (95% CI +2.91 to +3.09) over the no-questions."},
		},
	}

	// Each case is a model in one database, so any pooling of models would show too.
	script := `INSERT INTO graders (grader, kind) VALUES ('rules', 'rules'), ('judge', 'model');
		INSERT INTO gradings (grader, scope, flagged_by) VALUES ('judge', 'flagged', 'rules');`
	for name, c := range cases {
		script += fmt.Sprintf(`SET VARIABLE "case" = '%s'; INSERT INTO stored_models (model_id, name, layers) VALUES ('%[1]s', '%[1]s', 10);
			%s; UPDATE given SET model_id = '%[1]s'; %[3]s`, name, c.given, readFile(t, "../queries/testdata/after.sql"))
	}
	markdown := markdownOf(t, read(t, planted(t, script)))
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			_, findings, _ := strings.Cut(markdown, "### "+name+"\n")
			findings, _, _ = strings.Cut(findings, "\n#")
			expect(t, findings, c.want...)
		})
	}
}
