// Package vectorfile reads and writes steering vectors as safetensors, npy and GGUF files.
package vectorfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beastdb/engine"
	"beastdb/kernels"
	"beastdb/schema"
)

// Convention says what a layer's number means. Every file that we write carries it.
const Convention = "layer L is the residual stream as block L hands it on, counting from 0, before any final norm"

const maxFileBytes = 2 << 30

// Record is one vector.
type Record struct {
	Concept    string    `db:"concept"`
	Layer      int       `db:"layer"`
	Components []float32 `db:"components"`
}

// Options describe the model that the vectors must fit, and supply what a file leaves unsaid.
type Options struct {
	Layers, Width int
	Concept       string // of a file that holds one concept
	Unnamed       string // the concept of vectors whose names give none
	Layer         *int   // of vectors whose names give none
}

// tensor is a named array of any format.
type tensor struct {
	concept string
	layer   *int
	shape   []int
	values  []float32
}

// Read gives the vectors of a file, each checked against the model.
func Read(path string, options Options) ([]Record, error) {
	records, err := read(path, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return records, nil
}

func read(path string, options Options) ([]Record, error) {
	format, err := formatOf(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil {
		return nil, errors.Unwrap(err)
	} else if info.Size() > maxFileBytes {
		return nil, errors.New("the file is over the limit of 2 GiB: is it a checkpoint?")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	var tensors []tensor
	switch format {
	case npyEnding:
		tensors, err = readNPY(data, path+indexSuffix)
	case ggufEnding:
		tensors, err = readGGUF(data)
	default:
		tensors, err = readSafetensors(data)
	}
	if err != nil {
		return nil, err
	}
	if options.Concept != "" && slices.ContainsFunc(tensors, func(t tensor) bool { return t.concept != tensors[0].concept }) {
		return nil, errors.New("it holds several concepts, so --concept cannot name it")
	}
	var records []Record
	for _, t := range tensors {
		more, err := t.records(options)
		if err != nil {
			return nil, err
		}
		records = append(records, more...)
	}
	return records, check(records, options)
}

func (t tensor) records(options Options) ([]Record, error) {
	t.concept = cmp.Or(options.Concept, t.concept, options.Unnamed)
	if t.concept == "" {
		return nil, errors.New("it does not name its concept: give `beastdb vectors import` a --concept")
	}
	if t.layer != nil && options.Layer != nil && *t.layer != *options.Layer {
		return nil, fmt.Errorf("%q is of layer %d, but --layer says %d", t.concept, *t.layer, *options.Layer)
	}
	if t.layer == nil {
		t.layer = options.Layer
	}
	if len(t.shape) == 0 || t.shape[len(t.shape)-1] != options.Width {
		return nil, fmt.Errorf("%q has shape %v, but the model's width is %d", t.concept, t.shape, options.Width)
	}
	switch rows := len(t.values) / options.Width; {
	case rows == 1 && t.layer != nil:
		return []Record{{t.concept, *t.layer, t.values}}, nil
	case rows == 1 && options.Layers != 1:
		return nil, fmt.Errorf("%q does not say its layer: name it %q, or give `beastdb vectors import` a --layer", t.concept, tensorName(t.concept, 0))
	case t.layer != nil:
		return nil, fmt.Errorf("%q has shape %v, but a vector of one layer must have one row", t.concept, t.shape)
	case rows == options.Layers+1:
		return nil, fmt.Errorf("%q has %d rows for %d layers: if row 0 is the embeddings, as in transformers' hidden_states, drop it", t.concept, rows, options.Layers)
	case rows != options.Layers || !slices.Contains(t.shape, rows):
		return nil, fmt.Errorf("%q has shape %v, but a stack must have a row for each of the model's %d layers", t.concept, t.shape, options.Layers)
	}
	var records []Record
	for row := range slices.Chunk(t.values, options.Width) {
		records = append(records, Record{t.concept, len(records), row})
	}
	return records, nil
}

func check(records []Record, options Options) error {
	if len(records) == 0 {
		return errors.New("it holds no vectors")
	}
	seen := map[string]bool{}
	for _, r := range records {
		name := tensorName(r.Concept, r.Layer)
		switch norm := engine.Norm(r.Components); {
		case r.Layer < 0 || r.Layer >= options.Layers:
			return fmt.Errorf("%q is of layer %d, but the model's are 0 to %d", r.Concept, r.Layer, options.Layers-1)
		case math.IsNaN(norm) || math.IsInf(norm, 0):
			return fmt.Errorf("%q holds a value that is not finite at layer %d", r.Concept, r.Layer)
		case norm == 0:
			return fmt.Errorf("%q is all zeros at layer %d, so injecting it would do nothing", r.Concept, r.Layer)
		case seen[name]:
			return fmt.Errorf("%q has two vectors for layer %d", r.Concept, r.Layer)
		}
		seen[name] = true
	}
	return nil
}

// SHA256 hashes the components.
func (r Record) SHA256() string {
	return fmt.Sprintf("%x", sha256.Sum256(appendFloats(nil, r.Components)))
}

// Row gives the vector as it is stored. Its id depends on the model and the content, not on the file.
func (r Record) Row(modelID string) schema.Vector {
	recipe, _ := json.Marshal(map[string]any{
		"kind": "imported", "model": modelID, "concept": r.Concept, "layer": r.Layer,
		"sha256": r.SHA256(),
	})
	id := sha256.Sum256(recipe)
	return schema.Vector{
		ID: fmt.Sprintf("%x", id[:16]), ModelID: modelID, Kind: "imported", Concept: r.Concept, Layer: r.Layer,
		Recipe: string(recipe), Norm: engine.Norm(r.Components), Components: r.Components,
	}
}

// Model is what a file says of the model that its vectors belong to.
type Model struct {
	Name   string `db:"model"`
	Family string `db:"family"`
}

// Write saves vectors of one width. An npy file gets an index beside it, which names its rows.
func Write(path string, model Model, records []Record) error {
	format, err := formatOf(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	switch format {
	case npyEnding:
		return writeNPY(path, model.Name, records)
	case ggufEnding:
		return writeGGUF(path, model.Family, records)
	}
	return writeSafetensors(path, model.Name, records)
}

const (
	npyEnding         = ".npy"
	ggufEnding        = ".gguf"
	safetensorsEnding = ".safetensors"
)

func formatOf(path string) (string, error) {
	format := strings.ToLower(filepath.Ext(path))
	if format != npyEnding && format != ggufEnding && format != safetensorsEnding {
		return "", errors.New("a vector file's name must end in .safetensors, .npy or .gguf")
	}
	return format, nil
}

func appendFloats(data []byte, values []float32) []byte {
	for _, x := range values {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
	}
	return data
}

const f64 kernels.Format = "F64"

var elementSizes = map[kernels.Format]int{f64: 8, kernels.F32: 4, kernels.F16: 2, kernels.BF16: 2}

func decodeFloats(data *io.SectionReader, format kernels.Format, shape []int) ([]float32, error) {
	size := elementSizes[format]
	if size == 0 {
		return nil, fmt.Errorf("its values are of type %q, not little-endian floats", format)
	}
	count := 1.0 // a float, which a forged shape cannot overflow
	for _, n := range shape {
		count *= float64(max(n, 0))
	}
	if count*float64(size) != float64(data.Size()) {
		return nil, fmt.Errorf("%d bytes do not fit shape %v: the file is cut short or damaged", data.Size(), shape)
	}
	values := make([]float32, int(count))
	if format != f64 {
		return values, kernels.Tensor{Format: format, Data: data}.ReadRows(values, 0)
	}
	wide := make([]float64, len(values))
	err := binary.Read(data, binary.LittleEndian, wide)
	for i, x := range wide {
		values[i] = float32(x)
	}
	return values, err
}
