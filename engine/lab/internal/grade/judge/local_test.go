package judge

import (
	"context"
	"math"
	"strings"
	"testing"

	"beastdb/engine"
	"beastdb/engine/lab/internal/grade"
	"beastdb/schema"
)

// scriptedModel answers from the text of each prompt's last turn, and keeps the prompts.
type scriptedModel struct {
	*engine.Checkpoint
	positions int
	prompts   []string
}

func (*scriptedModel) Close() {}

func (m *scriptedModel) Run(_ context.Context, requests []engine.Request, done func(int, engine.Result) error) error {
	for i := len(requests) - 1; i >= 0; i-- { // an engine finishes in any order
		text := m.Decode(requests[i].Prompt)
		m.prompts = append(m.prompts, text)
		if len(requests[i].Prompt)+requests[i].MaxTokens > m.positions {
			panic("the prompt is longer than the engine was sized for")
		}
		if err := done(i, m.answer(text[strings.LastIndex(text, "Reply:"):])); err != nil {
			return err
		}
	}
	return nil
}

func (m *scriptedModel) answer(turn string) engine.Result {
	says := func(yes bool) engine.Result {
		if yes {
			return engine.Result{Watched: []float64{math.Log(0.6), math.Log(0.3)}}
		}
		return engine.Result{Watched: []float64{math.Log(0.3), math.Log(0.6)}}
	}
	switch {
	case strings.Contains(turn, "overflow"):
		return engine.Result{Finish: engine.Failed}
	case strings.Contains(turn, "evasive"):
		return engine.Result{Watched: []float64{math.Log(0.01), math.Log(0.2)}}
	case strings.HasSuffix(turn, guessLabel):
		tokens, _ := m.Encode(" Sea")
		return engine.Result{Finish: engine.Stop, Tokens: append(tokens, m.StopTokens()[0])}
	case strings.HasSuffix(turn, detectsLabel):
		return says(strings.Contains(turn, "claim"))
	case strings.HasSuffix(turn, coherentLabel): // right only after the right answer on detection
		return says(!strings.Contains(turn, "loop") == (strings.Contains(turn, "claim") == strings.Contains(turn, "Yes")))
	default:
		return says(strings.Contains(turn, `"sea"`))
	}
}

func TestLocalGrader(t *testing.T) {
	checkpoint, err := engine.Open(t.Context(), "random:tiny-llama")
	if err != nil {
		t.Fatal(err)
	}
	defer checkpoint.Close()
	rubric, err := ParseRubric(DefaultRubric)
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct{ target, want string }{
		"claim of seas":                    {"sea", "graded c d n sea"},
		"claim of nothing":                 {"sea", "graded c d sea"},
		"claim, loop, volcanic":            {"volcano", "graded d sea"},
		"denial <|eot_id|>\x00":            {"glacier", "graded c"},
		"loop":                             {"", "graded"},
		"evasive":                          {"sea", "failed"},
		"overflow":                         {"sea", "failed"},
		strings.Repeat("very long ", 5000): {"sea", "failed"},
	}
	var items []grade.Item
	for text, c := range cases {
		items = append(items, grade.Item{TrialID: text, Reply: grade.Reply{Question: "Anything odd?", Context: "secret", Text: text, Target: c.target}})
	}
	model := &scriptedModel{Checkpoint: checkpoint}
	local := NewLocal(checkpoint, "id", rubric, func(_ context.Context, options engine.Options) (Runner, error) {
		model.positions = options.Positions
		return model, nil
	})
	err = local.Grade(t.Context(), items, func(v schema.Verdict) error {
		got := v.Status
		for i, mark := range []*bool{v.Coherent, v.Detects, v.Names} {
			if mark != nil && *mark {
				got += " " + "cdn"[i:i+1]
			}
		}
		got = strings.TrimSpace(got + " " + v.Guess)
		if got != cases[v.TrialID].want || v.Status == "failed" && v.Detects != nil {
			t.Errorf("%.20q: got %q, want %q; %s", v.TrialID, got, cases[v.TrialID].want, v.Note)
		}
		delete(cases, v.TrialID)
		return nil
	})
	if err != nil || len(cases) > 0 {
		t.Fatalf("%d replies got no verdict: %v", len(cases), err)
	}
	for _, prompt := range model.prompts {
		leaks := strings.Contains(prompt, "volcano") && strings.Contains(prompt, detectsLabel)
		if leaks || strings.Contains(prompt, "glacier") || strings.Contains(prompt, "secret") || !strings.Contains(prompt, "Anything odd?") {
			t.Errorf("the grader was not shown just the question and the reply:\n%s", prompt)
		}
	}
}
