package profile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"beastdb/kernels"
)

// Ceiling is the most FLOP/s that the device gives. A backend that cannot run its bare arithmetic is
// held to its own best matrix product.
func Ceiling(backend kernels.Backend) (float64, error) {
	if direct, ok := backend.(interface{ Ceiling() float64 }); ok {
		return direct.Ceiling(), nil
	}
	// A device that a small batch fills would take far too long over a large product.
	return bestProduct(backend, min(4096, 8*backend.Info().Batch))
}

// bestProduct times the product of two square matrices.
func bestProduct(backend kernels.Backend, size int) (best float64, err error) {
	// Zeros would flatter a card, which draws less power on them and clocks higher.
	row, packed := make([]float32, size), []byte(nil)
	for i := range row {
		row[i] = rand.Float32() - 0.5
		packed = binary.LittleEndian.AppendUint16(packed, uint16(math.Float32bits(row[i])>>16))
	}
	weights, err := backend.NewMatrix(kernels.Tensor{Rows: size, Cols: size, Format: kernels.BF16, Data: bytes.NewReader(bytes.Repeat(packed, size))})
	if err != nil {
		return 0, err
	}
	defer weights.Free()
	src, err := backend.NewBuffer(size, size, kernels.Operand)
	if err != nil {
		return 0, err
	}
	defer src.Free()
	dst, err := backend.NewBuffer(size, size, kernels.Float32)
	if err != nil {
		return 0, err
	}
	defer dst.Free()
	backend.Write(src, 0, slices.Repeat(row, size))

	const tries, repeats = 5, 20
	for range tries {
		began := time.Now()
		for range repeats {
			backend.MatMul(dst, src, weights, size)
		}
		if err := backend.Read(row, dst, 0); err != nil {
			return 0, err
		}
		best = max(best, repeats*productFLOPs(weights, size)/time.Since(began).Seconds())
	}
	return best, nil
}
