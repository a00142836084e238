package profile

import (
	"math"
	"testing"

	"beastdb/kernels/ref"
)

func TestBestProductStandsInForACeiling(t *testing.T) {
	if flops, err := bestProduct(ref.New(), 16); flops <= 0 || math.IsInf(flops, 0) || err != nil {
		t.Errorf("%g FLOP/s, %v", flops, err)
	}
}
