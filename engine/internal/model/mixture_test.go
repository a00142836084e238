package model

import (
	"math"
	"slices"
	"testing"

	"beastdb/kernels"
)

func TestPicksTakeTheLowestNumberAmongEquals(t *testing.T) {
	earlier := kernels.Pick{Expert: 7, Weight: 1}
	got := appendPicks([]kernels.Pick{earlier}, []float32{-200, 3, -200, 3, 3}, 2, true)
	if want := []kernels.Pick{earlier, {Expert: 1, Weight: 0.5}, {Expert: 3, Weight: 0.5}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPicksHideNoOverflow(t *testing.T) {
	for _, poison := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		picks := appendPicks(nil, []float32{2, 1, float32(poison)}, 2, true)
		if len(picks) != 2 || !math.IsNaN(float64(picks[0].Weight)) {
			t.Errorf("a score of %v gives %v", poison, picks)
		}
	}
}
