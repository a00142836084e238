package engine

import (
	"fmt"
	"slices"
	"testing"
)

func TestEachOperationIsItsFormula(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		const layer, from, to = 1, 20, 23
		v := wave(1, e.config.Width)
		request := Request{Prompt: testPrompt, Reads: []Read{{Layer: layer, From: from - 1, To: to + 1}}}
		clean := runOne(t, e, request).Readings[0].Residuals
		along := func(h []float32) float64 { return dot(h, v) / Norm(v) }
		// This cap binds on one of the first two tokens, and not on the other.
		between := (along(clean[1]) + along(clean[2])) / 2
		for op, c := range map[Op]struct {
			scale float64
			want  func(h []float32, i int) float64
		}{
			ProjectOut: {0.5, func(h []float32, i int) float64 { return float64(h[i]) - 0.5*along(h)*float64(v[i])/Norm(v) }},
			Cap: {between, func(h []float32, i int) float64 {
				return float64(h[i]) - max(0, along(h)-between)*float64(v[i])/Norm(v)
			}},
			Replace: {-2, func(_ []float32, i int) float64 { return -2 * float64(v[i]) }},
		} {
			request.Injections = []Injection{{Layer: layer, From: from, To: to, Vector: v, Scale: float32(c.scale), Op: op}}
			got := runOne(t, e, request).Readings[0].Residuals
			wantSame(t, "the tokens around the span", [][]float32{got[0], got[4]}, [][]float32{clean[0], clean[4]})
			for token := 1; token <= to-from; token++ {
				for i, component := range got[token] {
					wantClose(t, fmt.Sprintf("operation %d on token %d", op, token), float64(component), c.want(clean[token], i), 1e-5)
				}
			}
		}
	})
}

func TestProjectionsFollowTheReply(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		v, from := wave(2, e.config.Width), len(testPrompt)-2
		got := runOne(t, e, Request{Prompt: testPrompt, MaxTokens: 4, Reads: []Read{{Layer: 1, From: from, To: End, Along: v}}})
		sequence := slices.Concat(testPrompt, got.Tokens)
		wantSame(t, "the tokens read", len(got.Readings[0].Projections), len(sequence)-1-from)
		for i, projection := range got.Readings[0].Projections {
			residual := runOne(t, e, Request{Prompt: sequence[:from+i+1], Capture: Capture{Layers: []int{1}}}).Captured[0]
			wantClose(t, "a projection", float64(projection), dot(residual, v)/Norm(v), 1e-5)
			wantClose(t, "a norm", float64(got.Readings[0].Norms[i]), Norm(residual), 1e-5)
		}
	})
}

// Patching a layer's residual in after the last block gives what the lens must show of that layer.
func TestTheLensIsWhatTheModelWouldSayOfThatResidual(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		watch := [][]int32{{7, 9}, {11}}
		got := runOne(t, e, Request{
			Prompt: testPrompt, MaxTokens: 3, Injections: e.push(1, 20, End, 1, 2),
			Capture: Capture{Layers: e.everyLayer()}, Lens: Lens{Layers: e.everyLayer(), Watch: watch, TopK: 3},
		})
		for layer, residual := range got.Captured {
			patch := Injection{Layer: e.config.Layers - 1, From: len(testPrompt) - 1, To: End, Vector: residual, Scale: 1, Op: Replace}
			want := runOne(t, e, Request{Prompt: testPrompt, MaxTokens: 1, Injections: []Injection{patch}, Watch: watch, StepTopK: 3})
			wantSame(t, fmt.Sprint("the lens at layer ", layer), got.Lens[layer], LensReading{want.Watched, want.StepTopTokens[0], want.StepTopLogprobs[0]})
		}
	})
}

func TestTokenDirectionsGiveTheLogits(t *testing.T) {
	forEachEngine(t, func(t *testing.T, e *Engine) {
		got := runOne(t, e, Request{Prompt: testPrompt, TopK: 4, Capture: Capture{Layers: []int{e.config.Layers - 1}}})
		directions, err := e.TokenDirections(got.TopTokens)
		noError(t, err)
		for i, direction := range directions {
			ratio := dot(got.Captured[0], direction) / dot(got.Captured[0], directions[0])
			wantClose(t, "a logit over the largest", ratio, float64(got.TopLogits[i]/got.TopLogits[0]), 0.02)
		}
	})
}
