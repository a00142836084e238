package kerneltest_test

import (
	"slices"
	"strings"
	"testing"

	"beastdb/kernels"
	"beastdb/kernels/kerneltest"
	"beastdb/kernels/ref"
)

func TestReferenceKeepsThePromises(t *testing.T) { kerneltest.Run(t, ref.New()) }

// faulty is the reference with one operation's arguments bent.
type faulty struct {
	kernels.Backend
	bend func(op any)
}

func (f faulty) Residual(op kernels.Residual)   { f.bend(&op); f.Backend.Residual(op) }
func (f faulty) Rotate(op kernels.Rotate)       { f.bend(&op); f.Backend.Rotate(op) }
func (f faulty) Attend(op kernels.Attend)       { f.bend(&op); f.Backend.Attend(op) }
func (f faulty) Mix(op kernels.Mix)             { f.bend(&op); f.Backend.Mix(op) }
func (f faulty) Adapt(op kernels.Adapt)         { f.bend(&op); f.Backend.Adapt(op) }
func (f faulty) Normalise(op kernels.Normalise) { f.bend(&op); f.Backend.Normalise(op) }
func (f faulty) Gate(op kernels.Gate)           { f.bend(&op); f.Backend.Gate(op) }

func (f faulty) Sample(op kernels.Sample) ([]kernels.Outcome, error) {
	f.bend(&op)
	return f.Backend.Sample(op)
}

// Info claims the loosest tolerances.
func (faulty) Info() kernels.Info { return kernels.Info{Name: "faulty", Precision: "bf16"} }

func bending[Op any](change func(*Op)) func(any) {
	return func(op any) {
		if op, matches := op.(*Op); matches {
			change(op)
		}
	}
}

func TestSelfCheckCatchesSmallFaults(t *testing.T) {
	if err := kerneltest.SelfCheck(faulty{ref.New(), func(any) {}}); err != nil {
		t.Fatal(err)
	}
	for name, bend := range map[string]func(any){
		"Residual without epsilon": bending(func(op *kernels.Residual) { op.Epsilon = 0 }),
		"Residual that projects for a cap": bending(func(op *kernels.Residual) {
			op.Pushes = slices.Clone(op.Pushes)
			for i, push := range op.Pushes {
				if push.Op == kernels.Cap {
					op.Pushes[i].Op = kernels.ProjectOut
				}
			}
		}),
		"Residual without its last push": bending(func(op *kernels.Residual) { op.Pushes = op.Pushes[:max(0, len(op.Pushes)-1)] }),
		"Attention with one norm":        bending(func(op *kernels.Rotate) { op.KeyNorm = op.QueryNorm }),
		"Attention one slot too wide":    bending(func(op *kernels.Attend) { op.Window += min(op.Window, 1) }),
		"Attention without its cap":      bending(func(op *kernels.Attend) { op.SoftCap = 0 }),
		"Attention scaled 3% high":       bending(func(op *kernels.Attend) { op.Scale *= 1.03 }),
		"Attention in the wrong layer":   bending(func(op *kernels.Attend) { op.Layer = 0 }),
		"Gate with one activation":       bending(func(op *kernels.Gate) { op.Activation = kernels.SiLU }),
		"Mix with one activation":        bending(func(op *kernels.Mix) { op.Activation = kernels.SiLU }),
		"Adapt without its last row":     bending(func(op *kernels.Adapt) { op.Rows-- }),
		"Normalise without epsilon":      bending(func(op *kernels.Normalise) { op.Epsilon = 0 }),
		"Sample without its cap":         bending(func(op *kernels.Sample) { op.SoftCap = 0 }),
		"Sample with a biased draw": bending(func(op *kernels.Sample) {
			op.Draws = append([]kernels.Draw(nil), op.Draws...)
			for i := range op.Draws {
				op.Draws[i].Uniform *= 0.99
			}
		}),
	} {
		operation, _, _ := strings.Cut(name, " ")
		if err := kerneltest.SelfCheck(faulty{ref.New(), bend}); err == nil || !strings.Contains(err.Error(), operation) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
