// Package model is the one decoder that every family runs on.
package model

import (
	"context"
	"fmt"
	"math"

	"beastdb/engine/internal/checkpoint"
	"beastdb/kernels"
)

// Capacity is how much a Model can hold at once.
type Capacity struct {
	Rows      int // in one step
	Pages     int // in the cache
	Positions int // in one sequence
}

// Model is a checkpoint on a device, with its cache and working buffers.
type Model struct {
	backend kernels.Backend
	config  checkpoint.Config
	owned   []interface{ Free() }

	embedding, head kernels.Matrix
	blocks          []block
	finalNorm       kernels.Buffer
	angles          []kernels.Buffer // a table for each of the config's Rotaries

	cache                      kernels.Cache
	stream, delta, qkv, gateUp kernels.Buffer
	normed, attended, gated    kernels.Buffer
	readings, captures         outbox
	routing                    outbox
	picks                      []kernels.Pick
}

type block struct {
	qkv, out, gateUp, down, router       linear
	experts                              []kernels.Expert // nil in a dense block
	attentionNorm, feedForwardNorm       kernels.Buffer
	attentionOutNorm, feedForwardOutNorm kernels.Buffer
	qkvBias, queryNorm, keyNorm          kernels.Buffer
}

// linear is a weight matrix, and an adapter's update to it or nil.
type linear struct{ weights, narrow, widen kernels.Matrix }

// Load puts the weights on the backend.
func Load(ctx context.Context, backend kernels.Backend, config checkpoint.Config, weights *checkpoint.Weights, capacity Capacity) (*Model, error) {
	m := &Model{
		backend: backend, config: config,
		readings: outbox{width: kernels.GaugeWidth}, captures: outbox{width: config.Width},
		routing: outbox{width: config.Mixture.Experts},
	}
	l := &loader{ctx: ctx, model: m}

	m.embedding = l.matrix(weights.Embedding)
	m.head = m.embedding
	if !config.Tied {
		m.head = l.matrix(weights.Head)
	}
	for _, w := range weights.Blocks {
		m.blocks = append(m.blocks, block{
			qkv: l.linear(w.QKV), out: l.linear(w.Out), gateUp: l.linear(w.GateUp), down: l.linear(w.Down),
			router: l.linear(w.Router), experts: l.experts(w.Experts),
			attentionNorm: l.vector(w.AttentionNorm), feedForwardNorm: l.vector(w.FeedForwardNorm),
			attentionOutNorm: l.vector(w.AttentionOutNorm), feedForwardOutNorm: l.vector(w.FeedForwardOutNorm),
			qkvBias: l.vector(w.QKVBias), queryNorm: l.vector(w.QueryNorm), keyNorm: l.vector(w.KeyNorm),
		})
	}
	m.finalNorm = l.vector(weights.FinalNorm)
	for _, rotary := range config.Rotaries {
		m.angles = append(m.angles, l.table(angles(rotary, config.HeadSize, capacity.Positions), config.HeadSize))
	}

	rows := capacity.Rows
	m.stream = l.buffer(rows, config.Width, kernels.Float32)
	m.delta = l.buffer(rows, config.Width, kernels.Float32)
	m.qkv = l.buffer(rows, qkvWidth(config), kernels.Float32)
	m.gateUp = l.buffer(rows, 2*config.FeedForward, kernels.Float32)
	m.normed = l.buffer(rows, config.Width, kernels.Operand)
	m.attended = l.buffer(rows, config.Heads*config.HeadSize, kernels.Operand)
	m.gated = l.buffer(rows, config.FeedForward, kernels.Operand)
	m.cache = own(l, func() (kernels.Cache, error) {
		return backend.NewCache(kernels.CacheShape{
			Layers: config.Layers, Pages: capacity.Pages, KVHeads: config.KVHeads, HeadSize: config.HeadSize,
		})
	})

	if l.err == nil && config.Mixture.Layers != nil {
		l.err = m.routing.reserve(backend, rows)
	}
	if l.err != nil {
		m.Free()
		return nil, fmt.Errorf("load the model: %w", l.err)
	}
	return m, nil
}

// Free releases all that the model holds on the device.
func (m *Model) Free() {
	for _, resource := range m.owned {
		resource.Free()
	}
	m.owned = nil
	m.readings.free()
	m.captures.free()
	m.routing.free()
}

func angles(rotary checkpoint.Rotary, headSize, positions int) []float32 {
	table, half := make([]float32, positions*headSize), headSize/2
	for position := range positions {
		row := table[position*headSize:]
		for i, frequency := range rotary.Frequencies {
			// The product is rounded to float32, as it was when the models were trained.
			sin, cos := math.Sincos(float64(float32(position) * frequency))
			row[i], row[half+i] = float32(cos)*rotary.Scale, float32(sin)*rotary.Scale
		}
		for i := len(rotary.Frequencies); i < half; i++ {
			row[i] = 1
		}
	}
	return table
}

// A loader allocates on the device, and does nothing more after its first error.
type loader struct {
	ctx   context.Context
	model *Model
	err   error
}

func own[T interface{ Free() }](l *loader, allocate func() (T, error)) (resource T) {
	if l.err == nil {
		l.err = l.ctx.Err()
	}
	if l.err != nil {
		return resource
	}
	if resource, l.err = allocate(); l.err == nil {
		l.model.owned = append(l.model.owned, resource)
	}
	return resource
}

func (l *loader) linear(w checkpoint.Linear) linear {
	return linear{l.matrix(w.Parts), l.matrix(w.Narrow), l.matrix(w.Widen)}
}

func (l *loader) experts(weights []checkpoint.Expert) (experts []kernels.Expert) {
	for _, w := range weights {
		experts = append(experts, kernels.Expert{GateUp: l.matrix(w.GateUp), Down: l.matrix(w.Down)})
	}
	return experts
}

func (l *loader) matrix(parts []kernels.Tensor) kernels.Matrix {
	if parts == nil {
		return nil
	}
	return own(l, func() (kernels.Matrix, error) { return l.model.backend.NewMatrix(parts...) })
}

func (l *loader) buffer(rows, width int, kind kernels.Kind) kernels.Buffer {
	return own(l, func() (kernels.Buffer, error) { return l.model.backend.NewBuffer(rows, width, kind) })
}

func (l *loader) vector(values []float32) kernels.Buffer {
	if values == nil {
		return nil
	}
	return l.table(values, len(values))
}

func (l *loader) table(values []float32, width int) kernels.Buffer {
	buffer := l.buffer(len(values)/width, width, kernels.Float32)
	if l.err == nil {
		l.model.backend.Write(buffer, 0, values)
	}
	return buffer
}
