package kerneltest

import (
	"math"
	"slices"

	"beastdb/kernels"
)

// attention is what Rotate and Attend gave for a sequence, by position.
type attention struct{ queries, out table }

// schedule runs an attentionCase in some order, over a cache that starts full of NaN.
type schedule struct {
	*rig
	op      kernels.Rotate
	c       attentionCase
	free    []int32
	pages   [][]int32
	results []attention
}

// step is the next rows of a sequence.
type step struct{ sequence, rows int }

func pagesFor(positions int) int { return (positions + kernels.PageSize - 1) / kernels.PageSize }

func (r *rig) newSchedule(c attentionCase, pages int) *schedule {
	s := &schedule{rig: r, c: c, pages: make([][]int32, len(c.sequences)), results: make([]attention, len(c.sequences))}
	s.op = kernels.Rotate{
		Heads: c.heads(), Cache: r.cache(kernels.CacheShape{Layers: 2, Pages: pages + 1, KVHeads: c.kvHeads, HeadSize: c.size}),
		Bias: r.floats(c.bias), QueryNorm: r.floats(c.queryNorm), KeyNorm: r.floats(c.keyNorm), Epsilon: epsilon, Angles: r.floats(c.angles),
	}
	var spans []kernels.Span
	for _, page := range r.random.Perm(pages + 1) {
		s.free = append(s.free, int32(page))
		spans = append(spans, kernels.Span{Rows: kernels.PageSize, Pages: []int32{int32(page)}})
	}
	r.Begin(spans)
	poison := s.op
	poison.Rows, poison.Layer = len(spans)*kernels.PageSize, 1
	poison.QKV = r.output(kernels.Float32, poison.Rows, c.width())
	r.Rotate(poison)
	return s
}

func (s *schedule) grow(sequence, positions int) {
	for len(s.pages[sequence]) < pagesFor(positions) {
		s.pages[sequence], s.free = append(s.pages[sequence], s.free[0]), s.free[1:]
	}
}

// pass runs steps as one batch. A last span joins the pass at a later layer and must be left alone.
func (s *schedule) pass(steps ...step) {
	var spans []kernels.Span
	var input table
	for _, step := range steps {
		position := len(s.results[step.sequence].out)
		s.grow(step.sequence, position+step.rows)
		spans = append(spans, kernels.Span{Position: position, Rows: step.rows, Pages: s.pages[step.sequence]})
		input = append(input, s.c.sequences[step.sequence][position:][:step.rows]...)
	}
	late, rows, width := filled(2, s.c.width(), 7), len(input), s.c.heads()*s.c.size
	s.Begin(append(spans, kernels.Span{Position: 3, Rows: len(late), Pages: s.free[len(s.free)-1:]}))

	rotate := s.op
	rotate.Rows, rotate.Layer, rotate.QKV = rows, 1, s.floats(slices.Concat(input, late))
	s.Rotate(rotate)
	other := rotate
	other.Layer, other.QKV = 0, s.output(kernels.Float32, rows, s.c.width())
	s.Rotate(other)
	attend := kernels.Attend{
		Rows: rows, Out: s.output(kernels.Operand, rows+len(late), width), QKV: rotate.QKV, Heads: s.c.heads(), Cache: rotate.Cache,
		Layer: 1, Scale: float32(1 / math.Sqrt(float64(s.c.size))), SoftCap: s.c.softCap, Window: s.c.window,
	}
	s.Attend(attend)

	qkv, out := s.read(rotate.QKV, 0, rows+len(late)), s.read(attend.Out, 0, rows)
	s.same("QKV past the batch", qkv[rows:], late)
	for _, step := range steps {
		result := &s.results[step.sequence]
		for range step.rows {
			result.queries, result.out = append(result.queries, qkv[0][:width]), append(result.out, out[0])
			qkv, out = qkv[1:], out[1:]
		}
	}
}

// apart runs each sequence whole and alone, one after another in the same pages.
func (r *rig) apart(c attentionCase) []attention {
	s := r.newSchedule(c, len(c.angles)/kernels.PageSize)
	s.grow(0, len(c.angles))
	pages := s.pages[0]
	for i, sequence := range c.sequences {
		s.pages[i] = pages[:pagesFor(len(sequence))]
		s.pass(step{i, len(sequence)})
	}
	return s.results
}

// together computes the prefix once, in pieces, and shares its pages. The branches then advance in
// one batch, by uneven steps and in changing order.
func (r *rig) together(c attentionCase) []attention {
	shared := c.prefix / kernels.PageSize
	pages := shared
	for _, sequence := range c.sequences {
		pages += pagesFor(len(sequence)) - shared
	}
	s := r.newSchedule(c, pages)
	for _, rows := range []int{c.prefix / 3, min(1, c.prefix/2), c.prefix - c.prefix/3 - min(1, c.prefix/2)} {
		if rows > 0 {
			s.pass(step{0, rows})
		}
	}
	var moves []kernels.Move
	for i := 1; i < len(c.sequences); i++ {
		s.pages[i] = slices.Clone(s.pages[0][:shared])
		s.results[i] = attention{slices.Clone(s.results[0].queries), slices.Clone(s.results[0].out)}
		s.grow(i, c.prefix)
		if len(s.pages[i]) > shared {
			moves = append(moves, kernels.Move{To: s.pages[i][shared], From: s.pages[0][shared]})
		}
	}
	r.CopyPages(s.op.Cache, moves)
	for round := 0; ; round++ {
		var steps []step
		for i, sequence := range c.sequences {
			stride := []int{1, 1 + i%2*5, 1, 2 + i%3*4}[round%4]
			if rows := min(stride, len(sequence)-len(s.results[i].out)); rows > 0 {
				steps = append(steps, step{i, rows})
			}
		}
		if steps == nil {
			return s.results
		}
		if round%3 == 2 {
			slices.Reverse(steps)
		}
		s.pass(steps...)
	}
}
