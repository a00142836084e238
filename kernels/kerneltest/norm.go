package kerneltest

import (
	"slices"

	"beastdb/kernels"
)

func (r *rig) normalise(input table, first int, weights table) table {
	spare := filled(1, len(input[0]), 7)
	values := r.floats(slices.Concat(input, spare))
	r.Normalise(kernels.Normalise{Rows: len(input), Values: values, First: first, Weights: r.floats(weights), Epsilon: epsilon})
	r.same("the row past the batch", r.read(values, len(input), 1), spare)
	return r.read(values, 0, len(input))
}

func normChecks() []check {
	return []check{
		{"Normalise", true, func(r *rig) {
			input := r.precise(5, 700, 0, 0.3)
			for _, stretch := range [][2]int{{0, 48}, {37, 601}, {697, 3}} {
				weights := r.precise(1, stretch[1], 1, 0.3)
				r.near("normed", r.normalise(input, stretch[0], weights), reference().normalise(input, stretch[0], weights), summed)
			}
		}},
		{"Normalise/Rows", false, func(r *rig) {
			weights := r.precise(1, 40, 1, 0.3)
			r.rowWise(r.precise(35, 75, 0, 1), func(input table) table { return r.normalise(input, 16, weights) })
		}},
		{"Residual/NoNorm", true, func(r *rig) {
			stream, normed, _ := r.residual(residualCase{stream: r.precise(5, 75, 0, 3), delta: r.precise(4, 75, 0, 1)})
			r.near("the stream as an operand", normed, stream, tolerance{r.roundoff(), sumError})
		}},
	}
}
