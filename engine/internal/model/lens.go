package model

import (
	"slices"

	"beastdb/kernels"
)

// Lens puts residuals, given end to end, through the final norm and the head. Each has a draw, whose Row it sets.
// It runs between steps, in their buffers.
func (m *Model) Lens(residuals []float32, draws []kernels.Draw) (outcomes []kernels.Outcome, err error) {
	for group := range slices.Chunk(draws, m.stream.Rows()) {
		for row := range group {
			group[row].Row = int32(row)
		}
		m.backend.Write(m.stream, 0, residuals[len(outcomes)*m.config.Width:][:len(group)*m.config.Width])
		m.residual(kernels.Residual{Rows: len(group), Norm: m.finalNorm})
		more, err := m.sample(group)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, more...)
	}
	return outcomes, nil
}

// TokenDirection is the token's row of the head, times the final norm's weights.
func (m *Model) TokenDirection(token int32) ([]float32, error) {
	direction, weights := make([]float32, m.config.Width), make([]float32, m.config.Width)
	m.backend.Embed(m.stream, m.head, []int32{token}, 1)
	if err := m.backend.Read(direction, m.stream, 0); err != nil {
		return nil, err
	}
	err := m.backend.Read(weights, m.finalNorm, 0)
	for i, weight := range weights {
		direction[i] *= weight
	}
	return direction, err
}
