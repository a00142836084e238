//go:build cuda

package main

// The engine on the emulated cards. Only this package may put the two together.

import (
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"

	"beastdb/engine"
	"beastdb/kernels"
	"beastdb/kernels/device"
	"beastdb/kernels/kerneltest"
	"beastdb/kernels/ref"
)

// The stand-in's cards, unless STANDIN_CARDS says otherwise.
const (
	bf16Card = "cuda:0"
	fp16Card = "cuda:1"
	// t4Card has a T4's multiprocessors, and a little less memory than a T4 has free.
	t4Card = "cuda:2"
)

const tinyWidth = 192

func openCard(t *testing.T, card string) kernels.Backend {
	if os.Getenv("STANDIN") == "" {
		t.Skip("run by 'make test-cuda'")
	}
	backend, _, err := device.Choice{Name: card}.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// The stand-in fails here if memory was never freed.
		if err := backend.Close(); err != nil {
			t.Error(err)
		}
	})
	return backend
}

func loadRandom(t *testing.T, shape string, backend kernels.Backend, options engine.Options) *engine.Engine {
	checkpoint, err := engine.Open(t.Context(), "random:"+shape)
	if err != nil {
		t.Fatal(err)
	}
	defer checkpoint.Close()
	if _, err := checkpoint.Fetch(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	loaded, err := engine.Load(t.Context(), checkpoint, backend, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(loaded.Close)
	return loaded
}

func runTiny(t *testing.T, shape string, backend kernels.Backend, batch int, requests []engine.Request) []engine.Result {
	results := make([]engine.Result, len(requests))
	loaded := loadRandom(t, shape, backend, engine.Options{Batch: batch, Positions: 64})
	err := loaded.Run(t.Context(), requests, func(index int, result engine.Result) error {
		results[index] = result
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// tinyTrials are a control and three injections. They share a prompt that ends inside its third
// page, past tiny-gemma2's window.
func tinyTrials() []engine.Request {
	const promptLength = 37
	random := rand.New(rand.NewPCG(1, 2))
	prompt, vector := make([]int32, promptLength), make([]float32, tinyWidth)
	for i := range prompt {
		prompt[i] = random.Int32N(200)
	}
	for i := range vector {
		vector[i] = float32(random.NormFloat64())
	}
	var requests []engine.Request
	for i, layer := range []int{-1, 0, 3, 5} {
		request := engine.Request{
			Prompt: prompt, MaxTokens: 5, Temperature: 1, Seed: [32]byte{byte(i)}, TopK: 3,
			Watch: [][]int32{{3, 4}, {150}}, Capture: engine.Capture{Layers: []int{0, 5}}, Summarise: true,
		}
		if layer >= 0 {
			request.Injections = []engine.Injection{{Layer: layer, From: 30, To: engine.End, Vector: vector, Scale: 2}}
		}
		requests = append(requests, request)
	}
	requests[3].Lens = engine.Lens{Layers: []int{1, 4}, TopK: 2}
	for i, op := range []engine.Op{engine.Replace, engine.Cap, engine.ProjectOut} {
		requests[3].Injections = append(requests[3].Injections, engine.Injection{Layer: i, From: 31, To: 33, Vector: vector, Scale: 0.5, Op: op})
	}
	return requests
}

// relativeError is the length of the difference, over the length of what was wanted.
func relativeError(got, want []float32) float64 {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	var difference, length float64
	for i := range want {
		difference, length = math.Hypot(difference, float64(got[i]-want[i])), math.Hypot(length, float64(want[i]))
	}
	return difference / length
}

func TestCUDAEveryFamilyAgreesWithTheReference(t *testing.T) {
	// Eight roundings' worth: each of the six blocks rounds its operands several times.
	for card, allowed := range map[string]float64{bf16Card: 8 * 0x1p-8, fp16Card: 8 * 0x1p-11} {
		for _, shape := range []string{"tiny-qwen3", "tiny-qwen2", "tiny-phi3", "tiny-llama", "tiny-gemma2", "tiny-gemma3", "tiny-olmo3", "tiny-qwen3-moe"} {
			t.Run(card+"/"+shape, func(t *testing.T) {
				requests := tinyTrials()
				got := runTiny(t, shape, openCard(t, card), 0, requests)
				for i := range requests {
					requests[i].MaxTokens, requests[i].Continuation = 0, got[i].Tokens
				}
				exact := &kerneltest.SteadyRouting{Backend: ref.New()}
				wanted := runTiny(t, shape, exact, 0, requests)
				if len(exact.Seen) > 0 {
					steady := &kerneltest.SteadyRouting{Backend: openCard(t, card), Exact: exact.Seen}
					got = runTiny(t, shape, steady, 0, requests)
					steady.Check(t)
				}
				for i, want := range wanted {
					for what, pair := range map[string][2][]float32{
						"log-probabilities": {got[i].Logprobs, want.Logprobs},
						"entropies":         {got[i].Entropies, want.Entropies},
						"top logits":        {got[i].TopLogits, want.TopLogits},
						"residuals":         {slices.Concat(got[i].Captured...), slices.Concat(want.Captured...)},
						"lens":              {lensLogprobs(got[i]), lensLogprobs(want)},
						"norms":             {got[i].AtPrompt.Norms, want.AtPrompt.Norms},
					} {
						if off := relativeError(pair[0], pair[1]); !(off <= allowed) { // NaN fails too
							t.Errorf("trial %d's %s are off by %.2g of their size, and may be by %.2g", i, what, off, allowed)
						}
					}
				}
			})
		}
	}
}

// lensLogprobs opens with a 1, so that it has a size where no lens was read.
func lensLogprobs(result engine.Result) []float32 {
	values := []float32{1}
	for _, reading := range result.Lens {
		values = append(values, reading.TopLogprobs...)
	}
	return values
}

func TestCUDATheBatchChangesNoBit(t *testing.T) {
	backend := openCard(t, bf16Card)
	together := runTiny(t, "tiny-qwen3", backend, 0, tinyTrials())
	for i, request := range tinyTrials() {
		if alone := runTiny(t, "tiny-qwen3", backend, 1, []engine.Request{request})[0]; !reflect.DeepEqual(alone, together[i]) {
			t.Errorf("trial %d gives %v alone and %v in a batch", i, alone.Logprobs, together[i].Logprobs)
		}
	}
}

// The residual is float32 on every card, so an injection past fp16's 65,504 still has an answer.
func TestCUDAHugeInjectionsAreRightOrFailed(t *testing.T) {
	requests := tinyTrials()
	requests[1].Injections[0].Scale, requests[2].Injections[0].Scale = 1e6, 1e30
	requests[1].Temperature = 0
	backend := openCard(t, fp16Card)
	got, want := runTiny(t, "tiny-qwen3", backend, 0, requests), runTiny(t, "tiny-qwen3", ref.New(), 0, requests[1:2])[0]
	if !slices.Equal(got[1].Tokens, want.Tokens) || !(relativeError(got[1].Logprobs, want.Logprobs) <= 8*0x1p-11) {
		t.Errorf("a residual in the millions gives %v %v, want %v %v", got[1].Tokens, got[1].Logprobs, want.Tokens, want.Logprobs)
	}
	if got[2].Finish != engine.Failed {
		t.Errorf("a norm that overflows ends as %q", got[2].Finish)
	}
	if calm := runTiny(t, "tiny-qwen3", backend, 0, tinyTrials()); !reflect.DeepEqual(got[0], calm[0]) || !reflect.DeepEqual(got[3], calm[3]) {
		t.Error("an overflow changed the trials beside it")
	}
}

// loud multiplies the weights of norms, which are the only single rows that are as wide as a tiny model.
type loud struct{ kernels.Backend }

func (l loud) Write(dst kernels.Buffer, row int, values []float32) {
	if dst.Rows() == 1 && dst.Width() == tinyWidth {
		values = slices.Clone(values)
		for i := range values {
			values[i] *= 300
		}
	}
	l.Backend.Write(dst, row, values)
}

func TestCUDAActivationsPastFP16FailTheTrial(t *testing.T) {
	for card, want := range map[string]bool{bf16Card: false, fp16Card: true} {
		result := runTiny(t, "tiny-llama", loud{openCard(t, card)}, 0, tinyTrials()[:1])[0]
		if failed := result.Finish == engine.Failed; failed != want {
			t.Errorf("on %s the trial ends as %q", card, result.Finish)
		}
	}
}

// hollow takes a matrix's memory and leaves it empty: emulating the load of billions of weights takes minutes.
type hollow struct {
	kernels.Backend
	largest kernels.Matrix
}

func (h *hollow) NewMatrix(parts ...kernels.Tensor) (kernels.Matrix, error) {
	rows := 0
	for _, part := range parts {
		rows += part.Rows
	}
	buffer, err := h.NewBuffer(rows, parts[0].Cols, kernels.Operand)
	if err != nil {
		return nil, err
	}
	matrix := buffer.(kernels.Matrix)
	if h.largest == nil || rows > h.largest.Outputs() {
		h.largest = matrix
	}
	return matrix, nil
}

func TestCUDAThe4BModelsFitAT4(t *testing.T) {
	for shape, leastBatch := range map[string]int{"qwen3-4b": 128, "phi-3.5-mini": 48} {
		t.Run(shape, func(t *testing.T) {
			backend := &hollow{Backend: openCard(t, t4Card)}
			// The injection study's lengths, rounded up.
			memory := loadRandom(t, shape, backend, engine.Options{Positions: 400, Unshared: 160}).Memory()
			left, err := backend.FreeBytes()
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("a batch of %d leaves %d MiB", memory.Batch, left>>20)
			// Still to come: a tile of logits, and the code that cuBLAS loads on first use.
			const tileRows, code = 128, 512 << 20
			if needed := int64(tileRows*4*backend.largest.Outputs() + code); memory.Batch < leastBatch || left < needed {
				t.Errorf("want a batch of %d or more that leaves %d MiB", leastBatch, needed>>20)
			}
		})
	}
}
