package vectorfile

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	"beastdb/engine/internal/safetensors"
	"beastdb/kernels"
	"beastdb/schema/disk"
)

func tensorName(concept string, layer int) string { return fmt.Sprintf("%s.layer.%d", concept, layer) }

// layerName matches our own names, and the "layer.12", "layer_12" or "12" of a file for one concept.
var layerName = regexp.MustCompile(`(?s)^(?:(.+)\.layer\.|layers?[._]?)?(\d{1,6})$`)

func readSafetensors(data []byte) ([]tensor, error) {
	entries, err := safetensors.Read(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	var tensors []tensor
	for _, entry := range entries {
		values, err := decodeFloats(entry.Data, entry.Format, entry.Shape)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", entry.Name, err)
		}
		t := tensor{concept: entry.Name, shape: entry.Shape, values: values}
		if match := layerName.FindStringSubmatch(entry.Name); match != nil {
			layer, _ := strconv.Atoi(match[2])
			t.concept, t.layer = match[1], &layer
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

func writeSafetensors(path, model string, records []Record) error {
	var entries []safetensors.Tensor
	var body []byte
	for _, r := range records {
		start := int64(len(body))
		body = appendFloats(body, r.Components)
		entries = append(entries, safetensors.Tensor{
			Name: tensorName(r.Concept, r.Layer), Format: kernels.F32, Shape: []int{len(r.Components)}, Offsets: [2]int64{start, int64(len(body))},
		})
	}
	header, err := safetensors.Header(entries, map[string]string{"model": model, "layer_convention": Convention})
	if err != nil {
		return err
	}
	return disk.WriteFile(path, append(header, body...))
}
