//go:build cuda

package cuda

import (
	_ "embed"
	"fmt"

	"gorgonia.org/cu"

	"beastdb/kernels"
	"beastdb/kernels/cuda/internal/driver"
	"beastdb/kernels/cuda/internal/plan"
)

var (
	//go:embed ptx/bf16.ptx
	bf16PTX string
	//go:embed ptx/fp16.ptx
	fp16PTX string
)

const (
	oldestCapability = 75
	bf16Capability   = 80
	// batchTiles is enough rows that launches and the host's work between steps matter little.
	batchTiles = 4
)

type backend struct {
	queue *driver.Queue
	card  Card
	bf16  bool
	// tile is the number of rows in every matrix product. cuBLAS picks its kernel, and so the order
	// of its sums, by shape: one shape for each weight keeps the batch out of a row's result.
	tile int

	// From Begin. The plan is made by the first Attend, which knows the heads.
	rows                   []plan.Row
	pages                  []int32
	lastPage, lastPosition int
	attention              plan.Attention

	places, firstVisits, visits scratch // last from one Begin to the next
	lists                       [3]scratch
	gathered, products, words   scratch
	rounded, lowered            scratch
}

// New opens a card.
func New(options Options) (kernels.Backend, error) {
	system, err := Survey()
	if err != nil {
		return nil, err
	}
	if options.Device < 0 || options.Device >= len(system.Cards) {
		return nil, fmt.Errorf("there is no GPU %d: the driver shows %d, numbered from 0", options.Device, len(system.Cards))
	}
	card := system.Cards[options.Device]
	if card.Capability < oldestCapability {
		return nil, fmt.Errorf("%s is too old: it has compute capability %.1f, and beastdb needs 7.5 or later", card.Name, float64(card.Capability)/10)
	}
	b := &backend{card: card, bf16: card.Capability >= bf16Capability && !options.FP16, tile: tileRows(card)}
	ptx := fp16PTX
	if b.bf16 {
		ptx = bf16PTX
	}
	device, err := cu.GetDevice(options.Device)
	if err != nil {
		return nil, fmt.Errorf("open the GPU: %w", err)
	}
	if b.queue, err = driver.Open(device, ptx); err != nil {
		return nil, err
	}
	return b, nil
}

// tileRows gives each multiprocessor about one 128-by-128 piece of a product 2,048 wide, unless a
// tile of logits would then take much of the card's memory.
func tileRows(card Card) int {
	const gib = 1 << 30
	switch {
	case card.Multiprocessors >= 128 && card.Bytes >= 64*gib:
		return 1024
	case card.Multiprocessors >= 64 && card.Bytes >= 32*gib:
		return 512
	case card.Multiprocessors >= 64:
		return 256
	case card.Multiprocessors >= 8:
		return 128
	default:
		return 8
	}
}

func (b *backend) Info() kernels.Info {
	precision := "fp16"
	if b.bf16 {
		precision = "bf16"
	}
	return kernels.Info{
		Name: fmt.Sprintf("cuda/sm_%d", b.card.Capability), Hardware: b.card.Name,
		Precision: precision, Batch: batchTiles * b.tile,
	}
}

func (b *backend) FreeBytes() (int64, error) { return b.queue.FreeBytes() }

func (b *backend) Close() error {
	for _, s := range append(b.lists[:], b.places, b.firstVisits, b.visits, b.gathered, b.products, b.words, b.rounded, b.lowered) {
		b.queue.Free(s.address)
	}
	return b.queue.Close()
}

// within stops the queue unless 0 <= index < count. The host checks every index that it sends,
// because on a card a wrong one reads other memory in silence.
func within[Index int | int32](b *backend, what string, index Index, count int) bool {
	if index < 0 || int(index) >= count {
		b.queue.Fail(fmt.Errorf("%s %d is out of range: there are %d", what, index, count))
		return false
	}
	return true
}

func divideUp(count, step int) int { return (count + step - 1) / step }
func roundUp(count, step int) int  { return divideUp(count, step) * step }
