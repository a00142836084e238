package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
)

// makeCourse computes the vectors of a direction that the missing trials need.
func (r *run) makeCourse(ctx context.Context, c *course) error {
	layers := slices.Sorted(maps.Keys(c.wanted))
	rows, err := r.ingredients(ctx, c, layers)
	if err != nil {
		return err
	}
	recipe := map[string]any{"kind": c.Kind, "positive": c.Positive, "negative": c.Negative}
	if c.Kind != study.LensDirection {
		recipe = map[string]any{"kind": c.Kind, "positive": len(c.Positive), "negative": len(c.Negative), "tokens_hash": c.identity,
			"first_prompt": c.Prompts[0].Messages, "first_prefill": c.Prompts[0].Prefill}
	}
	for i, layer := range layers {
		// Another backend's bits would differ a little, and the file must hold exactly what was used.
		components := r.held.vectors[c.id(layer)]
		if components == nil {
			if components, err = combine(c.Kind, rows[i], max(1, len(c.Positive))); err != nil {
				return err
			}
		}
		if engine.Norm(components) == 0 {
			return fmt.Errorf("it is zero at layer %d, so it has no direction; its two sides must differ", layer)
		}
		c.vectors[layer] = c.row(c.id(layer), r.ModelID, layer, asJSON(recipe), components)
	}
	return nil
}

// ingredients gives, for each layer, a row for each of the direction's prompts or words.
func (r *run) ingredients(ctx context.Context, c *course, layers []int) ([][][]float32, error) {
	tokens, err := r.prompts.tokensOf(c.Direction)
	if err != nil {
		return nil, err
	}
	rows := make([][][]float32, len(layers))
	if c.Kind == study.LensDirection {
		rows[0], err = r.engine.TokenDirections(slices.Concat(tokens...))
		return rows, err
	}
	requests := make([]engine.Request, len(tokens))
	for i, prompt := range tokens {
		requests[i] = engine.Request{Prompt: prompt, Capture: engine.Capture{Layers: layers}}
	}
	for i := range rows {
		rows[i] = make([][]float32, len(requests))
	}
	r.meter.begin("vectors", len(requests))
	return rows, r.compute(ctx, requests, len(requests), func(i int, result engine.Result) error {
		if result.Finish == engine.Failed {
			return fmt.Errorf("a value overflowed in %s while the model read one of its prompts", r.info.Precision)
		}
		for layer, residual := range result.Captured {
			rows[layer][i] = residual
		}
		return nil
	})
}

// combine makes one vector of the rows, of which so many are positive.
func combine(kind string, rows [][]float32, positives int) ([]float32, error) {
	positive, negative := rows[:positives], rows[positives:]
	if kind == study.FirstComponent {
		return firstComponent(positive, negative)
	}
	difference := mean(positive)
	if len(negative) > 0 {
		floats.Sub(difference, mean(negative))
	}
	return narrowed(difference), nil
}

// firstComponent is the first principal component of pairs that are each centred on their midpoint. Centring their
// differences instead would take out the very thing that they share. It has length 1, and points to the positive side.
func firstComponent(positive, negative [][]float32) ([]float32, error) {
	differences := mat.NewDense(len(positive), len(positive[0]), nil)
	for pair := range positive {
		for i := range positive[pair] {
			differences.Set(pair, i, float64(positive[pair][i])-float64(negative[pair][i]))
		}
	}
	var gram mat.SymDense
	var eigen mat.EigenSym
	var weights mat.Dense
	var component mat.VecDense
	gram.SymOuterK(1, differences)
	if !eigen.Factorize(&gram, true) {
		return nil, errors.New("its first component did not converge")
	}
	eigen.VectorsTo(&weights)
	largest := weights.ColView(len(positive) - 1) // each pair's projection is in proportion to its weight
	component.MulVec(differences.T(), largest)
	if length := component.Norm(2); length > 0 {
		component.ScaleVec(math.Copysign(1/length, mat.Sum(largest)), &component)
	}
	return narrowed(component.RawVector().Data), nil
}

func mean(rows [][]float32) []float64 {
	sums := make([]float64, len(rows[0]))
	for _, row := range rows {
		for i, value := range row {
			sums[i] += float64(value)
		}
	}
	for i := range sums {
		sums[i] /= float64(len(rows))
	}
	return sums
}

func narrowed(values []float64) []float32 {
	narrow := make([]float32, len(values))
	for i, value := range values {
		narrow[i] = float32(value)
	}
	return narrow
}
