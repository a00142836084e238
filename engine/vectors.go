package engine

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"beastdb/kernels"
)

// A vectorTable numbers the vectors of one Run by their content, so that requests which inject equal
// vectors can share a prompt, and those which inject different ones never do.
type vectorTable struct {
	rows      [][]float32
	norms     []float64
	byAddress map[*float32]int32
	byContent map[[sha256.Size]byte]int32
	units     map[int32]int32 // from a row to that of its unit vector
}

func newVectorTable() *vectorTable {
	return &vectorTable{byAddress: map[*float32]int32{}, byContent: map[[sha256.Size]byte]int32{}, units: map[int32]int32{}}
}

func (t *vectorTable) row(vector []float32) int32 {
	if row, ok := t.byAddress[&vector[0]]; ok {
		return row
	}
	content := sha256.Sum256(bytesOf(vector))
	row, ok := t.byContent[content]
	if !ok {
		row = int32(len(t.rows))
		t.rows, t.norms = append(t.rows, vector), append(t.norms, Norm(vector))
		t.byContent[content] = row
	}
	t.byAddress[&vector[0]] = row
	return row
}

// rowFor gives the row that the kernels need for an injection.
func (t *vectorTable) rowFor(injection Injection) int32 {
	row := t.row(injection.Vector)
	if !injection.projects() {
		return row
	}
	if _, known := t.units[row]; !known {
		unit := make([]float32, len(injection.Vector))
		for i, component := range injection.Vector {
			unit[i] = float32(float64(component) / t.norms[row])
		}
		t.units[row] = t.row(unit)
	}
	return t.units[row]
}

func (i Injection) projects() bool { return i.Op == ProjectOut || i.Op == Cap }

func (t *vectorTable) upload(backend kernels.Backend, width int) (kernels.Buffer, error) {
	const rowsPerWrite = 256
	buffer, err := backend.NewBuffer(max(1, len(t.rows)), width, kernels.Float32)
	if err != nil {
		return nil, fmt.Errorf("make room for %d vectors: %w", len(t.rows), err)
	}
	for first := 0; first < len(t.rows); first += rowsPerWrite {
		backend.Write(buffer, first, slices.Concat(t.rows[first:min(first+rowsPerWrite, len(t.rows))]...))
	}
	return buffer, nil
}

// Norm is the Euclidean length of a vector.
func Norm(vector []float32) float64 { return math.Sqrt(dot(vector, vector)) }

func dot(a, b []float32) (sum float64) {
	for i, component := range a {
		sum += float64(component) * float64(b[i])
	}
	return sum
}

func bytesOf[T float32 | int32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}
