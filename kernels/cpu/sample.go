package cpu

// #include "kernels.h"
import "C"

import (
	"slices"

	"beastdb/kernels"
)

// Logits are computed a group of draws at a time. A group is large enough to pay for reading the
// head again, and its logits take at most logitBytes.
const (
	logitBytes = 96 << 20
	groupDraws = 256
)

func (b *backend) Sample(op kernels.Sample) ([]kernels.Outcome, error) {
	outcomes := make([]kernels.Outcome, 0, len(op.Draws))
	if len(op.Draws) > 0 {
		groups := ceilDiv(len(op.Draws), max(1, min(groupDraws, logitBytes/(4*op.Head.Outputs()))))
		for draws := range slices.Chunk(op.Draws, ceilDiv(len(op.Draws), groups)) {
			outcomes = append(outcomes, b.sampleGroup(op, draws)...)
		}
	}
	if b.failure != nil {
		return nil, b.failure
	}
	return outcomes, nil
}

func (b *backend) sampleGroup(op kernels.Sample, draws []kernels.Draw) []kernels.Outcome {
	head, hidden, s := op.Head.(*matrix), op.Hidden.(*buffer), &b.scratch
	b.shaped(hidden, 1, head.inputs, kernels.Operand)

	// Neighbouring draws from one row, as samples of one prompt are, share its logits.
	var firstDraw []int32
	reduced := make([]C.draw, len(draws))
	for i, draw := range draws {
		require(draw.TopK <= C.MAX_TOP && int(draw.Forced) < head.outputs, "a draw asks for too much")
		if i == 0 || draw.Row != draws[i-1].Row {
			firstDraw = append(firstDraw, int32(i))
		}
		reduced[i] = C.draw{
			forced: C.int32_t(draw.Forced), top_count: C.int32_t(min(draw.TopK, head.outputs)),
			temperature: C.float(draw.Temperature), uniform: C.double(draw.Uniform),
		}
	}
	rows := len(firstDraw)
	firstDraw = append(firstDraw, int32(len(draws)))

	gathered := b.borrow(&s.hidden, rows, head.inputs, kernels.Operand)
	logits := b.borrow(&s.logits, rows, head.outputs, kernels.Float32)
	segments := b.borrow(&s.segments, b.threads, 2*ceilDiv(head.outputs, C.SEGMENT), kernels.Float32)
	if b.failure != nil {
		return nil
	}
	for row, first := range firstDraw[:rows] {
		// The padding comes along, since the scratch's own may not be zero.
		copy(s.hidden.bytes[row*hidden.stride:], hidden.bytes[int(draws[first].Row)*hidden.stride:][:hidden.stride])
	}
	b.multiply(C.matmul_op{dst: logits, src: gathered}, head, rows)
	run(b, b.table.reduce, &C.reduce_op{
		logits: logits, segments: segments, soft_cap: C.float(op.SoftCap),
		draws: lend[C.draw](b, reduced), first_draw: lend[C.int32_t](b, firstDraw),
	}, rows, 2*head.outputs)

	outcomes := make([]kernels.Outcome, len(draws))
	for row := range rows {
		for i := firstDraw[row]; i < firstDraw[row+1]; i++ {
			outcomes[i] = outcomeOf(&reduced[i], draws[i].Watch, view[float32](s.logits.row(row)))
		}
	}
	return outcomes
}

func outcomeOf(draw *C.draw, watch []int32, logits []float32) kernels.Outcome {
	if draw.finite == 0 {
		return kernels.Outcome{}
	}
	outcome := kernels.Outcome{
		Finite: true, Token: int32(draw.token), Logit: logits[draw.token],
		LogNormaliser: float32(draw.log_normaliser), Entropy: float32(draw.entropy),
	}
	for _, token := range watch {
		outcome.Watched = append(outcome.Watched, logits[token])
	}
	for _, token := range draw.top[:max(0, draw.top_count)] {
		outcome.TopTokens, outcome.TopLogits = append(outcome.TopTokens, int32(token)), append(outcome.TopLogits, logits[token])
	}
	return outcome
}
