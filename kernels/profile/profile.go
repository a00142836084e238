// Package profile times each operation of a backend, and measures the most arithmetic that its device can do.
package profile

import (
	"cmp"
	"time"

	"beastdb/kernels"
)

type operation int

const (
	loading operation = iota
	products
	logits
	attention
	rotation
	gating
	residual
	copying
	operationCount
)

var operationNames = [operationCount]string{
	"load weights", "matrix products", "logits, sampling", "attention", "rotary, cache", "gate", "norm, inject", "embed, copy",
}

// A Profiler is a backend that notes the time and the arithmetic of each operation.
type Profiler struct {
	kernels.Backend
	// fence, unless nil, is read after each operation, so that a device with a queue finishes it.
	fence   kernels.Buffer
	failure error // that a fence met, kept for the next Read or Sample

	spent [operationCount]time.Duration
	flops [operationCount]float64
	spans []kernels.Span

	Steps, Tokens int   // the passes that drew tokens, and how many they drew
	LeastFree     int64 // on a GPU
}

// Fenced gives a profiler that waits for each operation, as a device with a queue needs. The caller frees it.
func Fenced(backend kernels.Backend) (*Profiler, error) {
	fence, err := backend.NewBuffer(1, 1, kernels.Float32)
	if err != nil {
		return nil, err
	}
	backend.Write(fence, 0, []float32{0})
	return &Profiler{Backend: backend, fence: fence}, nil
}

// Free gives a fenced profiler's memory back.
func (p *Profiler) Free() { p.fence.Free() }

// OnGPU says whether the backend is a GPU's.
func (p *Profiler) OnGPU() bool { return p.Info().Threads == 0 }

// FLOPs is the arithmetic of all operations so far.
func (p *Profiler) FLOPs() (sum float64) {
	for _, flops := range p.flops {
		sum += flops
	}
	return sum
}

// Operation is the time that one kind of work took.
type Operation struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	Share   float64 `json:"share_of_time"`
	GFLOPS  float64 `json:"gflops,omitempty"`
}

// Operations shares out the time that the whole work took.
func (p *Profiler) Operations(took time.Duration) (all []Operation) {
	rest := took
	for op, spent := range p.spent {
		rest -= spent
		all = append(all, Operation{Name: operationNames[op], Seconds: spent.Seconds(), Share: spent.Seconds() / took.Seconds()})
		if p.flops[op] > 0 {
			all[op].GFLOPS = p.flops[op] / 1e9 / spent.Seconds()
		}
	}
	return append(all, Operation{Name: "schedule, store", Seconds: rest.Seconds(), Share: rest.Seconds() / took.Seconds()})
}

func (p *Profiler) since(began time.Time, op operation) {
	if p.fence != nil {
		p.failure = cmp.Or(p.failure, p.Backend.Read(make([]float32, 1), p.fence, 0))
	}
	p.spent[op] += time.Since(began)
}

// NewMatrix implements kernels.Backend.
func (p *Profiler) NewMatrix(parts ...kernels.Tensor) (kernels.Matrix, error) {
	defer p.since(time.Now(), loading)
	return p.Backend.NewMatrix(parts...)
}

// Write implements kernels.Backend.
func (p *Profiler) Write(dst kernels.Buffer, row int, values []float32) {
	defer p.since(time.Now(), copying)
	p.Backend.Write(dst, row, values)
}

// Read implements kernels.Backend.
func (p *Profiler) Read(values []float32, src kernels.Buffer, row int) error {
	defer p.since(time.Now(), copying)
	return cmp.Or(p.failure, p.Backend.Read(values, src, row))
}

// CopyRows implements kernels.Backend.
func (p *Profiler) CopyRows(dst, src kernels.Buffer, moves []kernels.Move) {
	defer p.since(time.Now(), copying)
	p.Backend.CopyRows(dst, src, moves)
}

// CopyPages implements kernels.Backend.
func (p *Profiler) CopyPages(cache kernels.Cache, moves []kernels.Move) {
	defer p.since(time.Now(), copying)
	p.Backend.CopyPages(cache, moves)
}

// Begin implements kernels.Backend.
func (p *Profiler) Begin(spans []kernels.Span) {
	defer p.since(time.Now(), copying)
	p.spans = append(p.spans[:0], spans...)
	p.Backend.Begin(spans)
}

// Embed implements kernels.Backend.
func (p *Profiler) Embed(dst kernels.Buffer, table kernels.Matrix, tokens []int32, scale float32) {
	defer p.since(time.Now(), copying)
	p.Backend.Embed(dst, table, tokens, scale)
}

func productFLOPs(weights kernels.Matrix, rows int) float64 {
	return 2 * float64(rows) * float64(weights.Outputs()) * float64(weights.Inputs())
}

// MatMul implements kernels.Backend.
func (p *Profiler) MatMul(dst, src kernels.Buffer, weights kernels.Matrix, rows int) {
	defer p.since(time.Now(), products)
	p.flops[products] += productFLOPs(weights, rows)
	p.Backend.MatMul(dst, src, weights, rows)
}

// Residual implements kernels.Backend.
func (p *Profiler) Residual(op kernels.Residual) {
	defer p.since(time.Now(), residual)
	p.Backend.Residual(op)
}

// Adapt implements kernels.Backend.
func (p *Profiler) Adapt(op kernels.Adapt) {
	defer p.since(time.Now(), products)
	p.flops[products] += productFLOPs(op.Narrow, op.Rows) + productFLOPs(op.Widen, op.Rows)
	p.Backend.Adapt(op)
}

// Mix implements kernels.Backend.
func (p *Profiler) Mix(op kernels.Mix) {
	defer p.since(time.Now(), products)
	p.flops[products] += productFLOPs(op.Experts[0].GateUp, len(op.Picks)) + productFLOPs(op.Experts[0].Down, len(op.Picks))
	p.Backend.Mix(op)
}

// Normalise implements kernels.Backend.
func (p *Profiler) Normalise(op kernels.Normalise) {
	defer p.since(time.Now(), residual)
	p.Backend.Normalise(op)
}

// Rotate implements kernels.Backend.
func (p *Profiler) Rotate(op kernels.Rotate) {
	defer p.since(time.Now(), rotation)
	p.Backend.Rotate(op)
}

// Attend implements kernels.Backend.
func (p *Profiler) Attend(op kernels.Attend) {
	defer p.since(time.Now(), attention)
	seen, left := 0, op.Rows
	for _, span := range p.spans {
		for row := 0; row < span.Rows && left > 0; row, left = row+1, left-1 {
			positions := span.Position + row + 1
			seen += min(positions, cmp.Or(op.Window, positions))
		}
	}
	p.flops[attention] += 4 * float64(seen) * float64(op.Out.Width())
	p.Backend.Attend(op)
}

// Gate implements kernels.Backend.
func (p *Profiler) Gate(op kernels.Gate) {
	defer p.since(time.Now(), gating)
	p.Backend.Gate(op)
}

// Sample implements kernels.Backend.
func (p *Profiler) Sample(op kernels.Sample) ([]kernels.Outcome, error) {
	defer p.since(time.Now(), logits)
	p.flops[logits] += productFLOPs(op.Head, len(op.Draws))
	p.Steps, p.Tokens = p.Steps+1, p.Tokens+len(op.Draws)
	outcomes, err := p.Backend.Sample(op)
	if err = cmp.Or(p.failure, err); err != nil || !p.OnGPU() {
		return outcomes, err
	}
	free, err := p.FreeBytes()
	p.LeastFree = min(p.LeastFree, free)
	return outcomes, err
}
