package engine

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"beastdb/kernels"
	"beastdb/kernels/ref"
)

// drawRequests makes requests that share much, as a study's do: their prompts branch off one
// another, and their injections come from a small stock.
func drawRequests(t *rapid.T, c *Checkpoint, most int) []Request {
	token, layer := rapid.Int32Range(0, int32(c.config.Vocabulary-1)), rapid.IntRange(0, c.Layers-1)
	// rapid favours small numbers, and the faults of sharing are at the edges of later pages.
	length := rapid.SampledFrom([]int{17, 33, 1, 2, 5, 15, 16, 18, 31, 32, 40, 48, 49})
	prompts := [][]int32{count(token.Draw(t, "first")/2, length.Draw(t, "length"))}
	for range rapid.IntRange(0, 4).Draw(t, "branches") {
		parent := rapid.SampledFrom(prompts).Draw(t, "parent")
		kept := max(0, len(parent)-rapid.IntRange(0, 20).Draw(t, "dropped"))
		prompt := slices.Concat(parent[:kept], count(token.Draw(t, "first")/2, length.Draw(t, "length")))
		prompts = append(prompts, prompt[:min(len(prompt), 90)])
	}
	stock := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Injection {
		from := max(0, len(rapid.SampledFrom(prompts).Draw(t, "near"))+rapid.IntRange(-35, 3).Draw(t, "from"))
		return Injection{
			Layer: layer.Draw(t, "layer"), From: from, To: min(End, from+rapid.SampledFrom([]int{End, 1, 3, 16, 20}).Draw(t, "span")),
			Vector: wave(rapid.IntRange(1, 2).Draw(t, "vector"), c.Width), Scale: rapid.SampledFrom([]float32{1, -3, 0}).Draw(t, "scale"),
			Op: rapid.SampledFrom([]Op{Add, ProjectOut, Cap, Replace}).Draw(t, "op"),
		}
	}), 1, 4).Draw(t, "injections")

	request := rapid.Custom(func(t *rapid.T) Request {
		r := Request{Prompt: rapid.SampledFrom(prompts).Draw(t, "prompt")}
		switch rapid.SampledFrom([]string{"sample", "score", "watch", "capture"}).Draw(t, "kind") {
		case "sample":
			r.MaxTokens, r.Seed = rapid.IntRange(1, 20).Draw(t, "tokens"), seedOf(rapid.IntRange(0, 99).Draw(t, "seed"))
			r.Temperature, r.StepTopK = float64(rapid.IntRange(0, 2).Draw(t, "temperature")), rapid.IntRange(0, 2).Draw(t, "step top")
		case "score":
			r.Continuation, r.TopK = rapid.SliceOfN(token, 1, 20).Draw(t, "continuation"), 3
		case "watch":
			r.Watch = [][]int32{{7, 9}, {token.Draw(t, "watched")}}
		}
		if !r.needsLogits() || rapid.Bool().Draw(t, "captures") {
			r.Capture.Layers = rapid.SliceOfN(layer, 1, 2).Draw(t, "layers")
			r.Capture.Back = min(len(r.Prompt)-1, rapid.SampledFrom([]int{0, 0, 1, 17}).Draw(t, "back"))
		}
		if rapid.Bool().Draw(t, "lens") {
			r.Lens = Lens{Layers: rapid.SliceOfN(layer, 1, 3).Draw(t, "lens layers"), Watch: [][]int32{{7, 9}}, TopK: rapid.IntRange(0, 2).Draw(t, "lens top")}
		}
		for _, along := range rapid.SliceOfN(rapid.SampledFrom([][]float32{nil, wave(1, c.Width)}), 0, 2).Draw(t, "reads") {
			from := max(0, r.fedPositions()-rapid.IntRange(1, 30).Draw(t, "read from"))
			r.Reads = append(r.Reads, Read{Layer: layer.Draw(t, "read layer"), From: from, To: from + rapid.IntRange(1, 40).Draw(t, "read"), Along: along})
		}
		r.Summarise = rapid.Bool().Draw(t, "summarise")
		if r.Summarise && rapid.Bool().Draw(t, "directions") {
			r.Directions = slices.Repeat([][]float32{wave(2, c.Width)}, c.Layers)
		}
		for _, injection := range rapid.SliceOfN(rapid.SampledFrom(stock), 0, 3).Draw(t, "injected") {
			if injection.From < r.fedPositions() {
				r.Injections = append(r.Injections, injection)
			}
		}
		return r
	})
	return rapid.SliceOfN(request, most/2, most).Draw(t, "requests")
}

func TestBitsDependOnTheRequestAlone(t *testing.T) {
	for _, shape := range []string{"tiny-qwen3-moe", "tiny-gemma2"} {
		t.Run(shape, func(t *testing.T) {
			c, _ := openFetched(t, narrowDraft(t, shape).save())
			backends := []kernels.Backend{newCPU(t, 1), newCPU(t, 2), newCPU(t, 3)}
			alone := loadEngine(t, c, backends[0])
			checkSeeded(t, func(t *rapid.T) {
				requests, longest := drawRequests(t, c, 16), 0
				for _, r := range requests {
					longest = max(longest, r.fedPositions()+1)
				}
				together, err := Load(t.Context(), c, rapid.SampledFrom(backends).Draw(t, "threads"), Options{
					Batch: rapid.IntRange(1, 16).Draw(t, "batch"), Positions: longest,
				})
				noError(t, err)
				defer together.Close()
				if rapid.Bool().Draw(t, "cramped") {
					// In the least cache that is ever given, requests wait, and shared prompts are dropped and made again.
					together.memory.capacity.Pages = c.memoryFor(backends[0].Info(), Options{Positions: longest}, 1).capacity.Pages
				}
				for i, got := range runAll(t, together, requests...) {
					if want := runOne(t, alone, requests[i]); !reflect.DeepEqual(got, want) {
						t.Fatalf("request %d:\namong others %+v\n       alone %+v", i, got, want)
					}
				}
			})
		})
	}
}

// recompute runs a whole sequence as one span from position 0, so that nothing comes from a
// shared segment or an earlier step, and scores the token after it.
func recompute(t fatal, e *Engine, r Request, reply []int32, index int) Result {
	cold := Request{Prompt: slices.Concat(r.Prompt, reply[:index]), Continuation: reply[index : index+1]}
	cold.Capture.Back = len(cold.Prompt) - 1
	for _, injection := range r.Injections {
		if injection.From < len(cold.Prompt) {
			cold.Injections = append(cold.Injections, injection)
		}
	}
	return runOne(t, e, cold)
}

func TestCachedDecodingEqualsAFullRecompute(t *testing.T) {
	c, _ := openFetched(t, narrowDraft(t, "tiny-gemma2").save())
	e := loadEngine(t, c, newCPU(t, 1))
	checkSeeded(t, func(t *rapid.T) {
		requests := drawRequests(t, c, 8)
		for i, got := range runAll(t, e, requests...) {
			if len(got.Tokens) == 0 {
				continue
			}
			for _, index := range []int{0, len(got.Tokens) - 1} {
				if want := recompute(t, e, requests[i], got.Tokens, index); got.Logprobs[index] != want.Logprobs[0] || got.Entropies[index] != want.Entropies[0] {
					t.Fatalf("request %d, token %d: got a log-probability of %v, want %v", i, index, got.Logprobs[index], want.Logprobs[0])
				}
			}
		}
	})
}

func TestSpansKeepTheirPositionsWhileDecoding(t *testing.T) {
	e := narrowDraft(t, "tiny-llama").load(ref.New())
	length := len(testPrompt)
	var requests []Request
	for _, span := range [][2]int{{10, 20}, {10, length}, {10, End}, {length - 1, length + 2}, {length, End}, {length + 2, length + 3}} {
		requests = append(requests, Request{Prompt: testPrompt, MaxTokens: 5, Temperature: 1, Injections: e.push(1, span[0], span[1], 1, 2)})
	}
	for i, got := range runAll(t, e, requests...) {
		for index, logprob := range got.Logprobs {
			wantSame(t, "a log-probability", logprob, recompute(t, e, requests[i], got.Tokens, index).Logprobs[0])
		}
	}
}

func TestLongPromptsSpanSeveralSteps(t *testing.T) {
	c, _ := openFetched(t, narrowDraft(t, "tiny-qwen3").save())
	var results [][]Result
	for _, batch := range []int{1, 3, 700} {
		e, err := Load(t.Context(), c, newCPU(t, 2), Options{Batch: batch, Positions: 704})
		noError(t, err)
		t.Cleanup(e.Close)
		prompt := count[int32](3, 700)
		requests := []Request{{Prompt: prompt[:400], Continuation: prompt[:300], Summarise: true}, {Prompt: prompt[:2], MaxTokens: 4}}
		for layer := range 2 {
			requests = append(requests, Request{Prompt: prompt, MaxTokens: 4, Injections: e.push(layer, 100+layer, End, 1, 1)})
		}
		results = append(results, runAll(t, e, requests...))
		wantSame(t, "in steps of other sizes", results[len(results)-1], results[0])
	}
}

// countingRows is a backend that counts the rows which go through its products.
type countingRows struct {
	kernels.Backend
	rows int
}

func (c *countingRows) MatMul(dst, src kernels.Buffer, weights kernels.Matrix, rows int) {
	c.rows += rows
	c.Backend.MatMul(dst, src, weights, rows)
}

func TestAnEditOfEveryTokenIsSharedAndChangesNoBit(t *testing.T) {
	backend := &countingRows{Backend: newCPU(t, 1)}
	e := narrowDraft(t, "tiny-qwen3").load(backend)
	for _, ablated := range [][]int{{0}, {1}, {0, 1, 2}} {
		var plain, edited []Request
		for i := range 12 {
			prompt := append(slices.Clone(testPrompt), count[int32](int32(i%2), 3)...)
			request := Request{Prompt: prompt, MaxTokens: 2, TopK: 3, Injections: e.push(i%3, 34+i/6, End, i+1, 2)[:min(i, 1)]}
			plain = append(plain, request)
			for _, layer := range ablated {
				ablation := Injection{Layer: layer, To: []int{End, 36, 9}[layer], Vector: wave(20, e.config.Width), Scale: 0.9, Op: ProjectOut}
				request.Injections = append(slices.Clip(request.Injections), ablation)
			}
			edited = append(edited, request)
		}
		backend.rows = 0
		runAll(t, e, plain...)
		plainRows := backend.rows
		results := runAll(t, e, edited...)
		if editedRows := backend.rows - plainRows; editedRows > plainRows*3/2 {
			t.Errorf("ablating layers %v takes %d rows, against %d without", ablated, editedRows, plainRows)
		}
		for i, got := range results {
			wantSame(t, "a request among others", got, runOne(t, e, edited[i]))
		}
	}
}
