package study

import (
	"errors"
	"fmt"
	"slices"
)

// Sweep is what a section injects: each concept, at each layer and strength. Sections embed it for its keys.
type Sweep struct {
	Concepts []string `toml:"concepts"`
	Vectors
	// It has Depths or Layers, not both.
	Depths       []float64 `toml:"depths,omitempty"`
	Layers       []int     `toml:"layers,omitempty"`
	Strengths    []float64 `toml:"strengths"`
	StrengthUnit string    `toml:"strength_unit"`
}

func (w *Sweep) validate(s *Study) error {
	if len(w.Depths)+len(w.Layers) == 0 {
		return errors.New("depths: the list is empty; give depths or layers")
	}
	for _, depth := range w.Depths {
		if !(depth >= 0 && depth <= 1) {
			return fmt.Errorf("depths: %v is outside 0 to 1; whole numbers of blocks go under layers", depth)
		}
	}
	return firstError(
		checkWords("concepts", w.Concepts), distinct("concepts", w.Concepts), w.Vectors.validate(s),
		distinct("depths", w.Depths), distinct("layers", w.Layers), checkStrengths("strengths", w.Strengths, w.StrengthUnit),
	)
}

// LayerAt is the layer nearest to a depth, halves rounding up.
func LayerAt(depth float64, blocks int) int {
	// The margin keeps a half such as 0.35 × 30 from falling just short in binary.
	return min(int(depth*float64(blocks)+0.5+1e-9), blocks-1)
}

// layers gives the model's layers for a sweep, each once.
func (p *planning) layers(w *Sweep) ([]int, error) {
	for _, layer := range w.Layers {
		if layer < 0 || layer >= p.blocks {
			return nil, fmt.Errorf("layers: %d is outside this model's 0 to %d", layer, p.blocks-1)
		}
	}
	layers := slices.Clone(w.Layers)
	for _, depth := range w.Depths {
		layer := LayerAt(depth, p.blocks)
		if slices.Contains(layers, layer) {
			p.warnings = append(p.warnings, fmt.Sprintf("depth %v is layer %d, like an earlier depth, so it adds no trials", depth, layer))
		} else {
			layers = append(layers, layer)
		}
	}
	return layers, nil
}

// Cells counts the sweep's layers times its strengths, on a model of that many blocks.
func (w *Sweep) Cells(blocks int) (int, error) {
	layers, err := (&planning{blocks: blocks}).layers(w)
	return len(layers) * len(w.Strengths), err
}
