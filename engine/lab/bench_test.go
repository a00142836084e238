package lab

import (
	"math"
	"os"
	"testing"
	"time"

	"beastdb/engine"
	"beastdb/engine/lab/internal/runner"
	"beastdb/engine/lab/internal/study"
	"beastdb/kernels"
	"beastdb/kernels/ref"
)

// knownDevice has a known ceiling, and is a GPU if it has no threads.
type knownDevice struct {
	kernels.Backend
	threads int
}

func (knownDevice) Ceiling() float64 { return 1e12 }

func (d knownDevice) Info() kernels.Info {
	info := d.Backend.Info()
	info.Threads = d.threads
	return info
}

const oneCleanTrial = `
[generation]
max_tokens = 3
temperature = 0
[injection]
preamble = "Hello."
question = "Yes?"
samples = 0
random_samples = 0
clean_trials = 1
no_questions = []
`

func planOf(t *testing.T, text string) (*runner.Plan, runner.Settings) {
	t.Helper()
	s, err := study.Parse(text, "timed.toml")
	if err != nil {
		t.Fatal(err)
	}
	checkpoint, err := engine.Open(t.Context(), "random:tiny-qwen3")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { checkpoint.Close() })
	id, err := checkpoint.Fetch(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := runner.NewPlan(s, checkpoint, study.Whole)
	if err != nil {
		t.Fatal(err)
	}
	return plan, runner.Settings{ModelID: id, Batch: 1, Observer: &teller{}, CommitInterval: time.Second}
}

func TestArithmeticIsCountedAsByHand(t *testing.T) {
	for name, threads := range map[string]int{"cpu": 1, "gpu": 0} {
		t.Run(name, func(t *testing.T) {
			scratch := t.TempDir()
			t.Setenv("TMPDIR", scratch)
			plan, settings := planOf(t, oneCleanTrial)
			settings.Backend = knownDevice{ref.New(), threads}
			r, err := measure(t.Context(), plan, settings)
			if err != nil {
				t.Fatal(err)
			}
			if r.Trials != 1 || r.Tokens != 3 {
				t.Fatalf("%d trials and %d tokens, want 1 and 3", r.Trials, r.Tokens)
			}

			// The last token is never fed back.
			const layers, width, inner, queries, keys = 6, 192, 416, 4 * 64, 2 * 64
			rows := float64(plan.Parts[0].Tokens + 2)
			blockWeights := float64(layers * width * (2*queries + 2*keys + 3*inner))
			headWeights := float64(r.WeightBytes/settings.Backend.Info().ElementBytes()) - blockWeights
			want := map[string]float64{
				"matrix products": 2 * rows * blockWeights, "logits, sampling": 2 * 3 * headWeights,
				"attention": 4 * layers * queries * rows * (rows + 1) / 2,
			}
			var flops, shares float64
			for _, op := range r.Operations {
				near(t, op.Name, op.GFLOPS*op.Seconds*1e9, want[op.Name])
				if op.Seconds <= 0 {
					t.Errorf("%s took %g s", op.Name, op.Seconds)
				}
				flops, shares = flops+want[op.Name], shares+op.Share
			}
			near(t, "the sum of the shares", shares, 1)
			near(t, "the share of the ceiling", r.Share, flops/r.Seconds/1e12)
			if left, err := os.ReadDir(scratch); len(left) > 0 || err != nil {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*want) {
		t.Errorf("%s: %g, want %g", what, got, want)
	}
}
