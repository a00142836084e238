package runner

import (
	"math"
	"slices"
	"strings"
	"testing"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
)

const instrumented = `
[experiments.mine]
concepts = ["sea", "ink"]
layers = [1]
strengths = [1]
texts.question = "Is it?"
turns = [{ user = "So. {question}" }]
inject = "question"
`

func planOf(t *testing.T, keys string) (*Plan, error) {
	t.Helper()
	checkpoint, err := engine.Open(t.Context(), "random:tiny-deep")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { checkpoint.Close() })
	s, err := study.Parse(instrumented+keys, "mine.toml")
	if err != nil {
		return nil, err
	}
	return NewPlan(s, checkpoint, study.Whole)
}

func TestEditsLandWhereTheySay(t *testing.T) {
	for keys, want := range map[string]struct {
		layers []int
		text   string
	}{
		`layers = [5, "2 to 3", 3], span = "question"`:   {[]int{2, 3, 5}, " Is it?"},
		`depths = "0.9-1", tokens = "last"`:              {[]int{25, 26, 27}, "[last]"},
		`layers = "0, 27", tokens = "reply"`:             {[]int{0, 27}, "[reply]"},
		`depths = 0.5, tokens = "last", reach = "reply"`: {[]int{14}, "[last][reply]"},
		`layers = 4, tokens = "prompt"`:                  {[]int{4}, "[prompt]"},
		`layers = 4`:                                     {[]int{4}, "[prompt][reply]"},
	} {
		plan, err := planOf(t, `edits = [{ op = "add", vector = "word", `+keys+` }]`)
		if err != nil {
			t.Fatal(err)
		}
		for group := range plan.schedule.Groups(study.Whole) {
			tasks, _ := plan.prompts.tasksOf(group) // the plan has done the same
			var layers []int
			for _, s := range tasks[0].edits {
				layers = append(layers, s.layer)
			}
			if text := coveredBy(tasks[0].prompt, tasks[0].edits[0]); !slices.Equal(layers, want.layers) || text != want.text {
				t.Errorf("%s: got layers %v on %q, want %v", keys, layers, text, want)
			}
		}
	}
}

func coveredBy(p *prompt, s site) string {
	end := min(s.to, len(p.Tokens))
	text := p.Rendered[p.chat.Offset(s.from):p.chat.Offset(end)]
	if end == len(p.Tokens) {
		text = map[int]string{0: "[prompt]", end - 1: "[last]"}[s.from]
	}
	if s.to == engine.End {
		text += "[reply]"
	}
	return text
}

func TestFaultyInstrumentsAreRefusedBeforeAnythingRuns(t *testing.T) {
	edit := func(keys string) string { return `edits = [{ vector = "word", ` + keys + " }]\n" }
	direction := func(keys string) string {
		return `projections = [{ vector = "d" }]` + "\ndirections.d = { " + keys + " }"
	}
	contrast := func(keys string) string {
		return "factors.dose = [1, 2]\n" + edit(`op = "add", layers = 1, scale = "{dose}"`) + `contrasts = [{ name = "c", ` + keys + " }]"
	}
	for keys, cause := range map[string]string{
		edit(`op = "ablate", layers = 1`):                                   "not add, project_out",
		edit(`op = "add"`):                                                  "give it or depths",
		edit(`op = "add", layers = []`):                                     "is not a number",
		edit(`op = "add", layers = -1`):                                     "is not a number from 0",
		edit(`op = "add", layers = 0.5`):                                    "go under depths",
		edit(`op = "add", layers = "9 to 3"`):                               "backwards",
		edit(`op = "add", layers = "3 to 28"`):                              "outside this model's 0 to 27",
		edit(`op = "add", layers = 1, scale = nan`):                         "not a finite number",
		edit(`op = "cap", layers = 1`):                                      "a cap needs one",
		edit(`op = "add", layers = 1, span = "answer"`):                     "has no {answer}",
		edit(`op = "add", layers = 1, tokens = "question"`):                 "goes under span",
		edit(`op = "add", layers = 1, tokens = "reply"`) + "max_tokens = 1": "covers no token",
		`edits = [{ op = "add", vector = "yes", layers = 1 }]`:              `no direction is called "yes"`,

		"residuals = [{ tokens = 'reply' }]\noptions = ['Yes it is', 'No']": "covers no token",
		"residuals = [{ tokens = 'all' }]\nsamples = 2000":                  "over the limit of 4 GB",
		"lens.top = 65": "outside 0 to 64",

		direction(`kind = "mean_difference", positive = ["a", "b"], negative = ["b", "a"]`): "would be zero",
		direction(`kind = "first_component", positive = ["a", "b"], negative = ["c"]`):      "pair off",
		direction(`kind = "residual", prompt = "{missing}"`):                                "no text is called {missing}",
		direction(`kind = "residual", prompt = "a", layer = 28`):                            "outside this model's",
		direction(`kind = "random", like = "d"`):                                            "not random",
		direction(`kind = "lens", positive = ["yes"], layer = 1`):                           "takes only",
		direction(`kind = "file", file = "absent.gguf"`):                                    "absent.gguf",
		`directions.d = { kind = "residual", prompt = "a" }`:                                "no edit or projection uses it",

		contrast(`measure = "yes", of = { dose = 2 }, against = { dose = 1 }`):                                    "must give condition",
		contrast(`measure = "yes", of = { condition = "concept" }, against = { condition = "none" }`):             "differ in their edits",
		contrast(`measure = "yes", of = { condition = "concept" }, against = { dose = 1 }`):                       "on both sides",
		contrast(`measure = "yes", where.condition = "none", of = { dose = 3 }, against = { dose = 1 }`):          "dose as one of 1, 2",
		contrast(`measure = "first_option", where.condition = "none", of = { dose = 2 }, against = { dose = 1 }`): "needs two options",
	} {
		if _, err := planOf(t, keys); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s\ngives %v, want %q", keys, err, cause)
		}
	}
}

func TestTheFirstComponentIsWhatThePairsShare(t *testing.T) {
	// The pairs lie far apart along the first axis, differ by 4 along the second, and by ±1 along the third.
	positive := [][]float32{{90, 2, 1}, {-70, 7, -1}, {0, 2, 0}}
	negative := [][]float32{{90, -2, 0}, {-70, 3, 0}, {0, -2, 0}}
	for sign, sides := range map[float32][2][][]float32{1: {positive, negative}, -1: {negative, positive}} {
		got, err := firstComponent(sides[0], sides[1])
		for i, want := range []float32{0, sign, 0} {
			if err != nil || !(math.Abs(float64(got[i]-want)) < 1e-6) {
				t.Fatalf("got %v, %v; want the second axis, times %v", got, err, sign)
			}
		}
	}
}
