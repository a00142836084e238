package vectorfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const metadataKey = "__metadata__"

type tensorEntry struct {
	Dtype   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

func tensorName(concept string, layer int) string { return fmt.Sprintf("%s.layer.%d", concept, layer) }

// layerName matches our own names, and the "layer.12", "layer_12" or "12" of a file for one concept.
var layerName = regexp.MustCompile(`(?s)^(?:(.+)\.layer\.|layers?[._]?)?(\d{1,6})$`)

func readSafetensors(data []byte) ([]tensor, error) {
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > uint64(len(data)-8) {
		return nil, errors.New("it is not a safetensors file, or is cut short")
	}
	start := 8 + int(binary.LittleEndian.Uint64(data))
	var header map[string]json.RawMessage
	if err := json.Unmarshal(data[8:start], &header); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	delete(header, metadataKey)
	body := data[start:]
	type namedEntry struct {
		name string
		tensorEntry
	}
	var entries []namedEntry
	for name, text := range header {
		entry := namedEntry{name: name}
		if err := json.Unmarshal(text, &entry.tensorEntry); err != nil {
			return nil, fmt.Errorf("the header of %q is damaged: %w", name, err)
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b namedEntry) int {
		return cmp.Or(a.Offsets[0]-b.Offsets[0], strings.Compare(a.name, b.name))
	})
	var tensors []tensor
	end := 0
	for _, entry := range entries {
		if entry.Offsets[0] < end || entry.Offsets[1] < entry.Offsets[0] || entry.Offsets[1] > len(body) {
			return nil, fmt.Errorf("%q lies outside the file or in another tensor: the file is cut short or damaged", entry.name)
		}
		end = entry.Offsets[1]
		values, err := decodeFloats(body[entry.Offsets[0]:end], entry.Dtype, entry.Shape)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", entry.name, err)
		}
		t := tensor{concept: entry.name, shape: entry.Shape, values: values}
		if match := layerName.FindStringSubmatch(entry.name); match != nil {
			layer, _ := strconv.Atoi(match[2])
			t.concept, t.layer = match[1], &layer
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

func writeSafetensors(path, model string, records []Record) error {
	entries := map[string]any{metadataKey: map[string]string{"model": model, "layer_convention": Convention}}
	var body []byte
	for _, r := range records {
		start := len(body)
		body = appendFloats(body, r.Components)
		entries[tensorName(r.Concept, r.Layer)] = tensorEntry{"F32", []int{len(r.Components)}, [2]int{start, len(body)}}
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	header = append(header, strings.Repeat(" ", -len(header)&7)...)
	return os.WriteFile(path, slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, body), 0o666)
}
