package engine

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

var testPrompt = count[int32](100, 37)

func TestInjectingTheLastPromptTokenChangesNothingEarlier(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		clean := Request{Prompt: testPrompt, TopK: 5, Capture: Capture{Layers: e.everyLayer(), Back: 1}}
		injected := clean
		injected.Injections = e.push(0, len(testPrompt)-1, len(testPrompt), 1, 2)
		results := runAll(t, e, clean, injected)
		wantSame(t, "the position before", results[1].Captured, results[0].Captured)
		if slices.Equal(results[1].TopLogits, results[0].TopLogits) {
			t.Error("the first logits did not move")
		}
	})
}

func TestInjectionMovesItsOwnLayerByItsVector(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		request := Request{Prompt: testPrompt, Capture: Capture{Layers: e.everyLayer()}, Summarise: true}
		clean := runOne(t, e, request)
		for _, layer := range e.everyLayer() {
			request.Injections = e.push(layer, 20, End, 1, -2)
			got := runOne(t, e, request)
			wantSame(t, "the layers before", got.Captured[:layer], clean.Captured[:layer])
			wantSame(t, "the norm before the push", got.NormsBefore[layer], clean.AtPrompt.Norms[layer])
			for i, component := range request.Injections[0].Vector {
				moved := got.Captured[layer][i] - clean.Captured[layer][i]
				wantClose(t, fmt.Sprintf("the move of layer %d", layer), float64(moved), float64(-2*component), 1e-5)
			}
		}
	})
}

func TestStrengthZeroIsTheControl(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		control := Request{Prompt: testPrompt, MaxTokens: 6, Temperature: 1, TopK: 20, Summarise: true}
		idle := control
		idle.Injections = e.push(1, 20, End, 1, 0)
		results := runAll(t, e, control, idle)
		wantSame(t, "strength 0", results[1], results[0])
	})
}

func TestSharingIsKeyedOnAVectorsContent(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		control := Request{Prompt: testPrompt, MaxTokens: 4, Temperature: 1, TopK: 20}
		a, b := control, control
		a.Injections, b.Injections = e.push(1, 20, End, 1, 2), e.push(1, 20, End, 2, 2)
		cold := []Result{runOne(t, e, control), runOne(t, e, a), runOne(t, e, b)}
		if slices.Equal(cold[1].TopLogits, cold[0].TopLogits) || slices.Equal(cold[1].TopLogits, cold[2].TopLogits) {
			t.Fatal("the vectors make no difference")
		}
		wantSame(t, "control, A, B, control", runAll(t, e, control, a, b, control), append(cold, cold[0]))

		copy(a.Injections[0].Vector, b.Injections[0].Vector)
		wantSame(t, "B in the memory that held A", runOne(t, e, a), cold[2])
	})
}

func TestSummariesAgreeWithTheResiduals(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		reply := count[int32](300, 4)
		request := Request{Prompt: testPrompt, Continuation: reply, Injections: e.push(1, 20, End, 2, 1), Summarise: true}
		for _, layer := range e.everyLayer() {
			request.Directions = append(request.Directions, wave(layer+1, e.config.Width))
		}
		got := runOne(t, e, request)

		fed := float64(len(reply) - 1)
		for layer, direction := range request.Directions {
			var norms, cosines []float64
			for n := range reply {
				residual := runOne(t, e, Request{
					Prompt: slices.Concat(testPrompt, reply[:n]), Injections: request.Injections, Capture: Capture{Layers: []int{layer}},
				}).Captured[0]
				var dot float64
				for i := range residual {
					dot += float64(residual[i]) * float64(direction[i])
				}
				norms, cosines = append(norms, Norm(residual)), append(cosines, dot/Norm(residual)/Norm(direction))
			}
			wantClose(t, "the norm at the prompt", float64(got.AtPrompt.Norms[layer]), norms[0], 1e-4)
			wantClose(t, "the cosine at the prompt", float64(got.AtPrompt.Cosines[layer]), cosines[0], 1e-5)
			wantClose(t, "the norm over the reply", float64(got.OverReply.Norms[layer]), (norms[1]+norms[2]+norms[3])/fed, 1e-4)
			wantClose(t, "the cosine over the reply", float64(got.OverReply.Cosines[layer]), (cosines[1]+cosines[2]+cosines[3])/fed, 1e-5)
		}
	})
}

func TestHugeInjectionsAreRightOrFailed(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		at := func(scale float32) Request {
			return Request{Prompt: testPrompt, MaxTokens: 3, TopK: 5, Summarise: scale != 1e25, Injections: e.push(1, 20, End, 1, scale)}
		}
		control := Request{Prompt: testPrompt, MaxTokens: 3, TopK: 5}
		// From the second on these pass float16's range, and then the square and the value pass float32's.
		scales := []float32{1e4, 1e6, 1e25, math.MaxFloat32, float32(math.Inf(1))}
		requests := []Request{control}
		for _, scale := range scales {
			requests = append(requests, at(scale))
		}
		results := runAll(t, e, requests...)
		wantSame(t, "a neighbour", results[0], runOne(t, e, control))

		// The vector drowns all else, so every sound result has the same logits.
		for i, result := range results[1:] {
			if result.Finish == Failed && scales[i] > 1e6 {
				wantSame(t, "a failed result", result, Result{Finish: Failed})
				continue
			}
			if len(result.TopLogits) == 0 {
				t.Fatalf("strength %g: %s", scales[i], result.Finish)
			}
			wantClose(t, fmt.Sprintf("the top logit at strength %g", scales[i]), float64(result.TopLogits[0]), float64(results[1].TopLogits[0]), 0.02)
		}
		wantSame(t, "an infinite strength", results[len(scales)].Finish, Failed)
		wantSame(t, "a request in the pages that those left", runOne(t, e, control), results[0])
	})
}

func TestBadRequestsAreRefusedBeforeAnyWork(t *testing.T) {
	e := narrowDraft(t, "tiny-qwen3").load(newCPU(t, 1))
	good, length := Request{Prompt: testPrompt, MaxTokens: 2}, len(testPrompt)
	for _, c := range []struct {
		cause  string
		damage func(*Request)
	}{
		{"covers no token", func(r *Request) { r.Injections = e.push(0, 5, 5, 1, 1) }},
		{"covers no token", func(r *Request) { r.Injections = e.push(0, -1, End, 1, 1) }},
		{"covers no token", func(r *Request) { r.Injections = e.push(0, length+1, End, 1, 1) }},
		{"layer 3 is outside 0 to 2", func(r *Request) { r.Injections = e.push(3, 0, End, 1, 1) }},
		{"layer -1", func(r *Request) { r.Capture.Layers = []int{-1} }},
		{"a vector is 3 wide", func(r *Request) { r.Injections = []Injection{{To: End, Vector: wave(1, 3)}} }},
		{"zero vector", func(r *Request) { r.Injections = []Injection{{To: End, Vector: wave(0, 64), Op: ProjectOut}} }},
		{"zero vector", func(r *Request) { r.Reads = []Read{{To: End, Along: wave(0, 64)}} }},
		{"no operation", func(r *Request) { r.Injections = []Injection{{To: End, Vector: wave(1, 64), Op: Replace + 1}} }},
		{"covers no token", func(r *Request) { r.Reads = []Read{{From: length + 1, To: End}} }},
		{"layer 3", func(r *Request) { r.Lens.Layers = []int{3} }},
		{"prompt is empty", func(r *Request) { r.Prompt = nil }},
		{"outside the vocabulary", func(r *Request) { r.Prompt = []int32{int32(e.config.Vocabulary)} }},
		{"outside the vocabulary", func(r *Request) { r.Watch = [][]int32{{-1}} }},
		{"positions", func(r *Request) { r.MaxTokens = testPositions - length + 1 }},
		{"positions", func(r *Request) { r.MaxTokens = math.MaxInt }},
		{"beside a continuation", func(r *Request) { r.Continuation = []int32{1} }},
		{"temperature", func(r *Request) { r.Temperature = -1 }},
		{"temperature", func(r *Request) { r.Temperature = math.NaN() }},
		{"top-k", func(r *Request) { r.TopK = MaxTopK + 1 }},
		{"captured position", func(r *Request) { r.Capture.Back = length }},
		{"directions", func(r *Request) { r.Summarise, r.Directions = true, [][]float32{wave(1, 64)} }},
		{"asks for nothing", func(r *Request) { r.MaxTokens = 0 }},
	} {
		bad := good
		c.damage(&bad)
		wantRefusal(t, e.Run(t.Context(), []Request{good, bad}, func(int, Result) error {
			t.Errorf("a request ran beside one where %s", c.cause)
			return nil
		}), c.cause)
	}
}
