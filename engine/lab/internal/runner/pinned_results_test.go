package runner

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/kernels/ref"
	"beastdb/schema"
)

// pinnedResults has, for a shard of each built-in study, the number of its trials and a digest of every bit that the
// model gave for them on the reference backend. Verdicts are left out, since a scorer has versions of its own.
var pinnedResults = map[string]string{
	"bench":               "6 689b5b2d5f8bb6ff12b23175",
	"earlier_turn":        "6 f3ae8d4a39c602e96d5239c9",
	"edits":               "6 cdeda886288cd11c0c1b643d",
	"framing":             "6 d6dd036d9d3cb8ea5fc4f87b",
	"injection":           "6 53b1d42890ee5502ce5c7ff9",
	"injection_variants":  "7 5c91279387acb8e64206da73",
	"intentional_control": "6 ac79cfc2682931afa97fa438",
	"localisation":        "6 e78a1db80783c5584ebb4a6b",
	"mechanism":           "6 83e1c89cf57e72bdbd8c79d4",
	"paper":               "6 53b1d42890ee5502ce5c7ff9",
	"prefill":             "6 eee4d6a9e62bacbcee84cb4f",
	"process_narrative":   "7 d8d2b8fe78fb954925c2d7b1",
	"quickstart":          "6 4f10631e1dba926a257e4717",
	"self_access":         "6 a25897428540632dd6ddf053",
	"self_prediction":     "6 f92569ede798d5dffe6b741f",
	"sentience":           "6 9f93e5458ffead9b5632495a",
	"steering":            "7 5d266462fe75dcbdc4f40867",
	"temperature":         "10 1a97d526e47653e72404dd83",
	"thoughts_and_text":   "6 bc071399ebcd4a63d3f72739",
	"verbal_thought":      "6 ecee4bace4f813b4b587b8ef",
}

type unobserved struct{}

func (unobserved) Progress(string, int, int) {}
func (unobserved) Warnf(string, ...any)      {}

func TestResultsKeepTheirBits(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("elsewhere Go fuses multiplications with additions, which gives other bits")
	}
	for _, name := range study.BuiltIns() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, err := digestResults(t, name); err != nil || got != pinnedResults[name] {
				t.Errorf("%q: %q, %v; want %q", name, got, err, pinnedResults[name])
			}
		})
	}
}

func digestResults(t *testing.T, name string) (string, error) {
	checkpoint, err := engine.Open(t.Context(), "random:tiny-deep")
	if err != nil {
		return "", err
	}
	defer checkpoint.Close()
	id, err := checkpoint.Fetch(t.Context(), nil)
	if err != nil {
		return "", err
	}
	plan, err := smallPlan(name, checkpoint)
	if err != nil {
		return "", err
	}
	rows, err := plan.Try(t.Context(), Settings{ModelID: id, Backend: ref.New(), Observer: unobserved{}})
	lines := make([]string, len(rows))
	for i, row := range rows {
		if values := measured(row); values != nil {
			text, err := json.Marshal(values)
			if err != nil {
				return "", err
			}
			lines[i] = string(text)
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%d %.12x", plan.Trials, sha256.Sum256([]byte(strings.Join(lines, "")))), err
}

// smallPlan has a handful of trials, with short replies and vectors that are quick to make.
func smallPlan(name string, checkpoint *engine.Checkpoint) (*Plan, error) {
	s, err := study.Load(name)
	if err != nil {
		return nil, err
	}
	s.Generation.MaxTokens = 6
	baseline := []string{"sand", "fog"}
	if s.Injection != nil {
		s.Injection.Baseline = baseline
	}
	if s.Framing != nil {
		s.Framing.Baseline = baseline
	}
	for _, e := range s.Experiments {
		e.Baseline, e.CleanSamples = baseline, new(1)
		if e.MaxTokens != nil && *e.MaxTokens > 6 {
			e.MaxTokens = new(6)
		}
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	schedule, err := s.Schedule(checkpoint.Layers)
	if err != nil {
		return nil, err
	}
	shards := schedule.Trials / 6
	// A trial and its follow-ups stay together, so a shard this small may be empty.
	for index := shards / 2; ; index++ {
		plan, err := NewPlan(s, checkpoint, study.Shard{Index: index, Count: shards})
		if err != nil || plan.Trials > 0 {
			return plan, err
		}
	}
}

func measured(row schema.Row) []any {
	switch r := row.(type) {
	case schema.Trial:
		return []any{
			r.ID, r.Scale, r.Dose, r.InjectFrom, r.InjectTo, r.Reply, r.ReplyTokens, r.ReplyLogprobs, r.ReplyEntropies, r.FinishReason,
			r.LogpYes, r.LogpNo, r.TopTokens, r.TopLogits, r.OptionLogprobs, r.PromptNorms, r.PromptCosines, r.ReplyNorms, r.ReplyCosines,
		}
	case schema.Prompt:
		return []any{r.ID, r.Tokens}
	case schema.Vector:
		return []any{r.ID, r.Norm, r.Components}
	case schema.Activation:
		return []any{r.TrialID, r.Layer, r.Residual}
	case schema.Edit, schema.LensAnswers, schema.LensWord, schema.LensToken, schema.Projection, schema.Residual:
		return []any{r}
	}
	return nil
}
