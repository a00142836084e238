// Package safetensors reads and writes the layout of a safetensors file, for checkpoints and vectors alike.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"beastdb/kernels"
)

const (
	maxHeader   = 100_000_000 // the format's own limit
	metadataKey = "__metadata__"
)

// Tensor is one array of a file.
type Tensor struct {
	Name    string            `json:"-"`
	Format  kernels.Format    `json:"dtype"`
	Shape   []int             `json:"shape"`
	Offsets [2]int64          `json:"data_offsets"`
	Data    *io.SectionReader `json:"-"`
}

// RefusePointer names the stub that Git leaves in place of a large file, given a file's first bytes.
func RefusePointer(start []byte) error {
	if bytes.HasPrefix(start, []byte("version https://git-lfs")) {
		return errors.New("it is a Git LFS pointer, not the file itself; run `git lfs pull` in its folder")
	}
	return nil
}

// Read lists the tensors in the order of their data, none of which it reads.
func Read(file io.ReaderAt, size int64) ([]Tensor, error) {
	var start [32]byte
	if _, err := file.ReadAt(start[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(start[:])
	if length > maxHeader {
		return nil, cmp.Or(RefusePointer(start[:]), errors.New("it is not a safetensors file"))
	}
	body, cutShort := 8+int64(length), fmt.Errorf("it is cut short at %d bytes; fetch it again", size)
	if body > size {
		return nil, cutShort
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.NewSectionReader(file, 8, int64(length))).Decode(&header); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	delete(header, metadataKey)
	var tensors []Tensor
	for name, entry := range header {
		t := Tensor{Name: name}
		if err := json.Unmarshal(entry, &t); err != nil {
			return nil, fmt.Errorf("its header is damaged at %q", name)
		}
		tensors = append(tensors, t)
	}
	slices.SortFunc(tensors, func(a, b Tensor) int {
		return cmp.Or(slices.Compare(a.Offsets[:], b.Offsets[:]), strings.Compare(a.Name, b.Name))
	})
	end := int64(0)
	for i, t := range tensors {
		from, to := t.Offsets[0], t.Offsets[1]
		if from < end || to < from {
			return nil, fmt.Errorf("its header is damaged at %q", t.Name)
		}
		if to > size-body {
			return nil, cutShort
		}
		tensors[i].Data, end = io.NewSectionReader(file, body+from, to-from), to
	}
	return tensors, nil
}

// Header gives the bytes that go before the tensors' data.
func Header(tensors []Tensor, metadata map[string]string) ([]byte, error) {
	entries := map[string]any{metadataKey: metadata}
	for _, t := range tensors {
		entries[t.Name] = t
	}
	header, err := json.Marshal(entries)
	header = append(header, strings.Repeat(" ", -len(header)&7)...)
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), err
}
