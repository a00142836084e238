//go:build cuda

package cuda

import (
	"errors"
	"slices"

	"beastdb/kernels"
	"beastdb/kernels/cuda/internal/driver"
)

// gateSpan is GateSpan in device/gate.cuh.
const gateSpan = 1024

// treatment is Treatment in device/residual.cuh.
type treatment struct{ firstPush, pushes, direction, reading int32 }

func (b *backend) Residual(op kernels.Residual) {
	width := op.Stream.Width()
	var treatments, pushes, vectors, readings driver.Address
	if len(op.Pushes)+len(op.Gauges) > 0 {
		treatments, pushes = send(b, &b.lists[0], b.treatments(op)), send(b, &b.lists[1], op.Pushes)
		vectors, readings = b.use(op.Vectors, 0, width, floatBytes), b.use(op.Readings, 0, kernels.GaugeWidth, floatBytes)
	}
	b.queue.Launch("residual", op.Rows, 1,
		b.use(op.Stream, op.Rows, width, floatBytes),
		b.use(op.Delta, op.DeltaRows, width, floatBytes), op.DeltaRows, b.optional(op.DeltaNorm, width),
		treatments, pushes, vectors, readings,
		b.optional(op.Norm, width), b.use(op.Normed, op.Rows, width, halfBytes), width, op.Epsilon)
}

// treatments indexes the pushes and gauges by row, so that no block has to search for its own.
func (b *backend) treatments(op kernels.Residual) []treatment {
	rows := slices.Repeat([]treatment{{direction: -1, reading: -1}}, op.Rows)
	for i, push := range op.Pushes {
		if !within(b, "row", push.Row, op.Rows) || !within(b, "vector", push.Vector, rowsOf(op.Vectors)) {
			break
		}
		row := &rows[push.Row]
		if row.pushes == 0 {
			row.firstPush = int32(i)
		} else if row.firstPush+row.pushes != int32(i) {
			b.queue.Fail(errors.New("pushes are not sorted by row"))
		}
		row.pushes++
	}
	for _, gauge := range op.Gauges {
		if gauge.Direction >= 0 {
			within(b, "vector", gauge.Direction, rowsOf(op.Vectors))
		}
		if within(b, "row", gauge.Row, op.Rows) && within(b, "reading", gauge.Reading, rowsOf(op.Readings)) {
			rows[gauge.Row].direction, rows[gauge.Row].reading = gauge.Direction, gauge.Reading
		}
	}
	return rows
}

func rowsOf(buffer kernels.Buffer) int {
	if buffer == nil {
		return 0
	}
	return buffer.Rows()
}

func (b *backend) Normalise(op kernels.Normalise) {
	stride, width := op.Values.Width(), op.Weights.Width()
	within(b, "column", op.First, stride-width+1)
	b.queue.Launch("normalise", op.Rows, 1,
		b.use(op.Values, op.Rows, stride, floatBytes), b.use(op.Weights, 1, width, floatBytes), stride, op.First, width, op.Epsilon)
}

func (b *backend) Gate(op kernels.Gate) {
	width := op.Out.Width()
	b.queue.Launch("gate", op.Rows, divideUp(width, gateSpan),
		b.use(op.Out, op.Rows, width, halfBytes), b.use(op.GateUp, op.Rows, 2*width, floatBytes), width, int(op.Activation))
}
