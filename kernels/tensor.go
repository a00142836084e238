package kernels

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/x448/float16"
)

// Format is how a checkpoint stores a tensor's elements, in safetensors' spelling.
type Format string

// The formats that weights may come in, all little-endian.
const (
	BF16 Format = "BF16"
	F16  Format = "F16"
	F32  Format = "F32"
)

// Bytes is the size of one element.
func (f Format) Bytes() int {
	if f == F32 {
		return 4
	}
	return 2
}

// Tensor is a row-major matrix in a checkpoint. Backends read it a few rows at a time, from any
// goroutine, so that no second copy of the weights is ever in memory.
type Tensor struct {
	Rows, Cols int
	Format     Format
	Data       io.ReaderAt
}

// Slice is some rows of the tensor, from the given row on.
func (t Tensor) Slice(row, rows int) Tensor {
	rowBytes := int64(t.Cols * t.Format.Bytes())
	t.Rows, t.Data = rows, io.NewSectionReader(t.Data, int64(row)*rowBytes, int64(rows)*rowBytes)
	return t
}

// ReadRows fills values with whole rows, from the given row on.
func (t Tensor) ReadRows(values []float32, row int) error {
	size := t.Format.Bytes()
	raw := make([]byte, len(values)*size)
	if n, err := t.Data.ReadAt(raw, int64(row)*int64(t.Cols*size)); n < len(raw) {
		return fmt.Errorf("read weights: %w", err)
	}
	switch t.Format {
	case BF16:
		for i := range values {
			values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	case F16:
		for i := range values {
			values[i] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*i:])).Float32()
		}
	case F32:
		for i := range values {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	default:
		return fmt.Errorf("read weights: unknown format %q", t.Format)
	}
	return nil
}
