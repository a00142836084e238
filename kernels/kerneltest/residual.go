package kerneltest

import (
	"fmt"
	"math"
	"slices"

	"beastdb/kernels"
)

// residualCase is the inputs of a Residual, on the host.
type residualCase struct {
	stream, delta, deltaNorm, vectors, norm table
	pushes                                  []kernels.Push
	gauges                                  []kernels.Gauge
}

const (
	epsilon      = 1e-2 // large enough to be missed
	readingCount = 6
)

func (r *rig) residual(c residualCase) (stream, normed, readings table) {
	rows, width := len(c.stream), len(c.stream[0])
	spare := filled(1, width, 7)
	op := kernels.Residual{
		Rows: rows, Stream: r.floats(slices.Concat(c.stream, spare)), DeltaRows: len(c.delta), DeltaNorm: r.floats(c.deltaNorm),
		Vectors: r.floats(c.vectors), Pushes: c.pushes, Gauges: c.gauges,
		Norm: r.floats(c.norm), Normed: r.output(kernels.Operand, rows+1, width), Epsilon: epsilon,
	}
	if c.delta != nil {
		op.Delta = r.floats(slices.Concat(c.delta, filled(1, width, nan)))
	}
	if c.gauges != nil {
		op.Readings = r.floats(filled(readingCount, kernels.GaugeWidth, 7))
	}
	r.Residual(op)
	r.same("the stream past the batch", r.read(op.Stream, rows, 1), spare)
	if c.gauges != nil {
		readings = r.read(op.Readings, 0, readingCount)
	}
	return r.read(op.Stream, 0, rows), r.read(op.Normed, 0, rows), readings
}

func residualChecks() []check {
	all := []check{
		{"Residual/Rows", false, checkResidualRows},
		{"Residual/Squares", true, checkHugeRow},
	}
	for _, width := range []int{3, 64, 203, 2310} {
		all = append(all, check{fmt.Sprint("Residual/", width), width == 203, func(r *rig) { checkResidual(r, width) }})
	}
	return all
}

func checkResidual(r *rig, width int) {
	bare := residualCase{stream: r.precise(9, width, 0, 1), norm: r.precise(1, width, 1, 0.3)}
	steered := bare
	steered.delta, steered.vectors = r.precise(7, width, 0, 2), r.precise(3, width, 0, 1)
	steered.pushes = []kernels.Push{{Row: 0, Vector: 2, Scale: 4}, {Row: 3, Vector: 0, Scale: -1}, {Row: 3, Vector: 1, Scale: 0.3}, {Row: 8, Vector: 1, Scale: 1e5}}
	steered.gauges = []kernels.Gauge{{Row: 1, Direction: 0, Reading: 5}, {Row: 3, Direction: 1, Reading: 0}, {Row: 4, Direction: -1, Reading: 2}, {Row: 8, Direction: 1, Reading: 3}}
	sandwiched := steered
	sandwiched.deltaNorm = r.precise(1, width, 1, 0.3)

	edited := steered
	edited.vectors = r.precise(3, width, 0, 1/math.Sqrt(float64(width)))
	edited.pushes = []kernels.Push{
		{Row: 0, Vector: 2, Scale: 1, Op: kernels.ProjectOut},
		{Row: 1, Vector: 0, Scale: -20, Op: kernels.Cap},
		{Row: 2, Vector: 0, Scale: 20, Op: kernels.Cap},
		{Row: 3, Vector: 0, Scale: 3, Op: kernels.Replace},
		{Row: 3, Vector: 1, Scale: 2},
		{Row: 3, Vector: 0, Scale: 0.5, Op: kernels.ProjectOut},
		{Row: 8, Vector: 1, Scale: -2, Op: kernels.Replace},
	}

	for _, c := range []residualCase{bare, steered, sandwiched, edited} {
		stream, normed, readings := r.residual(c)
		wantStream, wantNormed, wantReadings := reference().residual(c)
		r.near("stream", stream, wantStream, summed)
		r.near("normed", normed, wantNormed, r.rounded())
		r.near("readings", readings, wantReadings, tolerance{sumError, 1e-6})
		if readings != nil {
			r.near("squares before a large push", table{readings[3][:1]}, table{wantReadings[3][:1]}, summed)
		}
	}

	idle := bare
	idle.vectors, idle.pushes = steered.vectors, []kernels.Push{{Row: 2, Vector: 1, Scale: 0}}
	stream, normed, _ := r.residual(idle)
	_, wantNormed, _ := r.residual(bare)
	r.same("the stream after a push of 0", stream, bare.stream)
	r.same("normed after a push of 0", normed, wantNormed)
}

func checkResidualRows(r *rig) {
	const width = 75
	c := residualCase{norm: r.precise(1, width, 1, 0.3), deltaNorm: r.precise(1, width, 1, 0.3), vectors: r.precise(1, width, 0, 1)}
	r.rowWise(r.precise(35, 2*width, 0, 1), func(input table) table {
		c.stream, c.delta, c.pushes = nil, nil, nil
		for i, row := range input {
			c.stream, c.delta = append(c.stream, row[:width]), append(c.delta, row[width:])
			for _, op := range []kernels.Op{kernels.Add, kernels.ProjectOut, kernels.Cap} {
				c.pushes = append(c.pushes, kernels.Push{Row: int32(i), Scale: 0.7, Op: op})
			}
		}
		stream, normed, _ := r.residual(c)
		for i := range normed {
			r.require(overflowed(normed[i]) == overflowed(stream[i]), "the norm hides an overflow")
			normed[i] = slices.Concat(normed[i], stream[i])
		}
		return normed
	})
}

// checkHugeRow gives the norm finite values whose squares are not.
func checkHugeRow(r *rig) {
	c := residualCase{stream: r.precise(3, 40, 0, 1), delta: r.precise(3, 40, 0, 1), norm: filled(1, 40, 1), deltaNorm: filled(1, 40, 1)}
	c.stream[0][39], c.delta[2][0] = 1e25, 1e25
	_, normed, _ := r.residual(c)
	r.require(overflowed(normed[0]) && overflowed(normed[2]), "an infinite sum of squares gave a finite norm")
	r.require(!overflowed(normed[1]), "an overflow reached another row")

	c.stream[0][39], c.vectors = nan, filled(1, 40, 0.1)
	for _, op := range []kernels.Op{kernels.Add, kernels.ProjectOut, kernels.Cap, kernels.Replace} {
		c.pushes = []kernels.Push{{Scale: 1, Op: op}}
		_, normed, _ = r.residual(c)
		r.require(overflowed(normed[0]), "an edit hides an overflow")
	}
}
