package engine

import (
	"cmp"
	"maps"
	"slices"

	"beastdb/engine/internal/kv"
	"beastdb/engine/internal/model"
	"beastdb/kernels"
)

// assemble lays the pieces out as one flat batch, reusing the step's memory.
func (e *Engine) assemble(step *model.Step, pieces []*piece) {
	// Rows that join late go last, and rows that share pages go side by side.
	slices.SortFunc(pieces, func(a, b *piece) int {
		return cmp.Or(cmp.Compare(a.entry, b.entry), slices.Compare(a.pages, b.pages))
	})
	depth := slices.MaxFunc(pieces, func(a, b *piece) int { return cmp.Compare(a.depth, b.depth) }).depth
	*step = model.Step{
		Spans: step.Spans[:0], Tokens: step.Tokens[:0], Joined: step.Joined[:0], Copies: step.Copies[:0],
		Taps: slices.Grow(step.Taps[:0], e.config.Layers)[:depth], Draws: step.Draws[:0], Vectors: step.Vectors,
	}
	for layer, tap := range step.Taps {
		step.Taps[layer] = model.Tap{Pushes: tap.Pushes[:0], Gauges: tap.Gauges[:0], Captures: tap.Captures[:0]}
	}

	row := 0
	for _, p := range pieces {
		p.draw, p.reading, p.capture = len(step.Draws), step.Readings, step.Captures
		p.addInputs(step, e.config.Width)
		for i := range p.rows {
			p.addPushes(step, int32(row+i), p.next+i)
			if p.job != nil {
				p.job.addOutputs(step, int32(row+i), p.next+i)
			}
		}
		for _, layer := range p.keptLayers() {
			for i := range p.rows {
				capture(step, layer, int32(row+i))
			}
		}
		row += p.rows
	}
}

func (p *piece) addInputs(step *model.Step, width int) {
	end := p.next + p.rows
	step.Spans = append(step.Spans, kernels.Span{Position: p.next, Rows: p.rows, Pages: p.pages[:kv.PagesFor(end)]})

	inherited := p.from
	if p.entry == fromEmbedding {
		step.Tokens = append(step.Tokens, p.tokens[p.next:end]...)
	} else {
		// The layers that these rows skip come with the clean segment's pages.
		inherited = p.to
		step.Joined = append(step.Joined, p.base.kept[p.entry][(p.next-p.base.from)*width:(end-p.base.from)*width]...)
		step.Taps[p.entry].Joining += p.rows
	}
	if p.next == p.from {
		for page := p.sharedPages(); page < kv.PagesFor(inherited); page++ {
			step.Copies = append(step.Copies, kernels.Move{To: p.pages[page], From: p.base.pages[page]})
		}
	}
}

func (p *piece) addPushes(step *model.Step, row int32, position int) {
	for _, push := range p.pushes {
		if push.from <= position && position < push.to {
			tap := &step.Taps[push.layer]
			tap.Pushes = append(tap.Pushes, kernels.Push{Row: row, Vector: push.vector, Scale: push.scale, Op: push.op})
		}
	}
}

func (s *segment) keptLayers() []int {
	if len(s.kept) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(s.kept))
}

func capture(step *model.Step, layer int, row int32) {
	tap := &step.Taps[layer]
	tap.Captures = append(tap.Captures, kernels.Move{To: int32(step.Captures), From: row})
	step.Captures++
}

// absorb takes a piece's part of the output, in the order in which assemble asked for it.
func (e *Engine) absorb(p *piece, output model.Output) {
	output.Outcomes = output.Outcomes[p.draw:]
	output.Readings = output.Readings[p.reading*kernels.GaugeWidth:]
	output.Captures = output.Captures[p.capture*e.config.Width:]
	for _, layer := range p.keptLayers() {
		p.kept[layer] = append(p.kept[layer], consume(&output.Captures, p.rows*e.config.Width)...)
	}
	for i := 0; p.job != nil && i < p.rows && p.job.result.Finish == ""; i++ {
		p.job.takeOutputs(&output, p.next+i, e.config.Width, e.ends)
	}
	p.next += p.rows
}

func consume[T any](values *[]T, n int) (head []T) {
	head, *values = (*values)[:n], (*values)[n:]
	return head
}
