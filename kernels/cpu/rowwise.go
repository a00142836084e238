package cpu

// #include "kernels.h"
import "C"

import "beastdb/kernels"

func (b *backend) Residual(op kernels.Residual) {
	var vectors, readings int32 // how many rows of each are used
	for i, push := range op.Pushes {
		require(push.Vector >= 0 && int(push.Row) < op.Rows && (i == 0 || op.Pushes[i-1].Row <= push.Row), "pushes are out of order or range")
		vectors = max(vectors, push.Vector+1)
	}
	for i, gauge := range op.Gauges {
		require(gauge.Reading >= 0 && int(gauge.Row) < op.Rows && (i == 0 || op.Gauges[i-1].Row < gauge.Row), "gauges are out of order or range")
		vectors, readings = max(vectors, gauge.Direction+1), max(readings, gauge.Reading+1)
	}
	width := op.Stream.Width()
	run(b, b.table.residual, &C.residual_op{
		stream:     b.shaped(op.Stream, op.Rows, width, kernels.Float32),
		delta:      b.shaped(op.Delta, op.DeltaRows, width, kernels.Float32),
		vectors:    b.shaped(op.Vectors, int(vectors), width, kernels.Float32),
		readings:   b.shaped(op.Readings, int(readings), kernels.GaugeWidth, kernels.Float32),
		normed:     b.shaped(op.Normed, op.Rows, width, kernels.Operand),
		delta_rows: C.int(op.DeltaRows), delta_norm: b.weightsOf(op.DeltaNorm, width),
		pushes: lend[C.push](b, op.Pushes), push_count: C.int(len(op.Pushes)),
		gauges: lend[C.gauge](b, op.Gauges), gauge_count: C.int(len(op.Gauges)),
		norm: b.weightsOf(op.Norm, width), epsilon: C.float(op.Epsilon),
	}, op.Rows, width)
}

func (b *backend) Normalise(op kernels.Normalise) {
	width := op.Weights.Width()
	require(op.First >= 0 && op.First+width <= op.Values.Width(), "a stretch is outside its rows")
	run(b, b.table.normalise, &C.normalise_op{
		values: b.shaped(op.Values, op.Rows, op.Values.Width(), kernels.Float32), weights: b.weightsOf(op.Weights, width),
		first: C.int(op.First), width: C.int(width), epsilon: C.float(op.Epsilon),
	}, op.Rows, width)
}

func (b *backend) Gate(op kernels.Gate) {
	width := op.Out.Width()
	gate := C.gate_op{out: b.shaped(op.Out, op.Rows, width, kernels.Operand), gate_up: b.shaped(op.GateUp, op.Rows, 2*width, kernels.Float32)}
	if op.Activation == kernels.GELU {
		gate.gelu = 1
	}
	run(b, b.table.gate, &gate, op.Rows, 2*width)
}
