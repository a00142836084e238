package engine

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"beastdb/engine/internal/checkpoint"
	"beastdb/engine/internal/synthetic"
	"beastdb/kernels"
)

var tinyFamilies = []string{"tiny-qwen3", "tiny-qwen2", "tiny-phi3", "tiny-llama", "tiny-gemma2"}

type jsonObject = map[string]any

// draft is a random checkpoint that a test alters, and then saves as a Hugging Face folder.
type draft struct {
	t       testing.TB
	files   map[string]jsonObject
	tensors map[string]draftTensor
	shards  int
	adapter map[string]draftTensor
}

type draftTensor struct {
	format kernels.Format
	shape  []int
	data   []byte
}

func noError(t fatal, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encodeJSON(t testing.TB, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	noError(t, err)
	return data
}

// newDraft starts from a random shape, with some keys of its config changed.
func newDraft(t testing.TB, shape string, changes jsonObject) *draft {
	t.Helper()
	model, err := synthetic.New(shape)
	noError(t, err)
	d := &draft{t: t, files: map[string]jsonObject{}, tensors: map[string]draftTensor{}, shards: 1}
	for _, name := range []string{"config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"} {
		data, err := model.Read(t.Context(), name)
		noError(t, err)
		file := jsonObject{}
		noError(t, json.Unmarshal(data, &file))
		d.files[name] = file
	}
	maps.Copy(d.files["config.json"], changes)
	if _, old := changes["rope_scaling"]; old {
		delete(d.files["config.json"], "rope_parameters")
	}
	config, _, err := checkpoint.ParseConfig(encodeJSON(t, d.files["config.json"]))
	noError(t, err)
	_, err = checkpoint.Assemble(config, func(name string, shape ...int) (kernels.Tensor, error) {
		tensor, err := model.Tensor(name, shape...)
		noError(t, err)
		data := make([]byte, 2*tensor.Rows*tensor.Cols)
		_, err = io.ReadFull(io.NewSectionReader(tensor.Data, 0, int64(len(data))), data)
		d.tensors[name] = draftTensor{tensor.Format, shape, data}
		return tensor, err
	})
	noError(t, err)
	return d
}

// smallDraft is quick to write and to hash.
func smallDraft(t testing.TB, shape string) *draft {
	t.Helper()
	return newDraft(t, shape, jsonObject{"num_hidden_layers": 1, "intermediate_size": 16})
}

// convert stores the same values in another format. As F16 they must be normal numbers.
func (d *draft) convert(format kernels.Format) {
	for name, tensor := range d.tensors {
		var data []byte
		for pair := range slices.Chunk(tensor.data, 2) {
			bits := uint32(binary.LittleEndian.Uint16(pair)) << 16
			if format == kernels.F32 {
				data = binary.LittleEndian.AppendUint32(data, bits)
				continue
			}
			rebiased := math.Float32bits(math.Float32frombits(bits) * 0x1p-112)
			data = binary.LittleEndian.AppendUint16(data, uint16(bits>>16&0x8000|rebiased>>13&0x7fff))
		}
		d.tensors[name] = draftTensor{format, tensor.shape, data}
	}
}

func (d *draft) save() string {
	d.t.Helper()
	dir := filepath.Join(d.t.TempDir(), "my-model")
	d.saveIn(dir)
	return dir
}

func (d *draft) saveIn(dir string) {
	d.t.Helper()
	noError(d.t, os.MkdirAll(dir, 0o777))
	write := func(name string, data []byte) { noError(d.t, os.WriteFile(filepath.Join(dir, name), data, 0o666)) }
	for name, file := range d.files {
		write(name, encodeJSON(d.t, file))
	}
	index := map[string]string{}
	for shard := range d.shards {
		file := "model.safetensors"
		if d.shards > 1 {
			file = fmt.Sprintf("model-%d.safetensors", shard+1)
		}
		own := map[string]draftTensor{}
		for i, name := range slices.Sorted(maps.Keys(d.tensors)) {
			if i%d.shards == shard {
				own[name], index[name] = d.tensors[name], file
			}
		}
		write(file, encodeTensors(d.t, own))
	}
	if d.adapter != nil {
		write(adapterWeightsFile, encodeTensors(d.t, d.adapter))
	}
	if d.shards > 1 {
		write("model.safetensors.index.json", encodeJSON(d.t, jsonObject{"weight_map": index}))
	}
}

func encodeTensors(t testing.TB, tensors map[string]draftTensor) []byte {
	header := jsonObject{"__metadata__": jsonObject{"format": "pt"}}
	var body []byte
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		tensor := tensors[name]
		header[name] = jsonObject{"dtype": tensor.format, "shape": tensor.shape, "data_offsets": []int{len(body), len(body) + len(tensor.data)}}
		body = append(body, tensor.data...)
	}
	text := encodeJSON(t, header)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, body)
}

// fetchError is what stops a checkpoint from being opened and fetched.
func fetchError(t *testing.T, name string) error {
	c, err := Open(t.Context(), name)
	if err == nil {
		defer c.Close()
		_, err = c.Fetch(t.Context(), nil)
	}
	return err
}

// openFetched opens and fetches a checkpoint for the length of a test.
func openFetched(t testing.TB, name string) (c *Checkpoint, id string) {
	t.Helper()
	c, err := Open(t.Context(), name)
	noError(t, err)
	t.Cleanup(func() { c.Close() })
	id, err = c.Fetch(t.Context(), nil)
	noError(t, err)
	return c, id
}
