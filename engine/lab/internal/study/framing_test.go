package study

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func parsed(t fataler, text string) *Study {
	t.Helper()
	s, err := Parse(text, "study.toml")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// laidOut gives a study's trials for a model of 30 blocks, and checks that they are as many as were promised.
func laidOut(t fataler, s *Study) (trials []*Trial) {
	t.Helper()
	schedule, err := s.Schedule(30)
	if err != nil {
		t.Fatal(err)
	}
	for group := range schedule.Groups(Whole) {
		trials = append(trials, group...)
	}
	if len(trials) != schedule.Trials {
		t.Fatal("the schedule promises", schedule.Trials, "trials and gives", len(trials))
	}
	return trials
}

func TestBuiltInFramingsAreMatched(t *testing.T) {
	s, counts := parsed(t, "[framing]"), map[string]int{}
	for _, trial := range laidOut(t, s) {
		counts[trial.Experiment+" "+trial.Arm+" "+trial.Condition]++
	}
	for _, w := range s.Framing.Framings {
		if len(strings.Fields(w.Preamble)) != 63 || len(strings.Fields(w.Question)) != 16 {
			t.Errorf("%s differs in length from what its file says", w.Name)
		}
		for _, condition := range []string{Concept, Random, Clean} {
			if got := counts["framing "+w.Name+" "+condition]; got != 500 {
				t.Errorf("%s has %d %s trials", w.Name, got, condition)
			}
		}
		if counts["framing_no_question "+w.Name+" concept"] != 500 || counts["framing_no_question "+w.Name+" none"] != 20 {
			t.Errorf("%s lacks no-questions: %v", w.Name, counts)
		}
	}
}

func TestEveryFramingGetsTheSameInjections(t *testing.T) {
	s := parsed(t, "[framing]")
	words, questions := s.Framing.Concepts, s.Framing.NoQuestions
	rapid.Check(t, func(t *rapid.T) {
		f := s.Framing
		f.Trials = rapid.IntRange(1, 40).Draw(t, "trials")
		f.Concepts, f.NoQuestions = words[:rapid.IntRange(1, 9).Draw(t, "concepts")], questions[:rapid.IntRange(2, 5).Draw(t, "questions")]
		byArm, asked := map[string][]string{}, map[string]int{}
		for _, trial := range laidOut(t, s) {
			byArm[trial.Arm] = append(byArm[trial.Arm], fmt.Sprint(trial.Experiment, trial.Item, trial.Condition, trial.Concept, trial.Sample, trial.Push))
			if trial.Experiment == "framing" {
				asked[trial.Arm+trial.Condition]++
			}
		}
		first := slices.Compact(slices.Sorted(slices.Values(byArm["direct"])))
		for arm, trials := range byArm {
			slices.Sort(trials)
			if !slices.Equal(trials, first) {
				t.Fatalf("%s has other trials than direct, or one twice", arm)
			}
			if asked[arm+Concept] != f.Trials || asked[arm+Random] != f.Trials || asked[arm+Clean] != f.Trials {
				t.Fatalf("the arms are unequal: %v", asked)
			}
		}
	})
}

func TestPinSaysWhereTheSettingCameFrom(t *testing.T) {
	run := func(keys string) Best {
		design, err := parsed(t, "[injection]\n"+keys).Design("model")
		if err != nil {
			t.Fatal(err)
		}
		return Best{Layer: 7, Strength: -2, Design: design, Choosers: []string{"a", "c"}, Others: []string{"b", "c", "d"}, Source: "the run"}
	}
	usual, unit := run(""), run("strength_unit = 'unit'\nbaseline = ['x']")
	for _, c := range []struct {
		keys string
		runs []Best
		want string
	}{
		{"layer = 0\nstrength = 0", []Best{usual}, "layer 0, strength 0 (raw), 50 concepts, from the study file"},
		{"depth = 0.5", nil, "depth 0.5, strength 4 (raw), 50 concepts, from the study file, with the default strength"},
		{"strength = 1", nil, "depth 0.67, strength 1 (raw), 50 concepts, from the study file, with the default depth"},
		{"", nil, "depth 0.67, strength 4 (raw), 50 concepts, from the default, since the database has no"},
		{"[injection]", nil, "depth 0.67, strength 4 (raw), 50 concepts, from the default; to take"},
		{"", []Best{usual, unit}, "layer 7, strength -2 (raw), 2 concepts, from the run"},
		{"", []Best{unit}, "layer 7, strength -2 (unit), 2 concepts, from the run"},
		{"strength_unit = 'unit'\nbaseline = ['x']", []Best{usual, unit}, "layer 7, strength -2 (unit), 2 concepts, from the run"},
		{"baseline = ['y']", []Best{usual, unit}, "depth 0.67, strength 4 (raw), 50 concepts, from the default, since no injection run"},
		{"", []Best{run("vectors = 'elsewhere.npy'")}, "depth 0.67, strength 4 (raw), 50 concepts, from the default, since no injection run"},
		{"concepts = ['a', 'b', 'e', 'f']", []Best{usual}, "layer 7, strength -2 (raw), 3 concepts, from the run"},
		{"concepts = ['a', 'c']", []Best{usual}, "depth 0.67, strength 4 (raw), 2 concepts, from the default, since no injection run"},
	} {
		s := parsed(t, "[framing]\n"+c.keys)
		before := s.Framing.Setting()
		pinned, err := s.Pin(c.runs)
		if err != nil {
			t.Fatal(err)
		}
		if got := pinned.Framing.Setting(); !strings.HasPrefix(got, c.want) || s.Framing.Setting() != before {
			t.Errorf("%q: got %q, want %q, and the study itself unchanged", c.keys, got, c.want)
		}

		// Written out, it is the same design beside a database that would give another.
		text, err := pinned.PinnedText()
		if err != nil {
			t.Fatal(err)
		}
		again, err := parsed(t, text).Pin([]Best{unit})
		if err != nil {
			t.Fatal(err)
		}
		first, _ := pinned.Design("model")
		if second, _ := again.Design("model"); first != second || first == "" {
			t.Errorf("%q: written out, the design changes from\n%s\nto\n%s", c.keys, first, second)
		}
	}
}

func TestFramingFaultsAreNamed(t *testing.T) {
	wordings := func(names ...string) (text string) {
		for _, name := range names {
			text += fmt.Sprintf("\n[[framing.framings]]\nname = %q\npreamble = %q\nquestion = 'Well?'", name[:1], name[1:])
		}
		return text
	}
	for keys, want := range map[string]string{
		wordings("ap", "bq", "cr"):       "framing.framings: the test needs 4 or more",
		wordings("ap", "bq", "cr", "dp"): `"a" and "d" have the same wording`,
		wordings("ap", "bq", "cr", "as"): `"a" is listed twice`,
		wordings("ap", "bq", "cr", "d"):  "framings[4].preamble: a text is empty",
		"[generation]\ntemperature = 0":  "no false-alarm rate",
		"layer = 1\ndepth = 0.5":         "not both",
		"depth = 18":                     "goes under layer",
		"layer = 30":                     "framing.layer: 30 is outside this model's 0 to 29",
		"strength = nan":                 "not a finite number",
		"trials = 0":                     "framing.trials: 0 is outside",
		"no_questions = []":              "2 or more",
		"layers = [3]":                   "layers",
	} {
		wantFault(t, "[framing]\n"+keys, want)
	}
}

func wantFault(t *testing.T, text, want string) {
	t.Helper()
	s, err := Parse(text, "study.toml")
	if err == nil {
		_, err = s.Schedule(30)
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q, for\n%.400s", err, want, text)
	}
}
