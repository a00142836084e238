//go:build cuda

package cuda

import "beastdb/kernels"

// stage is scratch memory in the shape of a buffer, for a part of a compound operation.
func (b *backend) stage(s *scratch, rows, width, element int) *array {
	return &array{b.queue, b.reserve(s, rows*width*element), rows, width, element}
}

func (b *backend) Adapt(op kernels.Adapt) {
	rank, outputs := op.Narrow.Outputs(), op.Widen.Outputs()
	b.use(op.Dst, op.Rows, outputs, floatBytes)
	b.use(op.Src, op.Rows, op.Narrow.Inputs(), halfBytes)
	b.use(op.Widen, outputs, rank, halfBytes)
	lowered, rounded := b.reserve(&b.lowered, b.tile*rank*floatBytes), b.reserve(&b.rounded, b.tile*rank*halfBytes)
	products := b.reserve(&b.products, b.tile*outputs*floatBytes)
	for row := 0; row < op.Rows; row += b.tile {
		b.multiplyTile(lowered, rank, op.Src.(*array).row(row), op.Narrow)
		b.convert(rounded, lowered, kernels.F32, b.tile*rank)
		b.multiplyTile(products, outputs, rounded, op.Widen)
		b.queue.Launch("accumulate", min(b.tile, op.Rows-row), 1, op.Dst.(*array).row(row), products, outputs)
	}
}

// portion is Portion in device/compound.cuh.
type portion struct {
	slot   int32
	weight float32
}

// Mix gives each expert a run of slots, in whole tiles, and each pick one of its expert's slots.
func (b *backend) Mix(op kernels.Mix) {
	if op.Rows == 0 {
		return
	}
	// An expert gets a small part of the rows, so its tile is smaller too.
	tile := max(8, b.tile/8)
	perRow, groups := len(op.Picks)/op.Rows, make([][]int, len(op.Experts))
	for i, pick := range op.Picks[:op.Rows*perRow] {
		if !within(b, "expert", pick.Expert, len(groups)) {
			return
		}
		groups[pick.Expert] = append(groups[pick.Expert], i)
	}
	var tiles []kernels.Expert
	moves, portions := make([]kernels.Move, op.Rows*perRow), make([]portion, op.Rows*perRow)
	for expert, group := range groups {
		for i, pick := range group {
			if i%tile == 0 {
				tiles = append(tiles, op.Experts[expert])
			}
			slot := int32((len(tiles)-1)*tile + i%tile)
			moves[pick], portions[pick] = kernels.Move{To: slot, From: int32(pick / perRow)}, portion{slot, op.Picks[pick].Weight}
		}
	}

	slots, width, inner := len(tiles)*tile, op.Out.Width(), op.Experts[0].Down.Inputs()
	gathered, raised := b.stage(&b.gathered, slots, width, halfBytes), b.stage(&b.products, slots, 2*inner, floatBytes)
	gated, lowered := b.stage(&b.rounded, slots, inner, halfBytes), b.stage(&b.lowered, slots, width, floatBytes)
	b.queue.Launch("copyHalves", len(moves), 1, gathered.address, b.use(op.In, op.Rows, width, halfBytes), send(b, &b.lists[0], moves), width)
	for i, expert := range tiles {
		b.use(expert.GateUp, 2*inner, width, halfBytes)
		b.multiplyRows(raised.row(i*tile), 2*inner, gathered.row(i*tile), expert.GateUp, tile)
	}
	b.Gate(kernels.Gate{Rows: slots, Out: gated, GateUp: raised, Activation: op.Activation})
	for i, expert := range tiles {
		b.use(expert.Down, width, inner, halfBytes)
		b.multiplyRows(lowered.row(i*tile), width, gated.row(i*tile), expert.Down, tile)
	}
	b.queue.Launch("blend", op.Rows, 1, b.use(op.Out, op.Rows, width, floatBytes), lowered.address, send(b, &b.lists[0], portions), perRow, width)
}
