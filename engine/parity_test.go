package engine

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beastdb/kernels/kerneltest"
	"beastdb/kernels/ref"
)

// A recording is what testdata/record.py saw transformers do in float32.
type recording struct {
	// BF16Error is the most that transformers' own bfloat16 strays from these values.
	BF16Error float64 `json:"bf16_error"`
	Chats     []struct {
		Messages      []Message
		Text, Decoded string
		Tokens        []int32
		First         int // the token that holds the last message's first character
	}
	Cases []recordedCase
}

type recordedCase struct {
	Name                      string
	Prompt, Continuation, Top []int32
	Pushes                    []struct {
		Layer, Start, Stop, Wave int
		Scale                    float32
	}
	Values map[string][]float64
}

// float32Error allows for another order of summing, and for the recording's six decimals.
const float32Error = 1e-4

func TestParityWithTransformers(t *testing.T) {
	for _, model := range parityModels {
		t.Run(model.name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join("testdata", "parity", model.name+".json"))
			noError(t, err)
			var recorded recording
			noError(t, json.Unmarshal(data, &recorded))
			if len(recorded.Chats) == 0 || len(recorded.Cases) == 0 {
				t.Fatal("the recording is empty")
			}
			c, _ := openFetched(t, parityDraft(t, model.name, model.shape, model.changes).save())
			recorded.checkChats(t, c)
			exact := &kerneltest.SteadyRouting{Backend: ref.New()}
			recorded.checkCases(t, loadEngine(t, c, exact), float32Error)
			rounded := &kerneltest.SteadyRouting{Backend: newCPU(t, 1), Exact: exact.Seen}
			recorded.checkCases(t, loadEngine(t, c, rounded), recorded.BF16Error)
			rounded.Check(t)
		})
	}
}

func (r recording) checkChats(t *testing.T, c *Checkpoint) {
	for _, chat := range r.Chats {
		p, last := chatOf(t, c, "", chat.Messages...), len(chat.Messages)-1
		first, _, err := p.Span(last, 0, len(chat.Messages[last].Content))
		noError(t, err)
		wantSame(t, "text", p.Text, chat.Text)
		wantSame(t, "tokens of "+strings.ReplaceAll(chat.Text, "\n", " "), p.Tokens, chat.Tokens)
		wantSame(t, "first token of the last message", first, chat.First)
		wantSame(t, "decoded text", c.Decode(p.Tokens), chat.Decoded)
	}
}

func (r recording) checkCases(t *testing.T, e *Engine, tolerance float64) {
	var requests []Request
	for _, c := range r.Cases {
		request := Request{
			Prompt: c.Prompt, Continuation: c.Continuation, Watch: slices.Collect(slices.Chunk(c.Top, 1)),
			Capture: Capture{Layers: e.everyLayer()}, Summarise: true,
		}
		for _, p := range c.Pushes {
			request.Injections = append(request.Injections, e.push(p.Layer, p.Start, p.Stop, p.Wave, p.Scale)...)
		}
		requests = append(requests, request)
	}
	var worst float64
	for i, result := range runAll(t, e, requests...) {
		got := asRecorded(result)
		for name, want := range r.Cases[i].Values {
			if len(got[name]) != len(want) {
				t.Fatalf("%s: got %d %s, want %d", r.Cases[i].Name, len(got[name]), name, len(want))
			}
			for k := range want {
				wantClose(t, fmt.Sprintf("%s: %s[%d]", r.Cases[i].Name, name, k), got[name][k], want[k], tolerance)
				worst = max(worst, math.Abs(got[name][k]-want[k]))
			}
		}
	}
	t.Logf("%s: largest error %.2g, allowed %.2g", e.backend.Info().Name, worst, tolerance)
}

func asRecorded(result Result) map[string][]float64 {
	const components = 4
	values := map[string][]float64{}
	add := func(name string, value float64) { values[name] = append(values[name], value) }
	for _, logprob := range result.Watched {
		add("logits", logprob+float64(result.LogNormaliser))
	}
	add("logits", float64(result.LogNormaliser))
	for i, logprob := range result.Logprobs {
		add("logprobs", float64(logprob))
		add("entropies", float64(result.Entropies[i]))
	}
	for layer, residual := range result.Captured {
		add("log_norms", math.Log(float64(result.AtPrompt.Norms[layer])))
		for _, component := range residual[:components] {
			add("components", float64(component)/Norm(residual)*math.Sqrt(float64(len(residual))))
		}
	}
	return values
}
