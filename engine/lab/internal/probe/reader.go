package probe

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"beastdb/schema"
	"beastdb/schema/store"
)

// readBytes bounds the activations that one pass over the file brings into memory.
const readBytes = 256 << 20

// reader hands out each of a set's layers once. Layers lie interleaved in the file, where reading one costs as much
// as reading all, so it reads many at a time. The file is closed in between, and no writer waits for a fit.
type reader struct {
	set     Set
	db      *store.DB
	perPass int

	turn    sync.Mutex
	waiting map[int]map[string][]byte // by layer and trial
}

func newReader(set Set, db *store.DB, budget int) *reader {
	return &reader{set: set, db: db, perPass: max(1, budget/(2*set.Width*len(set.trials))), waiting: map[int]map[string][]byte{}}
}

func (r *reader) take(ctx context.Context, layer int) (*mat.Dense, error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.waiting[layer] == nil {
		first := slices.Index(r.set.Layers, layer) / r.perPass * r.perPass
		if err := r.read(ctx, r.set.Layers[first:min(first+r.perPass, len(r.set.Layers))]); err != nil {
			return nil, err
		}
	}
	defer delete(r.waiting, layer)
	matrix := mat.NewDense(len(r.set.trials), r.set.Width, nil)
	for i, t := range r.set.trials {
		row, packed := matrix.RawRowView(i), r.waiting[layer][t.ID]
		if len(packed) != 2*len(row) {
			return nil, fmt.Errorf("layer %d of trial %s has %d bytes, not %d", layer, t.ID, len(packed), 2*len(row))
		}
		for j := range row {
			row[j] = float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(packed[2*j:])) << 16))
		}
	}
	return matrix, nil
}

func (r *reader) read(ctx context.Context, layers []int) error {
	for _, layer := range layers {
		r.waiting[layer] = map[string][]byte{}
	}
	err := r.db.View(ctx, func(tx *store.Tx) error {
		return store.Each(tx, schema.Statement("activations_between_layers"), []any{layers[0], layers[len(layers)-1], r.set.trialIDs()}, func(a schema.Activation) error {
			if residuals, wanted := r.waiting[a.Layer]; wanted {
				residuals[a.TrialID] = a.Residual
			}
			return nil
		})
	})
	if err != nil {
		clear(r.waiting)
	}
	return err
}
