package checkpoint

import (
	"encoding/binary"
	"errors"

	"beastdb/kernels"
)

// An update adds scale times the product of widen and narrow to a module's weights. The zero value adds nothing.
type update struct {
	narrow, widen kernels.Tensor
	scale         float32
}

// stack makes one update of those of stacked modules. The narrow halves stack too, and each wide half reads only its own.
func stack(modules []module, updates []update) (narrow, widen []kernels.Tensor) {
	rank := 0
	for _, u := range updates {
		if u.narrow.Rows > 0 {
			narrow, rank = append(narrow, u.narrow), rank+u.narrow.Rows
		}
	}
	for i, first := 0, 0; rank > 0 && i < len(updates); i++ {
		widen = append(widen, kernels.Tensor{Rows: modules[i].outputs, Cols: rank, Format: kernels.F32, Data: padded{updates[i], first, rank}})
		first += updates[i].narrow.Rows
	}
	return narrow, widen
}

// padded reads as float32 rows of zeros, with an update's scaled wide half from the first column on.
type padded struct {
	update
	first, columns int
}

func (p padded) ReadAt(raw []byte, offset int64) (int, error) {
	rowBytes, own := 4*p.columns, p.widen.Cols
	if len(raw)%rowBytes != 0 || offset%int64(rowBytes) != 0 {
		return 0, errors.New("an adapter is read in whole rows")
	}
	rows := len(raw) / rowBytes
	values, spread := make([]float32, rows*own), make([]float32, rows*p.columns)
	if own > 0 {
		if err := p.widen.ReadRows(values, int(offset/int64(rowBytes))); err != nil {
			return 0, err
		}
	}
	for i, value := range values {
		spread[i/own*p.columns+p.first+i%own] = p.scale * value
	}
	return binary.Encode(raw, binary.LittleEndian, spread)
}
