package engine

import (
	"slices"

	"beastdb/engine/internal/model"
)

func (r *Request) capturedPosition() int { return len(r.Prompt) - 1 - r.Capture.Back }

// firstRead is the earliest position of which the request wants anything.
func (r *Request) firstRead() int {
	first := r.capturedPosition()
	for _, read := range r.Reads {
		first = min(first, read.From)
	}
	return first
}

// readLayers lists the layers whose residuals the request wants anywhere.
func (r *Request) readLayers() []int {
	layers := slices.Concat(r.Capture.Layers, r.Lens.Layers)
	for _, read := range r.Reads {
		layers = append(layers, read.Layer)
	}
	return layers
}

func (read Read) covers(position int) bool { return read.From <= position && position < read.To }

// layersAt lists, once each, the layers whose residuals the request wants at a position.
func (r *Request) layersAt(position int) (layers []int) {
	if position == r.capturedPosition() {
		layers = append(layers, r.Capture.Layers...)
	}
	if position == len(r.Prompt)-1 {
		layers = append(layers, r.Lens.Layers...)
	}
	for _, read := range r.Reads {
		if read.covers(position) {
			layers = append(layers, read.Layer)
		}
	}
	slices.Sort(layers)
	return slices.Compact(layers)
}

// takeResiduals hands out those of one position, and reports whether they were finite.
func (j *job) takeResiduals(output *model.Output, position, width int) bool {
	r, layers := j.request, j.request.layersAt(position)
	residuals := consume(&output.Captures, len(layers)*width)
	at := func(layer int) []float32 { return residuals[slices.Index(layers, layer)*width:][:width] }
	if position == r.capturedPosition() {
		for _, layer := range r.Capture.Layers {
			j.result.Captured = append(j.result.Captured, slices.Clone(at(layer)))
		}
	}
	if position == len(r.Prompt)-1 {
		for _, layer := range r.Lens.Layers {
			j.unread = append(j.unread, at(layer)...)
		}
	}
	if position == j.from && len(r.Reads) > 0 {
		j.result.Readings = make([]Reading, len(r.Reads))
	}
	for i, read := range r.Reads {
		if read.covers(position) {
			j.result.Readings[i].add(at(read.Layer), read.Along)
		}
	}
	return finite(residuals...)
}

func (r *Reading) add(residual, along []float32) {
	if along == nil {
		r.Residuals = append(r.Residuals, slices.Clone(residual))
		return
	}
	r.Projections = append(r.Projections, float32(dot(residual, along)/Norm(along)))
	r.Norms = append(r.Norms, float32(Norm(residual)))
}
