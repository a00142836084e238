//go:build cuda

package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"beastdb/kernels"
	"beastdb/kernels/cuda/internal/driver"
	"beastdb/kernels/internal/weights"
)

// formats is in the order of Format in device/copy.cuh.
var formats = []kernels.Format{kernels.BF16, kernels.F16, kernels.F32}

func (b *backend) NewMatrix(parts ...kernels.Tensor) (kernels.Matrix, error) {
	outputs, inputs, err := weights.Stacked(parts)
	if err != nil {
		return nil, err
	}
	matrix, err := b.newArray(outputs, outputs, inputs, halfBytes)
	if err != nil {
		return nil, err
	}
	err = weights.Each(parts, 0, outputs, func(part kernels.Tensor, _, _, done int) error {
		return b.load(matrix, done, part)
	})
	if err = cmp.Or(err, b.queue.Err()); err != nil {
		matrix.Free()
		return nil, err
	}
	return matrix, nil
}

// load sends a tensor as it is stored, a piece at a time, and rounds it on the card.
func (b *backend) load(matrix *array, firstRow int, part kernels.Tensor) error {
	rowBytes := part.Cols * part.Format.Bytes()
	if !slices.Contains(formats, part.Format) || rowBytes == 0 || rowBytes > driver.MaxFill {
		return fmt.Errorf("read weights: cannot load rows of %d %q elements", part.Cols, part.Format)
	}
	step := driver.MaxFill / rowBytes
	for row := 0; row < part.Rows; row += step {
		rows := min(step, part.Rows-row)
		raw := b.reserve(&b.lists[0], rows*rowBytes)
		if err := b.queue.Fill(raw, rows*rowBytes, func(piece []byte) error { return readRows(piece, part, row) }); err != nil {
			return err
		}
		b.convert(matrix.row(firstRow+row), raw, part.Format, rows*part.Cols)
	}
	return nil
}

// readRows reads on every core, since one cannot keep the bus busy.
func readRows(raw []byte, part kernels.Tensor, row int) error {
	rowBytes := part.Cols * part.Format.Bytes()
	errs := make([]error, runtime.GOMAXPROCS(0))
	share := divideUp(len(raw)/rowBytes, len(errs)) * rowBytes
	var readers sync.WaitGroup
	for i, piece := range slices.Collect(slices.Chunk(raw, share)) {
		readers.Go(func() {
			if n, err := part.Data.ReadAt(piece, int64(row*rowBytes+i*share)); n < len(piece) {
				errs[i] = fmt.Errorf("read weights: %w", err)
			}
		})
	}
	readers.Wait()
	return cmp.Or(errs...)
}

func (b *backend) convert(dst, src driver.Address, format kernels.Format, count int) {
	const blockElements = 4096
	b.queue.Launch("convert", divideUp(count, blockElements), 1, dst, src, slices.Index(formats, format), count)
}

func (b *backend) Embed(dst kernels.Buffer, table kernels.Matrix, tokens []int32, scale float32) {
	for _, token := range tokens {
		within(b, "token", token, table.Outputs())
	}
	width := table.Inputs()
	b.queue.Launch("embed", len(tokens), 1, b.use(dst, len(tokens), width, floatBytes), table.(*array).address,
		send(b, &b.lists[0], tokens), width, scale)
}

func (b *backend) MatMul(dst, src kernels.Buffer, weights kernels.Matrix, rows int) {
	outputs := weights.Outputs()
	b.use(dst, rows, outputs, floatBytes)
	b.use(src, rows, weights.Inputs(), halfBytes)
	to, from := dst.(*array), src.(*array)
	for row := 0; row < rows; row += b.tile {
		if row+b.tile <= to.rows {
			b.multiplyTile(to.row(row), outputs, from.row(row), weights)
			continue
		}
		// dst ends inside this tile.
		products := b.reserve(&b.products, b.tile*outputs*floatBytes)
		b.multiplyTile(products, outputs, from.row(row), weights)
		b.queue.Copy(to.row(row), products, int64((rows-row)*outputs*floatBytes))
	}
}

func (b *backend) multiplyTile(dst driver.Address, stride int, src driver.Address, weights kernels.Matrix) {
	b.multiplyRows(dst, stride, src, weights, b.tile)
}

func (b *backend) multiplyRows(dst driver.Address, stride int, src driver.Address, weights kernels.Matrix, rows int) {
	matrix := weights.(*array)
	b.queue.Multiply(driver.Product{
		Dst: dst, Stride: stride, Src: src, Weights: matrix.address,
		Rows: rows, Outputs: matrix.rows, Inputs: matrix.width, BF16: b.bf16,
	})
}
