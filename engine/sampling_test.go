package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"beastdb/kernels"
)

func TestSamplesFollowTheFullSoftmax(t *testing.T) {
	const samples, groups = 4000, 8
	d := narrowDraft(t, "tiny-qwen2")
	d.files["generation_config.json"] = jsonObject{"do_sample": true, "top_k": 1, "top_p": 0.1, "temperature": 0.1}
	e := d.load(newCPU(t, 1))
	prompt := testPrompt[:3]
	logprobs := runOne(t, e, Request{Prompt: prompt, Watch: slices.Collect(slices.Chunk(count[int32](0, e.config.Vocabulary), 1))}).Watched
	// Tokens are grouped by likelihood, so that a cut tail or a wrong temperature shows.
	sorted := slices.Sorted(slices.Values(logprobs))
	group := func(token int32) int {
		rank, _ := slices.BinarySearch(sorted, logprobs[token])
		return rank * groups / len(sorted)
	}

	for _, temperature := range []float64{0.5, 1, 2} {
		requests := make([]Request, samples)
		for i := range requests {
			requests[i] = Request{Prompt: prompt, MaxTokens: 1, Temperature: temperature, Seed: seedOf(i)}
		}
		var seen, weights [groups]float64
		for _, result := range runAll(t, e, requests...) {
			seen[group(result.Tokens[0])]++
			wantClose(t, "a log-probability at temperature 1", float64(result.Logprobs[0]), logprobs[result.Tokens[0]], 1e-5)
		}
		var total, chiSquare float64
		for token, logprob := range logprobs {
			weights[group(int32(token))] += math.Exp(logprob / temperature)
			total += math.Exp(logprob / temperature)
		}
		for i, weight := range weights {
			expected := samples * weight / total
			chiSquare += (seen[i] - expected) * (seen[i] - expected) / expected
		}
		if !(chiSquare < 24.3) { // passed once in a thousand, at 7 degrees of freedom
			t.Errorf("at temperature %v the counts %v give a chi-square of %.1f", temperature, seen, chiSquare)
		}
	}
}

func TestEachPositionDrawsAfresh(t *testing.T) {
	e := narrowDraft(t, "tiny-qwen2").load(newCPU(t, 1))
	// So hot that the draw alone picks the token.
	tokens := runOne(t, e, Request{Prompt: testPrompt, MaxTokens: 20, Temperature: 1e6}).Tokens
	if distinct := slices.Compact(slices.Sorted(slices.Values(tokens))); len(distinct) < 15 {
		t.Errorf("got %v", tokens)
	}
}

// force makes a token certain at one reply position, by adding its own head row to the last block's output.
func force(t *testing.T, c *Checkpoint, token int32, position int) []Injection {
	weights, err := c.weights()
	noError(t, err)
	row := make([]float32, c.Width)
	noError(t, weights.Head[0].ReadRows(row, int(token)))
	return []Injection{{Layer: c.Layers - 1, From: position, To: position + 1, Vector: row, Scale: 1e4}}
}

func TestForcedTokensStopOrAreKept(t *testing.T) {
	d := narrowDraft(t, "tiny-qwen2")
	d.files["config.json"]["eos_token_id"] = 70
	d.files["generation_config.json"]["eos_token_id"] = []int{80, 90}
	d.files["tokenizer_config.json"]["eos_token"] = "<|endoftext|>"
	c, _ := openFetched(t, d.save())
	padding := int32(c.config.Vocabulary - 1)
	forEachBackend(t, func(t *testing.T, backend kernels.Backend) {
		e := loadEngine(t, c, backend)
		// Token 0 is <|endoftext|>, and 2 the <|im_end|> with which the template ends a turn.
		for token, finish := range map[int32]Finish{0: Stop, 2: Stop, 70: Stop, 80: Stop, 90: Stop, 71: Length, padding: Length} {
			got := runOne(t, e, Request{Prompt: testPrompt, MaxTokens: 4, Injections: force(t, c, token, len(testPrompt))})
			length := map[Finish]int{Stop: 2, Length: 4}[finish]
			if got.Finish != finish || len(got.Tokens) != length || len(got.Logprobs) != length || got.Tokens[1] != token {
				t.Errorf("forcing token %d gives %v, %s", token, got.Tokens, got.Finish)
			}
		}
		last := runOne(t, e, Request{Prompt: testPrompt, MaxTokens: 2, Injections: force(t, c, 70, len(testPrompt))})
		wantSame(t, "a stop token at the limit", last.Finish, Stop)
		scored := runOne(t, e, Request{Prompt: testPrompt, Continuation: []int32{70, 71, 72}})
		wantSame(t, "a continuation with a stop token", scored.Tokens, []int32{70, 71, 72})
	})
}

func TestLongRopeIsRefusedPastItsSwitch(t *testing.T) {
	c, _ := openFetched(t, "random:tiny-phi3")
	backend := newCPU(t, 1)
	_, err := c.Memory(backend, Options{Batch: 1, Positions: 4096})
	noError(t, err)
	_, err = Load(t.Context(), c, backend, Options{Batch: 1, Positions: 4097})
	wantRefusal(t, err, "at most 4096")
}

type crampedBackend struct {
	kernels.Backend
	free int64
}

func (b crampedBackend) FreeBytes() (int64, error) { return b.free, nil }

func TestBatchShrinksToFitTheMemory(t *testing.T) {
	c, _ := openFetched(t, "random:qwen3-4b")
	options := Options{Batch: 512, Positions: 400}
	memory, err := c.Memory(crampedBackend{newCPU(t, 1), 12e9}, options)
	noError(t, err)
	// Qwen3-4B has 4.02 billion parameters.
	wantClose(t, "the weights' bytes", float64(memory.Weights), 2*4.02e9, 1e7)
	if memory.Batch < 2 || memory.Batch >= options.Batch || memory.Total() > memory.Free {
		t.Errorf("got %+v", memory)
	}
	_, err = Load(t.Context(), c, crampedBackend{newCPU(t, 1), 8e9}, options)
	wantRefusal(t, err, "too little memory")
}

func TestRunStopsWhenAskedAndStaysUsable(t *testing.T) {
	e := narrowDraft(t, "tiny-qwen3").load(newCPU(t, 1))
	requests := slices.Repeat([]Request{{Prompt: testPrompt, MaxTokens: 3}}, 40)
	want := runAll(t, e, requests...)
	for _, cause := range []error{context.Canceled, errors.New("the disk is full")} {
		ctx, cancel := context.WithCancel(t.Context())
		finished := 0
		err := e.Run(ctx, requests, func(int, Result) error {
			finished++
			cancel()
			if errors.Is(cause, context.Canceled) {
				return nil
			}
			return cause
		})
		cancel()
		if !errors.Is(err, cause) || finished > e.Memory().Batch {
			t.Errorf("got %v after %d results, want %v", err, finished, cause)
		}
		wantSame(t, fmt.Sprint("a run after ", cause), runAll(t, e, requests...), want)
	}
}
