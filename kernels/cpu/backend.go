// Package cpu runs the kernels on the processor, with bf16 weights and cache.
//
// The arithmetic is C, written once over vectors of any width (variant.h) and built for each
// instruction set. Go owns the memory, checks the arguments and crosses into C once per operation.
package cpu

// #cgo CFLAGS: -O2 -std=c11
// #cgo LDFLAGS: -lm
// #include "kernels.h"
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"beastdb/kernels"
	"beastdb/kernels/internal/machine"
)

// Options set a backend up. The zero value picks what suits the machine.
type Options struct {
	// Threads defaults to the CPUs that the process may use, by affinity and cgroup quota.
	Threads int
	// Variant is "avx512bf16", "avx2", "neon" or "portable". It defaults to $BEASTDB_CPU, and then
	// to the fastest that the processor runs.
	Variant string
}

const maxThreads = 1024

type variant struct {
	name  string
	table *C.variant
	runs  bool
	batch int // the largest that pays
}

// runnable lists the variants that this processor runs, fastest first.
func runnable() []variant {
	all := append(tunedVariants(), variant{name: "portable", table: &C.portable_variant, runs: true, batch: 64})
	return slices.DeleteFunc(all, func(v variant) bool { return !v.runs })
}

func pickVariant(name string) (variant, error) {
	var names []string
	for _, v := range runnable() {
		if name == "" || name == v.name {
			return v, nil
		}
		names = append(names, v.name)
	}
	return variant{}, fmt.Errorf("this processor runs no CPU variant %q: set BEASTDB_CPU to %s, or unset it", name, strings.Join(names, " or "))
}

type backend struct {
	variant
	threads int
	pool    *C.pool
	pinner  runtime.Pinner // holds the Go slices that an operation points to, until it has run
	failure error          // kept for the next Read or Sample

	layout  layout
	scratch struct{ queries, scores, shares, sums, hidden, logits, segments, gathered, raised, rounded, lowered buffer }
}

// New starts a backend and its threads.
func New(options Options) (kernels.Backend, error) {
	picked, err := pickVariant(cmp.Or(options.Variant, os.Getenv("BEASTDB_CPU")))
	if err != nil {
		return nil, err
	}
	threads := cmp.Or(options.Threads, min(runtime.GOMAXPROCS(0), runtime.NumCPU(), maxThreads))
	if threads < 1 || threads > maxThreads {
		return nil, fmt.Errorf("threads must be from 1 to %d, not %d", maxThreads, threads)
	}
	pool, err := C.pool_start(C.int(threads))
	if pool == nil {
		return nil, fmt.Errorf("start %d threads: %w", threads, err)
	}
	return &backend{variant: picked, threads: threads, pool: pool}, nil
}

func (b *backend) Info() kernels.Info {
	return kernels.Info{Name: "cpu/" + b.name, Hardware: machine.Processor(), Precision: "bf16", Threads: b.threads, Batch: b.fullBatch()}
}

// fullBatch has enough rows to hide the reading of the weights behind arithmetic. That takes more
// as more threads share the memory's bandwidth; any more than that would only enlarge the cache.
func (b *backend) fullBatch() int { return min(b.batch, max(64, 32*b.threads)) }

func (*backend) FreeBytes() (int64, error) { return machine.FreeBytes() }

func (b *backend) Close() error {
	if b.pool != nil {
		C.pool_stop(b.pool)
		b.pool = nil
	}
	s := &b.scratch
	for _, scratch := range []*buffer{&s.queries, &s.scores, &s.shares, &s.sums, &s.hidden, &s.logits, &s.segments, &s.gathered, &s.raised, &s.rounded, &s.lowered} {
		scratch.Free()
	}
	return nil
}

// worthAThread is about how many vector operations pay for handing work to another thread.
const worthAThread = 1 << 13

// run does a task's items, each of which costs about so many vector operations.
func run[Op any](b *backend, task C.task, op *Op, items, cost int) {
	defer b.pinner.Unpin()
	if b.failure == nil {
		C.pool_run(b.pool, task, unsafe.Pointer(op), C.int(items), C.int(ceilDiv(worthAThread, max(1, cost))))
	}
}

// lend lets C see a slice, as elements of the same layout, during the next run.
func lend[To, From any](b *backend, values []From) *To {
	if len(values) == 0 {
		return nil
	}
	require(unsafe.Sizeof(*new(To)) == unsafe.Sizeof(values[0]), "Go and C disagree on a type's size")
	b.pinner.Pin(&values[0])
	return (*To)(unsafe.Pointer(&values[0]))
}

// require stops a caller's mistake here. In C it would corrupt memory and results.
func require(holds bool, mistake string) {
	if !holds {
		panic("cpu backend: " + mistake)
	}
}

func ceilDiv(a, b int) int    { return (a + b - 1) / b }
func roundUp(a, unit int) int { return ceilDiv(a, unit) * unit }
