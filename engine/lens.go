package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"beastdb/kernels"
)

// A lens reads residuals through the output head, which costs as much as several blocks. So it reads each distinct
// residual once in a Run: samples share theirs, and so do all trials of a prompt below their first edited layer.
type lens struct {
	engine *Engine
	// known holds nil for a residual whose logits overflowed.
	known map[lensKey]*LensReading
}

type lensKey struct{ question, residual [sha256.Size]byte }

// settle gives the finished jobs their readings. It takes those of the running jobs along, since many rows cost
// little more than few.
func (l *lens) settle(finished, running []*job) error {
	waits := func(j *job) bool { return j.unread != nil }
	if !slices.ContainsFunc(finished, waits) {
		return nil
	}
	jobs := slices.DeleteFunc(slices.Concat(finished, running), func(j *job) bool { return !waits(j) })
	keys, err := l.read(jobs)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		j.unread = nil
		for _, key := range consume(&keys, len(j.request.Lens.Layers)) {
			j.lens = append(j.lens, l.known[key])
		}
	}
	return nil
}

// read makes all the jobs' residuals known, and gives their keys in order.
func (l *lens) read(jobs []*job) (keys []lensKey, err error) {
	var residuals []float32
	var draws []kernels.Draw
	var fresh []lensKey
	var groups [][][]int32
	for _, j := range jobs {
		asked := j.request.Lens
		question := sha256.Sum256(fmt.Append(nil, asked.Watch, asked.TopK))
		for residual := range slices.Chunk(j.unread, l.engine.config.Width) {
			key := lensKey{question, sha256.Sum256(bytesOf(residual))}
			keys = append(keys, key)
			if _, known := l.known[key]; !known {
				l.known[key], fresh, groups = nil, append(fresh, key), append(groups, asked.Watch)
				residuals, draws = append(residuals, residual...), append(draws, kernels.Draw{Watch: slices.Concat(asked.Watch...), TopK: asked.TopK})
			}
		}
	}
	outcomes, err := l.engine.model.Lens(residuals, draws)
	for i, outcome := range outcomes {
		if outcome.Finite {
			l.known[fresh[i]] = &LensReading{groupLogprobs(&outcome, groups[i]), slices.Clone(outcome.TopTokens), topLogprobs(&outcome)}
		}
	}
	return keys, err
}

// TokenDirections gives, for each token, the direction in the residual stream that raises its logit under the lens.
func (e *Engine) TokenDirections(tokens []int32) (directions [][]float32, err error) {
	if err := e.validateTokens(tokens); err != nil {
		return nil, err
	}
	for _, token := range tokens {
		direction, err := e.model.TokenDirection(token)
		if err != nil {
			return nil, err
		}
		directions = append(directions, direction)
	}
	return directions, nil
}
