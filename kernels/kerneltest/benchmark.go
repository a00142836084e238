package kerneltest

import (
	"fmt"
	"slices"
	"testing"

	"beastdb/kernels"
)

// The benchmarks use the shape of Qwen3-1.7B, and trials that are 24 tokens into their reply.
const (
	modelWidth, innerWidth, vocabulary = 2048, 6144, 151936
	heads, kvHeads, headSize           = 16, 8, 128
	sharedPages, ownPages              = 8, 3
)

// workload sets an operation up for a number of rows, and says how much arithmetic it does.
type workload func(r *rig, rows int) (run func(), flops int)

// Benchmark times each operation of a backend.
func Benchmark(b *testing.B, backend kernels.Backend) {
	for _, w := range []struct {
		name    string
		rows    []int
		prepare workload
	}{
		{"MatMul/Up", []int{1, 4, 8, 16, 64, 128, 256, 512}, matMulLoad(2*innerWidth, modelWidth)},
		{"MatMul/Down", []int{1, 8, 64, 256}, matMulLoad(modelWidth, innerWidth)},
		{"Mix", []int{64, 256, 512}, mixLoad},
		{"Residual", []int{256}, residualLoad},
		{"Gate", []int{256}, gateLoad},
		{"Rotate", []int{256}, attentionLoad(false)},
		{"Attend", []int{1, 256}, attentionLoad(true)},
		{"Sample", []int{1, 128}, sampleLoad},
	} {
		for _, rows := range w.rows {
			b.Run(fmt.Sprintf("%s/rows=%d", w.name, rows), func(b *testing.B) {
				if _, err := attempt(backend, func(r *rig) { r.measure(b, w.prepare, rows) }); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}

func (r *rig) measure(b *testing.B, prepare workload, rows int) {
	run, flops := prepare(r, rows)
	fence := r.output(kernels.Float32, 1, 1)
	run()
	r.read(fence, 0, 1)
	b.ResetTimer()
	for range b.N {
		run()
	}
	r.read(fence, 0, 1)
	b.StopTimer()
	if flops == 0 {
		return
	}
	rate := float64(flops) * float64(b.N) / b.Elapsed().Seconds()
	b.ReportMetric(rate/1e9, "GFLOP/s")
	if device, ok := r.Backend.(interface{ Ceiling() float64 }); ok {
		b.ReportMetric(100*rate/device.Ceiling(), "%ceiling")
	}
}

// tiled is a large matrix that costs little to draw.
func (r *rig) tiled(outputs, inputs int) kernels.Matrix {
	return r.matrix(slices.Repeat([]kernels.Tensor{tensor(kernels.BF16, r.normal(128, inputs, 0.02))}, outputs/128)...)
}

func matMulLoad(outputs, inputs int) workload {
	return func(r *rig, rows int) (func(), int) {
		// As in a model, the weights come from memory and not from a cache.
		var layers []kernels.Matrix
		for range (192 << 20) / (2 * outputs * inputs) {
			layers = append(layers, r.tiled(outputs, inputs))
		}
		src, dst := r.buffer(kernels.Operand, r.normal(rows, inputs, 1)), r.output(kernels.Float32, rows, outputs)
		turn := 0
		return func() {
			turn++
			r.MatMul(dst, src, layers[turn%len(layers)], rows)
		}, 2 * rows * outputs * inputs
	}
}

// mixLoad is a block of Qwen3-30B-A3B, whose rows pick at random.
func mixLoad(r *rig, rows int) (func(), int) {
	const experts, perRow, inner = 128, 8, 768
	op := kernels.Mix{Rows: rows, In: r.buffer(kernels.Operand, r.normal(rows, modelWidth, 1)), Out: r.output(kernels.Float32, rows, modelWidth)}
	gateUp, down := tensor(kernels.BF16, r.normal(2*inner, modelWidth, 0.02)), tensor(kernels.BF16, r.normal(modelWidth, inner, 0.02))
	for range experts {
		op.Experts = append(op.Experts, kernels.Expert{GateUp: r.matrix(gateUp), Down: r.matrix(down)})
	}
	for range rows {
		for _, expert := range r.random.Perm(experts)[:perRow] {
			op.Picks = append(op.Picks, kernels.Pick{Expert: int32(expert), Weight: 1.0 / perRow})
		}
	}
	return func() { r.Mix(op) }, 2 * rows * perRow * 3 * inner * modelWidth
}

func residualLoad(r *rig, rows int) (func(), int) {
	op := kernels.Residual{
		Rows: rows, Stream: r.floats(r.normal(rows, modelWidth, 1)), Delta: r.floats(r.normal(rows, modelWidth, 1)), DeltaRows: rows,
		Norm: r.floats(filled(1, modelWidth, 1)), Normed: r.output(kernels.Operand, rows, modelWidth), Epsilon: epsilon,
	}
	return func() { r.Residual(op) }, 0
}

func gateLoad(r *rig, rows int) (func(), int) {
	op := kernels.Gate{Rows: rows, GateUp: r.floats(r.normal(rows, 2*innerWidth, 1)), Out: r.output(kernels.Operand, rows, innerWidth)}
	return func() { r.Gate(op) }, 0
}

func attentionLoad(attend bool) workload {
	return func(r *rig, rows int) (func(), int) {
		const positions, layers = (sharedPages + ownPages) * kernels.PageSize, 4
		pages, norm := sharedPages+rows*ownPages, r.floats(filled(1, headSize, 1))
		qkv := r.normal(1, (heads+2*kvHeads)*headSize, 1)
		rotate := kernels.Rotate{
			Rows: kernels.PageSize, QKV: r.floats(slices.Repeat(qkv, max(rows, kernels.PageSize))), Heads: heads,
			Cache:     r.cache(kernels.CacheShape{Layers: layers, Pages: pages, KVHeads: kvHeads, HeadSize: headSize}),
			QueryNorm: norm, KeyNorm: norm, Epsilon: epsilon, Angles: r.floats(r.normal(positions, headSize, 0.7)),
		}
		for page := range pages {
			r.Begin([]kernels.Span{{Rows: kernels.PageSize, Pages: []int32{int32(page)}}})
			for rotate.Layer = range layers {
				r.Rotate(rotate)
			}
		}
		spans := make([]kernels.Span, rows)
		for i := range spans {
			spans[i] = kernels.Span{Position: positions - 1, Rows: 1}
			for page := range sharedPages + ownPages {
				spans[i].Pages = append(spans[i].Pages, int32(page+min(1, page/sharedPages)*i*ownPages))
			}
		}
		r.Begin(spans)
		rotate.Rows = rows
		if !attend {
			return func() { rotate.Layer = (rotate.Layer + 1) % layers; r.Rotate(rotate) }, 0
		}
		op := kernels.Attend{Rows: rows, Out: r.output(kernels.Operand, rows, heads*headSize), QKV: rotate.QKV, Heads: heads, Cache: rotate.Cache, Scale: 0.09}
		return func() { op.Layer = (op.Layer + 1) % layers; r.Attend(op) }, 4 * rows * positions * heads * headSize
	}
}

func sampleLoad(r *rig, rows int) (func(), int) {
	op := kernels.Sample{Hidden: r.buffer(kernels.Operand, r.normal(rows, modelWidth, 1)), Head: r.tiled(vocabulary, modelWidth)}
	for i := range rows {
		op.Draws = append(op.Draws, kernels.Draw{Row: int32(i), Forced: -1, Temperature: 1, Uniform: r.random.Float64()})
	}
	return func() {
		_, err := r.Sample(op)
		r.must(err)
	}, 2 * rows * vocabulary * modelWidth
}
