package model

import "beastdb/kernels"

// Step is one forward pass over a flat batch of rows.
type Step struct {
	// Spans lists the rows that start from Tokens, then those that join later, in order of layer.
	Spans  []kernels.Span
	Tokens []int32
	// Joined holds the residual that each joining row starts from.
	Joined []float32
	// Copies are the cache pages to copy first.
	Copies []kernels.Move
	// Taps has an element for each block to run; blocks past it are skipped.
	Taps    []Tap
	Vectors kernels.Buffer
	// Readings and Captures count the rows that the taps write.
	Readings, Captures int
	Draws              []kernels.Draw
}

// Tap is what happens to the residual stream as a block hands it on.
type Tap struct {
	Joining  int // rows that enter the pass here, before the pushes
	Pushes   []kernels.Push
	Gauges   []kernels.Gauge
	Captures []kernels.Move
}

// Output is what a Step brings back to the host.
type Output struct {
	Outcomes           []kernels.Outcome
	Readings, Captures []float32
}

// Forward runs a step.
func (m *Model) Forward(step *Step) (output Output, err error) {
	b, config := m.backend, m.config
	if err := m.readings.reserve(b, step.Readings); err != nil {
		return output, err
	}
	if err := m.captures.reserve(b, step.Captures); err != nil {
		return output, err
	}
	if len(step.Copies) > 0 {
		b.CopyPages(m.cache, step.Copies)
	}
	b.Begin(step.Spans)

	rows := len(step.Tokens)
	if rows > 0 {
		b.Embed(m.stream, m.embedding, step.Tokens, config.EmbeddingScale)
		m.residual(kernels.Residual{Rows: rows, Norm: m.normBefore(0)})
	}
	if len(step.Joined) > 0 {
		b.Write(m.stream, rows, step.Joined)
	}
	for layer, tap := range step.Taps {
		block := &m.blocks[layer]
		if rows > 0 {
			m.attention(layer, rows)
			m.residual(kernels.Residual{Rows: rows, DeltaRows: rows, DeltaNorm: block.attentionOutNorm, Norm: block.feedForwardNorm})
			if err := m.feedForward(block, rows); err != nil {
				return output, err
			}
		}
		m.residual(kernels.Residual{
			Rows: rows + tap.Joining, DeltaRows: rows, DeltaNorm: block.feedForwardOutNorm, Norm: m.normBefore(layer + 1),
			Vectors: step.Vectors, Pushes: tap.Pushes, Readings: m.readings.buffer, Gauges: tap.Gauges,
		})
		rows += tap.Joining
		if len(tap.Captures) > 0 {
			b.CopyRows(m.captures.buffer, m.stream, tap.Captures)
		}
	}
	return m.collect(step)
}

func (m *Model) attention(layer, rows int) {
	b, config, block := m.backend, m.config, &m.blocks[layer]
	m.apply(m.qkv, m.normed, block.qkv, rows)
	rotate := kernels.Rotate{
		Rows: rows, QKV: m.qkv, Heads: config.Heads, Cache: m.cache, Layer: layer, Angles: m.angles[config.RotaryOf[layer]],
		Bias: block.qkvBias, Epsilon: config.Epsilon,
	}
	if config.NormsAcrossHeads {
		b.Normalise(kernels.Normalise{Rows: rows, Values: m.qkv, Weights: block.queryNorm, Epsilon: config.Epsilon})
		b.Normalise(kernels.Normalise{Rows: rows, Values: m.qkv, First: block.queryNorm.Width(), Weights: block.keyNorm, Epsilon: config.Epsilon})
	} else {
		rotate.QueryNorm, rotate.KeyNorm = block.queryNorm, block.keyNorm
	}
	b.Rotate(rotate)
	b.Attend(kernels.Attend{
		Rows: rows, Out: m.attended, QKV: m.qkv, Heads: config.Heads, Cache: m.cache, Layer: layer,
		Scale: config.AttentionScale, SoftCap: config.AttentionSoftCap, Window: config.Windows[layer],
	})
	m.apply(m.delta, m.attended, block.out, rows)
}

func (m *Model) feedForward(block *block, rows int) error {
	if block.experts != nil {
		return m.mix(block, rows)
	}
	m.apply(m.gateUp, m.normed, block.gateUp, rows)
	m.backend.Gate(kernels.Gate{Rows: rows, Out: m.gated, GateUp: m.gateUp, Activation: m.config.Activation})
	m.apply(m.delta, m.gated, block.down, rows)
	return nil
}

func (m *Model) apply(dst, src kernels.Buffer, l linear, rows int) {
	m.backend.MatMul(dst, src, l.weights, rows)
	if l.narrow != nil {
		m.backend.Adapt(kernels.Adapt{Rows: rows, Dst: dst, Src: src, Narrow: l.narrow, Widen: l.widen})
	}
}

// residual adds the last product to the stream, and norms the stream for the next.
func (m *Model) residual(op kernels.Residual) {
	op.Stream, op.Delta, op.Normed, op.Epsilon = m.stream, m.delta, m.normed, m.config.Epsilon
	if op.Rows > 0 {
		m.backend.Residual(op)
	}
}

func (m *Model) normBefore(layer int) kernels.Buffer {
	if layer == len(m.blocks) {
		return m.finalNorm
	}
	return m.blocks[layer].attentionNorm
}

func (m *Model) sample(draws []kernels.Draw) ([]kernels.Outcome, error) {
	return m.backend.Sample(kernels.Sample{Hidden: m.normed, Head: m.head, SoftCap: m.config.LogitSoftCap, Draws: draws})
}

func (m *Model) collect(step *Step) (output Output, err error) {
	if len(step.Draws) > 0 {
		output.Outcomes, err = m.sample(step.Draws)
		if err != nil {
			return output, err
		}
	}
	if output.Readings, err = m.readings.fetch(m.backend, step.Readings); err != nil {
		return output, err
	}
	output.Captures, err = m.captures.fetch(m.backend, step.Captures)
	return output, err
}
