package vectorfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"beastdb/kernels"
	"beastdb/schema/disk"
)

// A control vector is a GGUF file with a tensor direction.N for each layer. repeng and llama.cpp add it to the output
// of block N, counting from 0, which is our layer N. llama.cpp refuses direction.0.
const (
	ggufMagic        = "GGUF"
	ggufArchitecture = "controlvector"
	ggufPrefix       = "direction."
	ggufAlignment    = 32

	ggufUint32, ggufString, ggufArray = 4, 8, 9
)

var (
	// ggufSizes has the bytes of each type of value whose size is fixed.
	ggufSizes   = map[uint32]uint64{0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}
	ggufFormats = map[uint32]kernels.Format{0: kernels.F32, 1: kernels.F16, 28: f64, 30: kernels.BF16}

	errDamagedGGUF = errors.New("its GGUF header is cut short or damaged")
)

// A ggufReader gives zeros once it has run out.
type ggufReader struct {
	rest    []byte
	damaged bool
}

func (r *ggufReader) take(n uint64) (head []byte) {
	if r.damaged || n > uint64(len(r.rest)) {
		r.damaged = true
		return make([]byte, 8)
	}
	head, r.rest = r.rest[:n], r.rest[n:]
	return head
}

func (r *ggufReader) uint32() uint32 { return binary.LittleEndian.Uint32(r.take(4)) }
func (r *ggufReader) uint64() uint64 { return binary.LittleEndian.Uint64(r.take(8)) }
func (r *ggufReader) text() string   { return string(r.take(r.uint64())) }

// value gives a text or a uint32, and passes over any other.
func (r *ggufReader) value(kind uint32) any {
	switch kind {
	case ggufString:
		return r.text()
	case ggufUint32:
		return r.uint32()
	case ggufArray:
		kind, count := r.uint32(), r.uint64()
		r.damaged = r.damaged || kind == ggufArray
		for ; count > 0 && !r.damaged; count-- {
			r.value(kind)
		}
	default:
		r.damaged = r.damaged || ggufSizes[kind] == 0
		r.take(ggufSizes[kind])
	}
	return nil
}

type ggufTensor struct {
	name           string
	shape          []int
	kind           uint32
	offset, values uint64
}

func (r *ggufReader) tensor() ggufTensor {
	t := ggufTensor{name: r.text(), values: 1}
	for n := r.uint32(); n > 0 && !r.damaged; n-- {
		extent := min(r.uint64(), maxFileBytes)
		t.shape, t.values = slices.Insert(t.shape, 0, int(extent)), min(t.values*extent, maxFileBytes)
		r.damaged = r.damaged || n > 4
	}
	t.kind, t.offset = r.uint32(), r.uint64()
	return t
}

func readGGUF(data []byte) (tensors []tensor, err error) {
	r := &ggufReader{rest: data}
	if magic, version := string(r.take(4)), r.uint32(); magic != ggufMagic || version < 2 || version > 3 {
		return nil, errors.New("it is not a little-endian GGUF file of version 2 or 3")
	}
	count, keys := r.uint64(), map[string]any{}
	for n := r.uint64(); n > 0 && !r.damaged; n-- {
		key := r.text()
		keys[key] = r.value(r.uint32())
	}
	var entries []ggufTensor
	for ; count > 0 && !r.damaged; count-- {
		entries = append(entries, r.tensor())
	}
	if r.damaged {
		return nil, errDamagedGGUF
	}
	if architecture := keys["general.architecture"]; architecture != nil && architecture != ggufArchitecture {
		return nil, fmt.Errorf("it holds a model or adapter of architecture %.40q, not a control vector", architecture)
	}
	alignment, _ := keys["general.alignment"].(uint32)
	body := data[min(len(data), aligned(len(data)-len(r.rest), int(cmp.Or(alignment, ggufAlignment)))):]
	concept, _ := keys["beastdb.concept"].(string)
	for _, entry := range entries {
		t, err := entry.read(body)
		if err != nil {
			return nil, fmt.Errorf("%.40q: %w", entry.name, err)
		}
		// Some writers fill the layers that they leave alone with zeros.
		if slices.ContainsFunc(t.values, func(value float32) bool { return value != 0 }) {
			t.concept = concept
			tensors = append(tensors, t)
		}
	}
	return tensors, nil
}

func (t ggufTensor) read(body []byte) (tensor, error) {
	layer, err := strconv.Atoi(strings.TrimPrefix(t.name, ggufPrefix))
	if err != nil || !strings.HasPrefix(t.name, ggufPrefix) {
		return tensor{}, fmt.Errorf("a control vector's tensors are called %sLAYER", ggufPrefix)
	}
	format, known := ggufFormats[t.kind]
	if !known {
		return tensor{}, errors.New("it is quantised, and only floats are read")
	}
	stored := body[min(t.offset, uint64(len(body))):]
	size := min(t.values*uint64(elementSizes[format]), uint64(len(stored)))
	values, err := decodeFloats(io.NewSectionReader(bytes.NewReader(stored), 0, int64(size)), format, t.shape)
	return tensor{layer: &layer, shape: t.shape, values: values}, err
}

func aligned(n, alignment int) int { return (n + alignment - 1) / alignment * alignment }

// ForGGUF leaves out layer 0 if the path is that of a GGUF file, which llama.cpp would refuse with it.
func ForGGUF(path string, records []Record) []Record {
	if format, _ := formatOf(path); format != ggufEnding {
		return records
	}
	return slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return r.Layer == 0 })
}

func writeGGUF(path, family string, records []Record) error {
	switch {
	case len(records) == 0:
		return errors.New("a GGUF control vector starts at layer 1, and these vectors are of layer 0")
	case slices.ContainsFunc(records, func(r Record) bool { return r.Concept != records[0].Concept }):
		return errors.New("a GGUF control vector holds one concept: pick it with --concept")
	}
	order := binary.LittleEndian
	text := func(data []byte, s string) []byte { return append(order.AppendUint64(data, uint64(len(s))), s...) }
	padded := func(data []byte) []byte {
		return append(data, make([]byte, aligned(len(data), ggufAlignment)-len(data))...)
	}
	keys := [][2]string{{"general.architecture", ggufArchitecture}, {"controlvector.model_hint", family}, {"beastdb.concept", records[0].Concept}}

	header := order.AppendUint32([]byte(ggufMagic), 3)
	header = order.AppendUint64(order.AppendUint64(header, uint64(len(records))), uint64(len(keys)+1))
	for _, key := range keys {
		header = text(order.AppendUint32(text(header, key[0]), ggufString), key[1])
	}
	header = order.AppendUint32(order.AppendUint32(text(header, "controlvector.layer_count"), ggufUint32), uint32(len(records)))
	var body []byte
	for _, r := range records {
		const dimensions, float32Type = 1, 0
		header = order.AppendUint64(order.AppendUint32(text(header, fmt.Sprint(ggufPrefix, r.Layer)), dimensions), uint64(len(r.Components)))
		header = order.AppendUint64(order.AppendUint32(header, float32Type), uint64(len(body)))
		body = padded(appendFloats(body, r.Components))
	}
	return disk.WriteFile(path, append(padded(header), body...))
}
