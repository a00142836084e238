package cpu

// #include "kernels.h"
import "C"

import "beastdb/kernels"

// stage shapes a scratch buffer for a part of a compound operation.
func (b *backend) stage(scratch *buffer, rows, width int, kind kernels.Kind) bool {
	b.borrow(scratch, rows, width, kind)
	if width%2 != 0 {
		clear(scratch.bytes) // a product reads whole pairs, and another shape has left its values in the padding
	}
	return b.failure == nil
}

func (b *backend) Adapt(op kernels.Adapt) {
	s, widen := &b.scratch, op.Widen.(*matrix)
	if op.Rows == 0 || !b.stage(&s.lowered, op.Rows, widen.inputs, kernels.Float32) || !b.stage(&s.rounded, op.Rows, widen.inputs, kernels.Operand) {
		return
	}
	b.MatMul(&s.lowered, op.Src, op.Narrow, op.Rows)
	b.Residual(kernels.Residual{Rows: op.Rows, Stream: &s.lowered, Normed: &s.rounded})
	b.multiply(C.matmul_op{dst: b.shaped(op.Dst, op.Rows, widen.outputs, kernels.Float32), src: s.rounded.c(), adds: 1}, widen, op.Rows)
}

// Mix adds a row's experts up in the order of their numbers, whichever other rows picked them.
func (b *backend) Mix(op kernels.Mix) {
	if op.Rows == 0 {
		return
	}
	groups, perRow, largest := make([][]C.portion, len(op.Experts)), len(op.Picks)/op.Rows, 0
	for i, pick := range op.Picks[:op.Rows*perRow] {
		row, group := C.int32_t(i/perRow), groups[pick.Expert]
		require(len(group) == 0 || group[len(group)-1].row != row, "a row picks an expert twice")
		groups[pick.Expert] = append(group, C.portion{row: row, weight: C.float(pick.Weight)})
		largest = max(largest, len(group)+1)
	}
	s, width, inner := &b.scratch, op.Out.Width(), op.Experts[0].Down.Inputs()
	out := b.shaped(op.Out, op.Rows, width, kernels.Float32)
	b.shaped(op.In, op.Rows, width, kernels.Operand)
	if !b.stage(&s.gathered, largest, width, kernels.Operand) || !b.stage(&s.raised, largest, 2*inner, kernels.Float32) ||
		!b.stage(&s.rounded, largest, inner, kernels.Operand) || !b.stage(&s.lowered, largest, width, kernels.Float32) {
		return
	}
	for row := range op.Rows {
		clear(op.Out.(*buffer).row(row))
	}
	for expert, group := range groups {
		if len(group) == 0 {
			continue
		}
		for i, portion := range group {
			copy(s.gathered.row(i), op.In.(*buffer).row(int(portion.row)))
		}
		b.MatMul(&s.raised, &s.gathered, op.Experts[expert].GateUp, len(group))
		b.Gate(kernels.Gate{Rows: len(group), Out: &s.rounded, GateUp: &s.raised, Activation: op.Activation})
		b.MatMul(&s.lowered, &s.rounded, op.Experts[expert].Down, len(group))
		run(b, b.table.scatter, &C.scatter_op{dst: out, src: s.lowered.c(), portions: lend[C.portion](b, group)}, len(group), width)
	}
}
