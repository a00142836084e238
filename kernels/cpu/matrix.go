package cpu

// #include "kernels.h"
import "C"

import (
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"beastdb/kernels"
	"beastdb/kernels/internal/weights"
)

// matrix is weights in the layout of kernels.h, padded with zeros to whole blocks and pairs.
type matrix struct {
	region
	outputs, inputs int
}

func (m *matrix) Outputs() int { return m.outputs }
func (m *matrix) Inputs() int  { return m.inputs }
func (m *matrix) pairs() int   { return ceilDiv(m.inputs, 2) }
func (m *matrix) blocks() int  { return ceilDiv(m.outputs, C.BLOCK) }

func (m *matrix) block(index int) []C.uint32_t {
	return view[C.uint32_t](m.bytes)[index*m.pairs()*C.BLOCK:][:m.pairs()*C.BLOCK]
}

func (b *backend) NewMatrix(parts ...kernels.Tensor) (kernels.Matrix, error) {
	outputs, inputs, err := weights.Stacked(parts)
	if err != nil {
		return nil, err
	}
	m := &matrix{outputs: outputs, inputs: inputs}
	if m.region, err = allocate(4 * m.blocks() * m.pairs() * C.BLOCK); err != nil {
		return nil, err
	}
	// Threads take about a huge page at a time, so that they do not wait on each other's faults.
	share := ceilDiv(hugePage, 4*m.pairs()*C.BLOCK)
	var taken atomic.Int64
	var packers errgroup.Group
	for range min(b.threads, ceilDiv(m.blocks(), share)) {
		packers.Go(func() error {
			staging := make([]uint16, C.BLOCK*inputs)
			for {
				first := int(taken.Add(int64(share))) - share
				if first >= m.blocks() {
					return nil
				}
				for block := first; block < min(first+share, m.blocks()); block++ {
					if err := m.pack(block, parts, staging); err != nil {
						return err
					}
				}
			}
		})
	}
	if err := packers.Wait(); err != nil {
		m.Free()
		return nil, err
	}
	return m, nil
}

func (m *matrix) pack(block int, parts []kernels.Tensor, staging []uint16) error {
	outputs := min(C.BLOCK, m.outputs-block*C.BLOCK)
	err := weights.Each(parts, block*C.BLOCK, outputs, func(part kernels.Tensor, row, rows, done int) error {
		return readBF16(staging[done*m.inputs:][:rows*m.inputs], part, row)
	})
	if err == nil {
		C.pack_block(&m.block(block)[0], (*C.uint16_t)(&staging[0]), C.int(outputs), C.int(m.inputs))
	}
	return err
}

func readBF16(dst []uint16, tensor kernels.Tensor, row int) error {
	if tensor.Format == kernels.BF16 {
		if n, err := tensor.Data.ReadAt(view[byte](dst), 2*int64(row)*int64(tensor.Cols)); n < 2*len(dst) {
			return fmt.Errorf("read weights: %w", err)
		}
		return nil
	}
	values := make([]float32, len(dst))
	err := tensor.ReadRows(values, row)
	narrow(dst, values)
	return err
}

func (*backend) Embed(dst kernels.Buffer, table kernels.Matrix, tokens []int32, scale float32) {
	m, f := table.(*matrix), dst.(*buffer)
	require(f.width == m.inputs && f.element == 4, "a buffer does not fit the embedding")
	for i, token := range tokens {
		require(token >= 0 && int(token) < m.outputs, "a token is outside the vocabulary")
		out, block := view[float32](f.row(i)), view[uint16](m.block(int(token)/C.BLOCK))
		strip, lane := int(token)%C.BLOCK/C.STRIP, int(token)%C.STRIP
		for first := 0; first < m.pairs(); first += C.CHUNK {
			pairs := min(C.CHUNK, m.pairs()-first)
			column := block[2*(first*C.BLOCK+strip*pairs*C.STRIP+lane):]
			for j := range min(2*pairs, m.inputs-2*first) {
				out[2*first+j] = scale * widen(column[j&^1*C.STRIP+j&1])
			}
		}
	}
}

func (b *backend) MatMul(dst, src kernels.Buffer, weights kernels.Matrix, rows int) {
	m := weights.(*matrix)
	b.multiply(C.matmul_op{dst: b.shaped(dst, rows, m.outputs, kernels.Float32), src: b.shaped(src, rows, m.inputs, kernels.Operand)}, m, rows)
}

// multiply fills in the rest of an operation that names its buffers, and runs it.
func (b *backend) multiply(op C.matmul_op, m *matrix, rows int) {
	if rows == 0 {
		return
	}
	// Rows are cut into bands only where there are too few blocks to keep every thread busy.
	const itemsPerThread, leastTiles = 4, 4
	tile := int(b.table.tile_rows)
	bandRows := max(leastTiles*tile, roundUp(ceilDiv(rows, ceilDiv(itemsPerThread*b.threads, m.blocks())), tile))
	bands := ceilDiv(rows, bandRows)
	op.weights, op.pairs, op.rows, op.band_rows, op.bands = &m.block(0)[0], C.int(m.pairs()), C.int(rows), C.int(bandRows), C.int(bands)
	run(b, b.table.matmul, &op, m.blocks()*bands, 8*m.pairs()*max(tile, min(rows, bandRows)))
}
