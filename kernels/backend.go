// Package kernels defines the operations that a transformer's forward pass needs from a device.
// Package ref says in plain Go what each one computes; cpu and cuda make them fast.
package kernels

// Backend runs coarse operations on a flat batch of rows, one row per token. Only beastdb's own
// packages implement it, so it may gain methods.
//
// Every operation keeps three promises:
//   - A row's result depends on that row's inputs alone: not on its index, its neighbours, the
//     number of rows or threads, or which cache pages it shares.
//   - Rows that an operation is not asked about are left as they are in a Float32 buffer that it
//     updates in place, and are otherwise unspecified.
//   - Overflow is never hidden: a NaN or infinity in a row reaches that row's Outcome, and no other.
//
// Operations may be queued. They take effect in order, are done with their slice arguments when
// they return, and report a failure from the next Read or Sample. One goroutine calls at a time.
type Backend interface {
	Info() Info
	// FreeBytes is the memory that is left for matrices, buffers and caches.
	FreeBytes() (int64, error)

	NewBuffer(rows, width int, kind Kind) (Buffer, error)
	// NewMatrix stacks the parts' rows into one weight matrix, laid out as the backend likes.
	NewMatrix(parts ...Tensor) (Matrix, error)
	NewCache(shape CacheShape) (Cache, error)

	// Write fills whole rows of dst, from the given row on.
	Write(dst Buffer, row int, values []float32)
	// Read waits for all queued work, then fetches whole rows of src, from the given row on.
	Read(values []float32, src Buffer, row int) error
	// CopyRows copies rows between two Float32 buffers of one width.
	CopyRows(dst, src Buffer, moves []Move)
	// CopyPages copies pages, in every layer. No page is both a source and a target.
	CopyPages(cache Cache, moves []Move)

	// Begin says which sequences the rows of the following Rotate and Attend calls belong to.
	// The first span holds the first rows, and so on.
	Begin(spans []Span)
	// Embed sets row i of the Float32 buffer dst to scale times row tokens[i] of the table.
	Embed(dst Buffer, table Matrix, tokens []int32, scale float32)
	// MatMul sets the first rows of the Float32 buffer dst to src times the transposed weights.
	MatMul(dst, src Buffer, weights Matrix, rows int)
	Adapt(op Adapt)
	Residual(op Residual)
	Normalise(op Normalise)
	Rotate(op Rotate)
	Attend(op Attend)
	Gate(op Gate)
	Mix(op Mix)
	// Sample waits for all queued work and returns one Outcome per draw.
	Sample(op Sample) ([]Outcome, error)

	// Close releases the device. Buffers, matrices and caches are freed before it.
	Close() error
}

// Info describes a backend for the record that is kept with each trial.
type Info struct {
	// Name is the backend and its variant, such as "cpu/avx2". Equal names give equal bits on the CPU.
	Name string
	// Hardware is the processor or card, as its maker names it.
	Hardware string
	// Precision is the format of weights, cache and operands: "bf16", "fp16" or "fp32".
	// Sums and the residual stream are float32 everywhere.
	Precision string
	// Threads is how many CPU threads compute, or 0 on a GPU.
	Threads int
	// Batch is the number of decoding rows past which the device gains little speed.
	Batch int
}

// ElementBytes is the size of one weight or one cached value.
func (i Info) ElementBytes() int64 {
	if i.Precision == "fp32" {
		return 4
	}
	return 2
}

// Kind says how a buffer may be stored.
type Kind int

const (
	// Float32 buffers keep their values exactly.
	Float32 Kind = iota
	// Operand buffers feed MatMul and Sample, and may round to the backend's precision.
	Operand
)

// Buffer is a rows-by-width array on the device. Its contents start unspecified.
type Buffer interface {
	Rows() int
	Width() int
	Free()
}

// Matrix is a weight matrix with one row per output, as checkpoints store it.
type Matrix interface {
	Outputs() int
	Inputs() int
	Free()
}

// PageSize is the number of positions in a cache page. A sequence's page i holds its positions
// from i*PageSize on.
const PageSize = 16

// A head's size is a multiple of HeadSizeStep, up to MaxHeadSize.
const (
	HeadSizeStep = 16
	MaxHeadSize  = 256
)

// CacheShape is the size of a key-value cache.
type CacheShape struct {
	Layers, Pages, KVHeads, HeadSize int
}

// Cache holds keys and values. Slots past a row's position may hold anything, NaN too.
type Cache interface {
	Shape() CacheShape
	Free()
}

// Move names one row or page to copy.
type Move struct{ To, From int32 }

// Span is a run of rows that hold consecutive positions of one sequence.
type Span struct {
	Position int // of the first row
	Rows     int
	// Pages covers every position up to the last row's. Spans may share pages that none of them
	// writes to; those that do tend to be neighbours.
	Pages []int32
}
