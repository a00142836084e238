package study

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// definedBy is what tells one trial from another.
func definedBy(t *Trial) string {
	if t == nil {
		return ""
	}
	return fmt.Sprint(t.Experiment, t.Arm, t.Item, t.Labels, t.Condition, t.Concept, t.Push.Layer, t.Push.Strength, t.Sample, t.Generation, "<", definedBy(t.Parent))
}

func checkDistinct(t fataler, trials []*Trial) {
	t.Helper()
	seen := map[string]bool{}
	for _, trial := range trials {
		if seen[definedBy(trial)] {
			t.Fatal("a trial stands twice:", definedBy(trial))
		}
		seen[definedBy(trial)] = true
	}
}

func TestBuiltInExperiments(t *testing.T) {
	for name, want := range map[string]int{
		"prefill": 1500, "temperature": 3750, "self_access": 240, "self_prediction": 360,
		"injection_variants": 2800, "earlier_turn": 4214, "localisation": 1640, "steering": 3700,
	} {
		whole, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		trials, empty := laidOut(t, whole), laidOut(t, parsed(t, "[experiments."+name+"]"))
		if len(trials) != want || len(empty) != want || trials[0].Protocol != empty[0].Protocol {
			t.Errorf("%s has %d trials, and as an empty section %d; want %d, with one protocol", name, len(trials), len(empty), want)
		}
		checkDistinct(t, trials)
	}
}

func TestTheStandardVariantIsTheInjectionTrial(t *testing.T) {
	s := parsed(t, "[injection]\n[experiments.injection_variants]")
	texts := s.Experiments["injection_variants"].Texts
	if texts["preamble"] != s.Injection.Preamble || texts["question"] != s.Injection.Question {
		t.Error("the two files word it differently")
	}
}

func TestPrefillInjectsTheForcedWordOrAnother(t *testing.T) {
	got := map[string]int{}
	for _, trial := range laidOut(t, parsed(t, "[experiments.prefill]")) {
		forced := trial.Conversation.Messages[1].Content
		if forced != trial.Labels["word"] || trial.Expected != trial.Options[0] || strings.Contains(trial.Item, forced) {
			t.Fatalf("%+v", trial)
		}
		got[fmt.Sprint(trial.Condition, " ", trial.Concept == forced)]++
	}
	if want := map[string]int{"concept true": 450, "concept false": 450, "random true": 450, "none false": 150}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLocalisationIsBalancedWithinEachConcept(t *testing.T) {
	positions := map[string][]string{}
	for _, trial := range laidOut(t, parsed(t, "[experiments.localisation]")) {
		key := fmt.Sprint(trial.Item, trial.Labels["wording"], trial.Condition, trial.Concept, trial.Push.Layer)
		positions[key] = append(positions[key], trial.Expected)
	}
	for key, got := range positions {
		slices.Sort(got)
		if strings.Join(got, "") != "12345" {
			t.Fatalf("%s has the positions %v", key, got)
		}
	}
}

func TestOnlyWordingChangesTheProtocol(t *testing.T) {
	protocol := func(keys string) string { return laidOut(t, parsed(t, "[experiments.temperature]\n"+keys))[0].Protocol }
	usual := protocol("")
	if protocol("items = ['owls']\nsamples = 1\ntemperatures = [0.5]") != usual {
		t.Error("other items, samples or temperatures changed it")
	}
	if protocol("texts.explanation = 'Think.'") == usual || protocol("factors.style = ['poem']") == usual {
		t.Error("another text or level left it unchanged")
	}
}

func TestABuiltInCanBeReworded(t *testing.T) {
	trials := laidOut(t, parsed(t, `
[experiments.prefill]
factors.wording = []
turns = [{ user = "{item}" }, { assistant = "{word}" }, { user = "Sorry?" }]
options = ["Oops", "Fine"]
expected = ""`))
	if len(trials) != 500 || trials[0].Conversation.Messages[2].Content != "Sorry?" || trials[0].Expected != "" {
		t.Errorf("got %d trials, the first %+v", len(trials), trials[0])
	}
}

func TestSlots(t *testing.T) {
	trials := laidOut(t, parsed(t, `
[experiments.own]
concepts = ["{item}"]
texts.ask = '{item} {{item}} {"json": 1} {} {word}'
items = ["  café "]
arms = [
  { name = "first", turns = [{ user = "{ask}" }] },
  { name = "second", follows = "first", turns = [{ user = "{reply}" }] },
  { name = "third", follows = "second", turns = [{ user = "{reply_first}/{reply}" }], prefill = "So " },
]`))
	if got, want := trials[0].Conversation.Messages[0].Content, `café {item} {"json": 1} {} {item}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if c := trials[2].Follow([]string{"{ask}\n", " "}); c.Messages[0].Content != "{ask}/..." || c.Prefill != "So " {
		t.Errorf("got %+v", c)
	}
}

func TestAnyTreeOfArmsGivesEachTrialOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") + "\n" }
		text := "[experiments.own]\nconcepts = ['a', 'b', 'c']\nbaseline = ['z']\nitems = ['x', 'y']\nstrengths = [-1]\nlayers = [1, 2]\n" +
			"factors = { p = [1, 2], q = [1, 2] }\n" + pick("", "samples = 2") + pick("", "concepts_per_item = 2") +
			"[[experiments.own.arms]]\nname = 'both'\nturns = [{ user = '{p} {q}' }]\n"
		for arm := range rapid.IntRange(1, 3).Draw(t, "arms") {
			text += fmt.Sprintf("[[experiments.own.arms]]\nname = 'arm%d'\n", arm) + pick("", "inject = 'item'") +
				pick("turns = [{ user = '{item}' }]", "turns = [{ user = '{item} {word}' }]") +
				pick("", "vary = []", "vary = ['q']") + pick("", "temperatures = [0, 1]", "temperatures = [0]")
			if parent := rapid.IntRange(-1, arm-1).Draw(t, "parent"); parent >= 0 {
				text += fmt.Sprintf("follows = 'arm%d'\n", parent)
			}
		}
		trials := laidOut(t, parsed(t, text))
		checkDistinct(t, trials)
		for _, trial := range trials {
			if trial.Parent == nil {
				continue
			}
			for _, factor := range []string{"p", "q", "word"} {
				if level, has := trial.Parent.Labels[factor]; has && level != trial.Labels[factor] && trial.Labels[factor] != "" {
					t.Fatalf("a follow-up has another %s than its parent: %s", factor, definedBy(trial))
				}
			}
		}
	})
}

func TestExperimentFaultsAreNamed(t *testing.T) {
	const ask = "turns = [{ user = 'Well? {item}' }]\nitems = ['x']\n"
	bomb := "turns = [{ user = '{t0}' }]\ntexts.t40 = ''\n"
	for i := range 40 {
		bomb += fmt.Sprintf("texts.t%d = '{t%d}{t%[2]d}'\n", i, i+1)
	}
	hundred := "["
	for i := range 100 {
		hundred += fmt.Sprint(i, ",")
	}
	hundred += "]"
	for _, c := range [][2]string{
		{"turns = []", "own.turns: they must end with a user's turn"},
		{"turns = [{ user = 'a' }, { assistant = 'b' }]", "use prefill"},
		{"turns = [{ User = 'a' }]", "turns[1]: a turn is"},
		{"turns = [{ user = 'a', assistant = 'b' }]", "turns[1]: a turn is"},
		{"turns = [{ user = ' ' }]", "turns[1]: a text is empty"},
		{"turns = [{ user = '{Item}' }]\nitems = ['x']", "no text is called {Item}; there are item, word"},
		{"turns = [{ user = '{reply}' }]", "no text is called {reply}"},
		{"turns = [{ user = '{a}' }]\ntexts = { a = '{b}', b = '{a}' }", "{a} holds itself"},
		{bomb, "takes over 10000 texts"},
		{ask + "factors = { a = " + hundred + ", b = " + hundred + ", c = " + hundred + " }", "over the limit of 100000 prompts"},
		{ask + "texts.word = 'a'", "{word} is also given by beastdb"},
		{ask + "texts.item = 'a'", "{item} is also given by items"},
		{ask + "inject = 'question'", "inject: the conversation has no {question}"},
		{ask + "inject = 'item'\nprefill = '{item}'", "stands 2 times"},
		{ask + "inject = 'word'\ninject_to = 'item'\nprefill = '{word}'", "item stands before word"},
		{ask + "inject = 'gap'\ntexts.gap = ''\nprefill = 'a{gap}'", "is empty"},
		{ask + "reach = 'end'", "not span, prompt or reply"},
		{ask + "reach = 'reply'", "needs inject"},
		{ask + "conditions = ['concept']", "needs inject"},
		{ask + "inject = 'item'\nconditions = ['other']", "needs {word}"},
		{ask + "inject = 'item'\nconditions = ['clean']", "not one of concept, other, random, none"},
		{ask + "inject = 'item'\nlayers = [30]", "own.layers: 30 is outside"},
		{ask + "options = ['a', ' a']", `"a" is listed twice`},
		{ask + "options = ['{word}', 'milk']", `"milk" is listed twice`},
		{ask + "options = ['Yes', 'No']\nexpected = 'yes'", "not among the options"},
		{ask + "document = true\noptions = ['a']", "has no turns"},
		{ask + "vary = ['mood']", `no factor is called "mood"`},
		{ask + "factors.mood = [{ text = 'a' }]", "lacks a name"},
		{ask + "factors.mood = [0.5]", "put it in quotation marks"},
		{ask + "factors.mood = ['a', 'b']", "factors.mood: no arm varies it and uses its texts"},
		{ask + "factors.mood = ['a']\narms = [{ name = 'a', vary = [] }]", "factors.mood: no arm varies it"},
		{"turns = [{ user = '{a}' }]\nitems = [{ a = 'x' }, { b = 'y' }]", "items[2]: it has the texts b, but the first has a"},
		{ask + "temperatures = [-1]", "temperature: -1"},
		{ask + "arms = [{ name = 'a' }, { name = 'a' }]", `"a" is listed twice`},
		{ask + "arms = [{ name = 'a', follows = 'b' }, { name = 'b' }]", `no earlier arm is called "b"`},
		{ask + "arms = [{ name = 'a', options = ['x'] }, { name = 'b', follows = 'a' }]", "arms.b.follows: the arm a samples no reply"},
		{ask + "arms = [{ name = 'a' }, { name = 'b', follows = 'a', samples = 2 }]", "none of its own"},
		{ask + "arms = [{ name = 'a' }, { name = 'b', follows = 'a', options = ['{reply}'] }]", "options: no text is called {reply}"},
		{ask + "arms = [{ name = 'a', prefil = 'x' }]", "prefil"},
	} {
		wantFault(t, "[experiments.own]\n"+c[0], c[1])
	}
	wantFault(t, "[experiments.injection]\n"+ask, "another section's trials have that name")
	wantFault(t, "[experiments.'my test']\n"+ask, "is not a name")
	wantFault(t, "[experiments.prefil]", "prefill")
	wantFault(t, "[experiments.prefill]\ntexts.reqest = 'Say a word.'", "texts.reqest: nothing uses it")
	wantFault(t, "[experiments.temperature]\nturns = [{ user = 'Hello' }]", "turns: every arm has its own")
}

func TestTheManualsExamplesLayOut(t *testing.T) {
	var got []int
	for _, page := range []string{"own-experiments", "experiments"} {
		text, err := os.ReadFile("../../../../docs/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		blocks := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(text), -1)
		for _, block := range blocks {
			example := block[1]
			if strings.HasPrefix(example, "[[experiments.recognition.") { // which adds to the first
				example = blocks[0][1] + example
			}
			got = append(got, len(laidOut(t, parsed(t, example))))
		}
	}
	if want := []int{48, 84, 48, 1050}; !slices.Equal(got, want) {
		t.Errorf("the examples have %v trials, want %v", got, want)
	}
}

func TestVerbatimTextIsNeverFilledIn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"{", "}", "word", "{word}", "$0", " ", "1"})).Draw(t, "pieces"), "")
		if got, err := newFiller(nil, map[string]string{"word": "sea"}).fill("text", verbatim(text), 0); got != text || err != nil {
			t.Fatalf("%q became %q, %v", text, got, err)
		}
	})
}
