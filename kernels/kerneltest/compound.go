package kerneltest

import (
	"fmt"
	"slices"

	"beastdb/kernels"
)

// twiceRounded is the tolerance of a product whose inputs are an earlier one's results, rounded as operands.
func (r *rig) twiceRounded() tolerance { return tolerance{sumError, 3*r.roundoff() + sumError} }

// adapt takes rows that hold the source and then what the product is added to.
func (r *rig) adapt(input, narrow, widen table) table {
	var src, dst table
	for _, row := range input {
		src, dst = append(src, row[:len(narrow[0])]), append(dst, row[len(narrow[0]):])
	}
	spare := filled(1, len(widen), 7)
	op := kernels.Adapt{
		Rows: len(input), Dst: r.floats(slices.Concat(dst, spare)), Src: r.buffer(kernels.Operand, src),
		Narrow: r.matrix(tensor(kernels.BF16, narrow)), Widen: r.matrix(tensor(kernels.F32, widen)),
	}
	r.Adapt(op)
	r.same("the row past the batch", r.read(op.Dst, len(input), 1), spare)
	return r.read(op.Dst, 0, len(input))
}

func adaptChecks() []check {
	var all []check
	for _, rank := range []int{48, 3, 1} {
		all = append(all, check{fmt.Sprint("Adapt/rank", rank), rank == 3, func(r *rig) {
			input, narrow, widen := r.normal(13, 45+70, 1), r.normal(rank, 45, 0.2), r.normal(70, rank, 0.3)
			r.near("adapted", r.adapt(input, narrow, widen), reference().adapt(input, narrow, widen), r.twiceRounded())
		}})
	}
	return append(all, check{"Adapt/Rows", false, func(r *rig) {
		narrow, widen := r.normal(5, 21, 0.2), r.normal(19, 5, 0.3)
		r.rowWise(r.normal(35, 21+19, 1), func(input table) table { return r.adapt(input, narrow, widen) })
	}})
}

// mixture is the experts' weights: a gate and up, then a down, for each.
type mixture [][2]table

func (r *rig) mixture(experts, width, inner int) (m mixture) {
	for range experts {
		m = append(m, [2]table{r.normal(2*inner, width, 0.2), r.normal(width, inner, 0.2)})
	}
	return m
}

func (r *rig) experts(m mixture) (experts []kernels.Expert) {
	for _, expert := range m {
		experts = append(experts, kernels.Expert{GateUp: r.matrix(tensor(kernels.BF16, expert[0])), Down: r.matrix(tensor(kernels.BF16, expert[1]))})
	}
	return experts
}

// mix lets each row's own values choose, so that it has the same picks in any batch. No row picks the last expert.
func (r *rig) mix(input table, experts []kernels.Expert, perRow int) table {
	op := kernels.Mix{
		Rows: len(input), Out: r.output(kernels.Float32, len(input)+1, len(input[0])), In: r.buffer(kernels.Operand, input),
		Experts: experts, Activation: kernels.GELU,
	}
	for _, row := range input {
		for k := range perRow {
			expert := (int(bitsOf(row[1])>>16) + perRow - k) % (len(experts) - 1)
			op.Picks = append(op.Picks, kernels.Pick{Expert: int32(expert), Weight: 0.5 + row[2+k]/8})
		}
	}
	r.Mix(op)
	return r.read(op.Out, 0, len(input))
}

func mixChecks() []check {
	var all []check
	for i, shape := range []struct{ rows, experts, perRow, width, inner int }{{21, 5, 2, 40, 24}, {1, 9, 8, 64, 16}, {40, 2, 1, 35, 67}} {
		all = append(all, check{fmt.Sprint("Mix/", shape), i == 0, func(r *rig) {
			input, weights, oracle := r.normal(shape.rows, shape.width, 1), r.mixture(shape.experts, shape.width, shape.inner), reference()
			r.near("mixed", r.mix(input, r.experts(weights), shape.perRow), oracle.mix(input, oracle.experts(weights), shape.perRow), r.twiceRounded())
		}})
	}
	return append(all, check{"Mix/Rows", false, func(r *rig) {
		experts := r.experts(r.mixture(6, 24, 9))
		r.rowWise(r.normal(35, 24, 1), func(input table) table { return r.mix(input, experts, 3) })
	}})
}
