// Package kerneltest holds every backend to the same promises: it agrees with package ref, a row's
// bits do not depend on the batch, and overflow shows in its own row alone.
package kerneltest

import (
	"fmt"
	"slices"
	"testing"

	"beastdb/kernels"
)

// check is one named test. It fails through its rig.
type check struct {
	name  string
	quick bool // part of SelfCheck
	run   func(*rig)
}

func checks() []check {
	return slices.Concat(memoryChecks(), matMulChecks(), residualChecks(), gateChecks(), normChecks(), adaptChecks(), mixChecks(), attentionChecks(), sampleChecks())
}

// Run checks a backend. Each twin is the same backend set up otherwise, say with more threads, and
// must give the same bits.
func Run(t *testing.T, backend kernels.Backend, twins ...kernels.Backend) {
	for _, c := range checks() {
		t.Run(c.name, func(t *testing.T) {
			bits, err := attempt(backend, c.run)
			if err != nil {
				t.Fatal(err)
			}
			for _, twin := range twins {
				if twinBits, err := attempt(twin, c.run); err != nil {
					t.Fatalf("%+v: %v", twin.Info(), err)
				} else if twinBits != bits {
					t.Fatalf("%+v gives other bits than %+v", twin.Info(), backend.Info())
				}
			}
		})
	}
}

// SelfCheck compares each kernel with the reference on small inputs, in a fraction of a second.
// It guards a study against a processor, card, driver or compiler that the tests never met.
func SelfCheck(backend kernels.Backend) error {
	for _, c := range checks() {
		if !c.quick {
			continue
		}
		if _, err := attempt(backend, c.run); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}
