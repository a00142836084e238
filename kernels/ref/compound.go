package ref

import "beastdb/kernels"

// alone is one row as a buffer of its own.
func alone(values []float32) *array { return &array{1, len(values), values} }

func (b *backend) product(input *array, weights kernels.Matrix) *array {
	output := alone(make([]float32, weights.Outputs()))
	b.MatMul(output, input, weights, 1)
	return output
}

func (b *backend) Adapt(op kernels.Adapt) {
	for i := range op.Rows {
		addScaled(row(op.Dst, i), b.product(b.product(alone(row(op.Src, i)), op.Narrow), op.Widen).values, 1)
	}
}

func (b *backend) Mix(op kernels.Mix) {
	for i := range op.Rows {
		clear(row(op.Out, i))
		perRow := len(op.Picks) / op.Rows
		for _, pick := range op.Picks[i*perRow:][:perRow] {
			expert := op.Experts[pick.Expert]
			gated := alone(make([]float32, expert.Down.Inputs()))
			b.Gate(kernels.Gate{Rows: 1, Out: gated, GateUp: b.product(alone(row(op.In, i)), expert.GateUp), Activation: op.Activation})
			addScaled(row(op.Out, i), b.product(gated, expert.Down).values, pick.Weight)
		}
	}
}
