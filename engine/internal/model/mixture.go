package model

import (
	"math"
	"slices"

	"beastdb/kernels"
)

// mix is the feed-forward layer of a mixture of experts. The host picks them, since a backend must
// know each expert's rows before it can queue the products.
func (m *Model) mix(block *block, rows int) error {
	mixture := m.config.Mixture
	m.apply(m.routing.buffer, m.normed, block.router, rows)
	scores, err := m.routing.fetch(m.backend, rows)
	if err != nil {
		return err
	}
	m.picks = m.picks[:0]
	for row := range slices.Chunk(scores, mixture.Experts) {
		m.picks = appendPicks(m.picks, row, mixture.PerToken, mixture.Renormalise)
	}
	m.backend.Mix(kernels.Mix{Rows: rows, Out: m.delta, In: m.normed, Experts: block.experts, Picks: m.picks, Activation: m.config.Activation})
	return nil
}

// appendPicks takes the highest scores, and the lowest number among equals, weighted by the softmax.
func appendPicks(picks []kernels.Pick, scores []float32, count int, renormalise bool) []kernels.Pick {
	first, overflow := len(picks), float32(0)
	for expert, score := range scores {
		overflow += score - score // 0, or NaN, which the weights carry on to the row's outcome
		at := len(picks)
		for at > first && score > scores[picks[at-1].Expert] {
			at--
		}
		if at < first+count {
			picks = slices.Insert(picks[:min(len(picks), first+count-1)], at, kernels.Pick{Expert: int32(expert)})
		}
	}
	own, total := picks[first:], 0.0
	odds := func(score float32) float64 { return math.Exp(float64(score) - float64(scores[own[0].Expert])) }
	if renormalise {
		for _, pick := range own {
			total += odds(scores[pick.Expert])
		}
	} else {
		for _, score := range scores {
			total += odds(score)
		}
	}
	for i, pick := range own {
		own[i].Weight = float32(odds(scores[pick.Expert])/total) + overflow
	}
	return picks
}
