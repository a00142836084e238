package study

import (
	"fmt"
	"slices"
)

// checkLayers checks a section's depths and layers, of which it has one list.
func checkLayers(depths []float64, layers []int) error {
	if len(depths)+len(layers) == 0 {
		return fmt.Errorf("depths: the list is empty; give depths or layers")
	}
	for _, depth := range depths {
		if !(depth >= 0 && depth <= 1) {
			return fmt.Errorf("depths: %v is outside 0 to 1; whole numbers of blocks go under layers", depth)
		}
	}
	return firstError(distinct("depths", depths), distinct("layers", layers))
}

// LayerAt is the layer nearest to a depth, halves rounding up.
func LayerAt(depth float64, blocks int) int {
	// The margin keeps a half such as 0.35 × 30 from falling just short in binary.
	return min(int(depth*float64(blocks)+0.5+1e-9), blocks-1)
}

// layers gives the model's layers for a section's depths or layers, each once.
func (p *planning) layers(depths []float64, layers []int) ([]int, error) {
	for _, layer := range layers {
		if layer < 0 || layer >= p.blocks {
			return nil, fmt.Errorf("layers: %d is outside this model's 0 to %d", layer, p.blocks-1)
		}
	}
	layers = slices.Clone(layers)
	for _, depth := range depths {
		layer := LayerAt(depth, p.blocks)
		if slices.Contains(layers, layer) {
			p.warnings = append(p.warnings, fmt.Sprintf("depth %v is layer %d, like an earlier depth, so it adds no trials", depth, layer))
		} else {
			layers = append(layers, layer)
		}
	}
	return layers, nil
}
