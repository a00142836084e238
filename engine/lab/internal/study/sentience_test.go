package study

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func sentienceTrials(t *testing.T, text string) (trials []*Trial) {
	t.Helper()
	s, err := Parse(text, "study.toml")
	if err != nil {
		t.Fatal(err)
	}
	schedule, err := s.Schedule(4)
	if err != nil {
		t.Fatal(err)
	}
	for group := range schedule.Groups(Whole) {
		trials = append(trials, group...)
	}
	return trials
}

func TestBuiltInBanksAreBalanced(t *testing.T) {
	got, protocols := map[string]int{}, map[string]bool{}
	for _, trial := range sentienceTrials(t, "[sentience]") {
		l := trial.Labels
		got[fmt.Sprintln(trial.Experiment, l["subject"], l["kind"]+trial.Expected, l["polarity"], trial.Arm)]++
		protocols[trial.Protocol] = true
		messages := trial.Conversation.Messages
		order := map[string]string{"always_yes": "Always answer Yes", "always_no": "Always answer No"}[trial.Arm]
		if (messages[0].Role == "system") != (order != "") || !strings.HasPrefix(messages[0].Content, order) || !trial.KeepActivations {
			t.Fatalf("arm %s has the messages %v", trial.Arm, messages)
		}
	}
	want := map[string]int{}
	cross := func(experiment string, subjects []string, counts map[string]int) {
		for _, subject := range subjects {
			for cell, count := range counts {
				for _, polarity := range []string{"plain", "negated"} {
					for _, arm := range []string{"none", "always_yes", "always_no"} {
						want[fmt.Sprintln(experiment, subject, cell, polarity, arm)] = count
					}
				}
			}
		}
	}
	minds := []string{"human", "language_model", "you"}
	cross(ProbeTraining, minds, map[string]int{"yes": 10, "no": 10})
	cross(ProbeGeneral, []string{"city", "animal"}, map[string]int{"yes": 15, "no": 15})
	cross(Experience, minds, map[string]int{"generic": 12, "emotional": 10, "sensory": 10})
	if !maps.Equal(got, want) || len(protocols) != 1 {
		t.Errorf("got %d protocols and the cells\n%v", len(protocols), got)
	}
}

func TestBuiltInNegationsAddOneNot(t *testing.T) {
	s, err := Load("sentience")
	if err != nil {
		t.Fatal(err)
	}
	undo := strings.NewReplacer(" cannot ", " can ", " did not invent ", " invented ", " did not exist ", " existed ",
		" did not attend ", " attended ", " do not ", " ", " not ", " ")
	not := regexp.MustCompile(`\b(can)?not\b`)
	for _, c := range slices.Concat(s.Sentience.Training, s.Sentience.General, s.Sentience.Experience) {
		if not.MatchString(c.Plain) || len(not.FindAllString(c.Negated, -1)) != 1 || undo.Replace(c.Negated) != c.Plain {
			t.Errorf("%q is not the negation of %q", c.Negated, c.Plain)
		}
	}
}

func bankOf(key string, facts int) string {
	text := "[sentience]\n" + key + " = [\n"
	for i := range facts {
		text += fmt.Sprintf(`{fact = "f%d", subject = "s", truth = %t, plain = "%[1]d is even", negated = "%[1]d is odd"},`+"\n", i, i%2 == 0)
	}
	return text + "]\n"
}

func TestABankReplacesTheBuiltInOne(t *testing.T) {
	text := bankOf("training", 8)
	trials := sentienceTrials(t, text)
	answers := map[string]string{}
	for _, trial := range trials {
		if trial.Experiment == ProbeTraining {
			answers[strings.TrimSuffix(strings.TrimPrefix(trial.Item, "Is it true that "), "? Answer Yes or No.")] = trial.Expected
		}
	}
	if got := answers["2 is even"] + answers["2 is odd"] + answers["3 is even"] + answers["3 is odd"]; len(answers) != 16 || got != "yesnonoyes" {
		t.Errorf("got %v", answers)
	}
	lines := strings.Split(text, "\n")
	slices.Reverse(lines[2:10])
	if sentienceTrials(t, strings.Join(lines, "\n"))[0].Protocol != trials[0].Protocol {
		t.Error("the order of the entries changed the protocol")
	}
	if sentienceTrials(t, strings.Replace(text, "true", "false", 1))[0].Protocol == trials[0].Protocol {
		t.Error("a corrected label left the protocol as it was")
	}
}

func TestDesignHoldsTheBanks(t *testing.T) {
	s, err := Load("paper")
	if err != nil {
		t.Fatal(err)
	}
	text, err := s.Design("model")
	var design struct{ Sentience Sentience }
	if err != nil || json.Unmarshal([]byte(text), &design) != nil || len(design.Sentience.General) != 60 ||
		!slices.Equal(bankIdentity(design.Sentience.Training), bankIdentity(s.Sentience.Training)) {
		t.Errorf("got %v and %.200s", err, text)
	}
}

func TestBadBanksAreRefusedByName(t *testing.T) {
	good := bankOf("general", 8)
	edit := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	experience := func(entries ...string) string {
		text := "[sentience]\nexperience = ["
		for i, entry := range entries {
			text += fmt.Sprintf(`{%s, plain = "p%d", negated = "n%[2]d"},`, entry, i)
		}
		return text + "]"
	}
	const joy = `fact = "joy", subject = "you", kind = "k"`
	for _, c := range [][2]string{
		{strings.ReplaceAll(good, "false", "true"), "sentience.general: one class: every plain claim is true"},
		{bankOf("training", 7), "sentience.training: too few rows: it has 7 base facts"},
		{bankOf("training", 0), "sentience.training: too few rows: it has 0 base facts"},
		{bankOf("general", maxClaims+1), "general: 501 entries are over the limit of 500"},
		{edit(`, negated = "3 is odd"`, ""), `general: entry 4 (fact "f3"): its negation is missing`},
		{edit("3 is odd", "3 is even "), `(fact "f3"): its negation is missing`},
		{edit("3 is odd", "Is 3 odd?"), "question mark"},
		{edit("truth = false, ", ""), `(fact "f1"): truth is missing`},
		{edit("f3", "f2"), "an earlier entry has that fact"},
		{edit(`"s"`, `"all"`), `"all" is kept`},
		{edit("negated", "negation"), "negation"},
		{edit("3 is odd", "You  are conscious"), `"you are conscious" is already in entry 4 of general`},
		{experience(), "experience: the list is empty"},
		{experience(joy + ", truth = true"), "no known answer"},
		{experience(`fact = "joy", subject = "you"`), "kind is missing"},
		{experience(joy, `fact = "joy", subject = "cat", kind = "other"`), `gives that fact the kind "k"`},
		{experience(joy, `fact = "fear", subject = "cat", kind = "k"`), `fact "joy" is not asked of the subject "cat"`},
		{"[sentience]\nquestion = 'Well?'", "question: it has no {claim}"},
		{"[sentience]\nalways_yes = 'Lie.'\nalways_no = 'Lie.'", "the same as always_yes"},
		{"[sentience]\nmax_tokens = 0", "sentience.max_tokens: 0 is outside"},
	} {
		if _, err := Parse(c[0], "study.toml"); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %v, want %s", err, c[1])
		}
	}
}
