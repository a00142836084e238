package runner

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/kernels"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Stored is a trial with all that running it again needs. It needs no study file.
type Stored struct {
	schema.Trial
	// Prompt ends with any reasoning, so that only the answer is drawn again.
	Prompt     []int32
	Run        schema.Run // has the stops
	Injections []engine.Injection
}

// ReadStored gives, by model and id, those of the trials with the ids that can run again. Without ids, it draws
// that many trials of the models, or of all.
func ReadStored(tx *store.Tx, ids, models []string, seed int64, count int) ([]Stored, error) {
	trials, err := store.Select[schema.Trial](tx, schema.Statement("replayable_trials"), ids, models, seed, count)
	if err != nil {
		return nil, err
	}
	promptIDs, trialIDs := make([]string, len(trials)), make([]string, len(trials))
	for i, t := range trials {
		promptIDs[i], trialIDs[i] = t.PromptID, t.ID
	}
	edits, err := store.Select[schema.Edit](tx, schema.Statement("edits_of_trials"), trialIDs)
	if err != nil {
		return nil, err
	}
	vectorIDs := make([]string, len(edits))
	for i, edit := range edits {
		vectorIDs[i] = edit.VectorID
	}
	prompts, vectors := map[string][]int32{}, map[string][]float32{}
	runs := map[string]schema.Run{}
	err = errors.Join(
		store.Each(tx, schema.Statement("stops_of_runs"), nil, func(r schema.Run) error {
			runs[r.ID] = r
			return nil
		}),
		store.Each(tx, schema.Statement("prompt_tokens"), []any{promptIDs}, func(p schema.Prompt) error {
			prompts[p.ID] = p.Tokens
			return nil
		}),
		store.Each(tx, schema.Statement("vector_components"), []any{vectorIDs}, func(v schema.Vector) error {
			vectors[v.ID] = v.Components
			return nil
		}),
	)
	injections := map[string][]engine.Injection{}
	for _, edit := range edits {
		injections[edit.TrialID] = append(injections[edit.TrialID], engine.Injection{
			Layer: edit.Layer, From: edit.FromToken, To: *cmp.Or(edit.ToToken, new(engine.End)),
			Vector: vectors[edit.VectorID], Scale: float32(edit.Scale), Op: study.Ops[edit.Op],
		})
	}
	stored := make([]Stored, len(trials))
	for i, t := range trials {
		stored[i] = Stored{t, slices.Concat(prompts[t.PromptID], t.ReasoningTokens), runs[t.RunID], injections[t.ID]}
	}
	return stored, err
}

func (s Stored) request() engine.Request {
	r := engine.Request{Prompt: s.Prompt, MaxTokens: *s.MaxTokens, Seed: Seed(s.ID), TopK: firstTopK, Summarise: true}
	r.Stops, r.Until = s.Run.StopTokens, s.Run.StopText
	if s.Temperature != nil {
		r.Temperature = *s.Temperature
	}
	return within(r, s.Injections)
}

// Comparison sets a replay beside the stored trial.
type Comparison struct {
	// SameTokens is of the reply, or where none was sampled, of the likeliest first token.
	SameTokens bool
	// Agreed counts the reply's tokens before the first that differs.
	Agreed int
	// Drift is the largest difference in their log-probabilities, and in the first position's top logits.
	Drift float64
}

func (s Stored) compare(result engine.Result) (c Comparison) {
	for c.Agreed < min(len(s.ReplyTokens), len(result.Tokens)) && s.ReplyTokens[c.Agreed] == result.Tokens[c.Agreed] {
		c.Agreed++
	}
	c.SameTokens = s.FinishReason == string(result.Finish) && slices.Equal(s.ReplyTokens, result.Tokens)
	if result.Finish == engine.Scored && len(s.TopTokens) > 0 {
		c.SameTokens = c.SameTokens && s.TopTokens[0] == result.TopTokens[0]
	}
	c.Drift = max(drift(s.ReplyLogprobs, result.Logprobs[:c.Agreed]), drift(s.TopLogits, result.TopLogits))
	return c
}

func drift(a, b []float32) (largest float64) {
	for i := range min(len(a), len(b)) {
		largest = max(largest, math.Abs(float64(a[i])-float64(b[i])))
	}
	return largest
}

// Replay runs trials of one fetched model again, and calls done as each finishes.
func Replay(ctx context.Context, c *engine.Checkpoint, backend kernels.Backend, batch int, trials []Stored, done func(int, Comparison)) error {
	options := engine.Options{Batch: batch}
	requests := make([]engine.Request, len(trials))
	for i, trial := range trials {
		requests[i] = trial.request()
		options.Positions = max(options.Positions, len(trial.Prompt)+requests[i].MaxTokens)
	}
	loaded, err := engine.Load(ctx, c, backend, options)
	if err != nil {
		return err
	}
	defer loaded.Close()
	return loaded.Run(ctx, requests, func(i int, result engine.Result) error {
		done(i, trials[i].compare(result))
		return nil
	})
}
