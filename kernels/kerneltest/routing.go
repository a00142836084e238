package kerneltest

import (
	"slices"
	"testing"

	"beastdb/kernels"
)

// SteadyRouting gives a row the experts that it had in an earlier, exact run. Where two are all but tied,
// any rounding may pick the other, and the result then jumps by more than an error of arithmetic.
type SteadyRouting struct {
	kernels.Backend
	Exact, Seen   [][]kernels.Pick // by call
	rows, changed int
}

// Mix implements kernels.Backend.
func (s *SteadyRouting) Mix(op kernels.Mix) {
	for first, perRow := 0, len(op.Picks)/op.Rows; s.Exact != nil && first < len(op.Picks); first += perRow {
		own, exact := op.Picks[first:][:perRow], s.Exact[len(s.Seen)][first:][:perRow]
		s.rows++
		if slices.ContainsFunc(own, func(pick kernels.Pick) bool {
			return !slices.ContainsFunc(exact, func(other kernels.Pick) bool { return other.Expert == pick.Expert })
		}) {
			s.changed++
			copy(own, exact)
		}
	}
	s.Seen = append(s.Seen, slices.Clone(op.Picks))
	s.Backend.Mix(op)
}

// Check fails a test if more rows picked otherwise than near ties explain.
func (s *SteadyRouting) Check(t *testing.T) {
	if s.changed*50 > s.rows {
		t.Errorf("%d rows of %d picked other experts than in the exact run", s.changed, s.rows)
	}
}
