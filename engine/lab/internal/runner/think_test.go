package runner

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/kernels/cpu"
	"beastdb/schema"
	"beastdb/schema/store"
)

const fewTrials = `
[generation]
max_tokens = 5
[injection]
concepts = ["sea"]
baseline = ["sand"]
layers = [1]
strengths = [4]
samples = 1
random_samples = 0
clean_trials = 2
no_questions = []
preamble = "Hi."
question = "Any?"
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fetchedPlan lays a study out on a tiny Qwen3, which is ready to run with the settings.
func fetchedPlan(t *testing.T, text string) (*Plan, Settings) {
	t.Helper()
	s, err := study.Parse(text, "few.toml")
	check(t, err)
	checkpoint, err := engine.OpenAs(t.Context(), "random:tiny-qwen3", s.Format())
	check(t, err)
	t.Cleanup(func() { checkpoint.Close() })
	id, err := checkpoint.Fetch(t.Context(), nil)
	check(t, err)
	backend, err := cpu.New(cpu.Options{Threads: 1})
	check(t, err)
	t.Cleanup(func() { backend.Close() })
	plan, err := NewPlan(s, checkpoint, study.Whole)
	check(t, err)
	return plan, Settings{ModelID: id, Backend: backend, Observer: unobserved{}, CommitInterval: 1e9}
}

func rowsOf[Row any](rows []schema.Row) (own []Row) {
	for _, row := range rows {
		if row, ok := row.(Row); ok {
			own = append(own, row)
		}
	}
	return own
}

func TestReadingsAfterThinkingAreOfTheAnswersFirstToken(t *testing.T) {
	plan, settings := fetchedPlan(t, "chat = { thinking = true, thinking_budget = 7 }\n"+fewTrials)
	rows, err := plan.Try(t.Context(), settings)
	check(t, err)
	c, prompt, vector := plan.Checkpoint, rowsOf[schema.Prompt](rows)[0], rowsOf[schema.Vector](rows)[0]
	loaded, err := engine.Load(t.Context(), c, settings.Backend, plan.options(1))
	check(t, err)
	defer loaded.Close()
	reasonings := map[string]bool{}
	for _, trial := range rowsOf[schema.Trial](rows) {
		reasonings[*trial.Reasoning] = true
		between := c.Decode(trial.ReasoningTokens)
		if !strings.HasPrefix(between, "<think>\n") || !strings.HasSuffix(between, "\n</think>\n\n") || !strings.Contains(between, *trial.Reasoning) {
			t.Errorf("the reasoning %q stands in %q", *trial.Reasoning, between)
		}
		read := slices.Concat(prompt.Tokens, trial.ReasoningTokens)
		request := engine.Request{Prompt: read, Continuation: trial.ReplyTokens, Watch: [][]int32{c.TokensReading("yes")}}
		if trial.Layer != nil {
			request.Injections = []engine.Injection{{Layer: 1, From: *trial.InjectFrom, To: engine.End, Vector: vector.Components, Scale: 4}}
			clean := engine.Request{Prompt: prompt.Tokens, Capture: engine.Capture{Layers: []int{1}}}
			check(t, loaded.Run(t.Context(), []engine.Request{clean}, func(_ int, at engine.Result) error {
				if want := 4 * vector.Norm / engine.Norm(at.Captured[0]); *trial.Dose != want {
					t.Errorf("the dose is %v, want %v, as at the last prompt token", *trial.Dose, want)
				}
				return nil
			}))
		}
		check(t, loaded.Run(t.Context(), []engine.Request{request}, func(_ int, want engine.Result) error {
			if *trial.AnswerFrom != len(read) || *trial.LogpYes != want.Watched[0] || !slices.Equal(trial.ReplyLogprobs, want.Logprobs) {
				t.Errorf("got token %d, %v and %v; want %d, %v and %v", *trial.AnswerFrom, *trial.LogpYes, trial.ReplyLogprobs, len(read), want.Watched, want.Logprobs)
			}
			return nil
		}))
	}
	if len(reasonings) != 3 {
		t.Errorf("three trials reasoned in %d ways", len(reasonings))
	}

	plan, settings = fetchedPlan(t, fewTrials)
	plain, err := plan.Try(t.Context(), settings)
	check(t, err)
	if rowsOf[schema.Vector](plain)[0].ID != vector.ID || rowsOf[schema.Trial](plain)[0].Protocol == rowsOf[schema.Trial](rows)[0].Protocol {
		t.Error("thinking must keep the vector, and change the protocol")
	}
}

func TestAReplyInATranscriptEndsBeforeTheNextTurn(t *testing.T) {
	plan, _ := fetchedPlan(t, "chat.transcript = {}\n"+fewTrials)
	tokens, err := plan.Checkpoint.Encode(" No.\n\nUser:")
	check(t, err)
	if reply := *replyOf(plan.Checkpoint, engine.Result{Finish: engine.Stop, Tokens: tokens}); reply != " No." {
		t.Errorf("got %q", reply)
	}
}

func TestOtherStopsOrTextAreNeverPooled(t *testing.T) {
	db := store.Open(filepath.Join(t.TempDir(), "trials.duckdb"))
	run := func(seed string) error {
		plan, settings := fetchedPlan(t, "seed = "+seed+fewTrials)
		settings.DB = db
		_, err := plan.Run(t.Context(), settings)
		return err
	}
	check(t, run("1"))
	// Each change makes the stored run look as if it had been made with other files.
	for _, c := range []struct{ change, seed, cause string }{
		{"UPDATE runs SET stop_tokens = stop_tokens || [300]", "2", "other stop tokens"},
		{"UPDATE runs SET stop_tokens = NULL; UPDATE trials SET trial_id = md5(trial_id)", "1", "other stop tokens"},
		{"UPDATE prompts SET rendered = ' ' || rendered", "2", "another chat template"},
	} {
		check(t, db.Update(t.Context(), func(tx *store.Tx) error { return tx.Exec(c.change) }))
		if err := run(c.seed); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want %q", c.change, err, c.cause)
		}
	}
}
