package runner

import (
	"context"
	"fmt"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
)

// extract computes the vectors that the missing trials inject. One pass gives every layer.
func (r *run) extract(ctx context.Context, b *bank, slots map[slot]bool) error {
	concepts := conceptsOf(slots)
	words := slices.Compact(slices.Sorted(slices.Values(append(b.baseline(), concepts...))))
	residuals, err := r.residuals(ctx, b.source, words)
	if err != nil {
		return err
	}

	means := make([][]float64, r.Checkpoint.Layers)
	for layer := range means {
		means[layer] = make([]float64, r.Checkpoint.Width)
		for _, word := range b.baseline() {
			for i, value := range residuals[word][layer] {
				means[layer][i] += float64(value)
			}
		}
		for i := range means[layer] {
			means[layer][i] /= float64(len(b.source.Baseline))
		}
	}
	for _, concept := range concepts {
		for layer, residual := range residuals[concept] {
			for i := range residual {
				residual[i] = float32(float64(residual[i]) - means[layer][i])
			}
		}
		b.directions[concept] = residuals[concept]
	}

	recipe := asJSON(map[string]any{"prompt": b.source.Prompt, "baseline_words": len(b.source.Baseline), "baseline_hash": study.Hash(b.baseline())})
	for at := range slots {
		id, err := b.conceptID(at)
		if err != nil {
			return err
		}
		// Another backend's bits would differ a little, and the file must hold exactly what was injected.
		if stored := r.held.vectors[id]; stored != nil {
			b.directions[at.concept][at.layer] = stored
		}
		components := b.directions[at.concept][at.layer]
		b.vectors[at] = &schema.Vector{
			ID: id, ModelID: r.ModelID, Kind: study.Concept, Concept: at.concept, Layer: at.layer,
			Recipe: recipe, Norm: engine.Norm(components), Components: components,
		}
		if b.vectors[at].Norm == 0 {
			return fmt.Errorf("the vector of %q is zero, so nothing would be injected; the baseline needs other words", at.concept)
		}
	}
	return nil
}

// residuals gives, for each word and layer, the residual at the end of the word's prompt.
func (r *run) residuals(ctx context.Context, source *study.Vectors, words []string) (map[string][][]float32, error) {
	requests := make([]engine.Request, len(words))
	for i, word := range words {
		read, _, err := r.prompts.read(source.Conversation(word))
		if err != nil {
			return nil, err
		}
		requests[i] = engine.Request{Prompt: read.Tokens, Capture: engine.Capture{Layers: r.everyLayer}}
	}
	residuals := map[string][][]float32{}
	r.meter.begin("vectors", len(words))
	return residuals, r.compute(ctx, requests, len(words), func(i int, result engine.Result) error {
		if result.Finish == engine.Failed {
			return fmt.Errorf("a value overflowed in %s while the model read %q, with nothing injected", r.info.Precision, words[i])
		}
		residuals[words[i]] = result.Captured
		return nil
	})
}
