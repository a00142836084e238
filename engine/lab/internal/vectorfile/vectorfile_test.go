package vectorfile

import (
	"encoding/binary"
	"flag"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still give another

func TestRoundTrip(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var records []Record
		for _, concept := range rapid.SliceOfNDistinct(rapid.StringN(1, 8, -1), 1, 4, rapid.ID).Draw(t, "concepts") {
			components := append(rapid.SliceOfN(rapid.Float32(), 2, 2).Draw(t, "components"), 1)
			records = append(records, Record{concept + rapid.SampledFrom([]string{"", ".layer.3"}).Draw(t, "ending"), rapid.IntRange(0, 4).Draw(t, "layer"), components})
		}
		path := filepath.Join(folder, "v"+rapid.SampledFrom([]string{npyEnding, safetensorsEnding}).Draw(t, "format"))
		if err := Write(path, Model{Name: "m"}, records); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, Options{Layers: 5, Width: 3}); err != nil || !reflect.DeepEqual(got, records) {
			t.Fatalf("got %v, %v", got, err)
		}
		data, _ := os.ReadFile(path)
		_ = os.WriteFile(path, data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")], 0o666)
		if _, err := Read(path, Options{Layers: 5, Width: 3}); err == nil {
			t.Fatal("read a file that was cut short")
		}
	})
}

func floats(values ...float32) string { return string(appendFloats(nil, values)) }

func npyFile(dtype, order, shape, body string) string {
	header := "{'descr': '" + dtype + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n"
	return string(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))) + header + body
}

func safetensorsFile(header, body string) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + body
}

func TestOtherPeoplesFiles(t *testing.T) {
	stack := []Record{{"cat", 0, []float32{1, 2}}, {"cat", 1, []float32{3, 4}}, {"cat", 2, []float32{5, 6}}}
	for name, c := range map[string]struct {
		content, concept string
		layer            *int
		want             any // records, or part of an error
	}{
		"stack.npy":           {npyFile("<f4", "False", "(3, 2)", floats(1, 2, 3, 4, 5, 6)), "cat", nil, stack},
		"columns.npy":         {npyFile("<f4", "True", "(3, 2)", floats(1, 3, 5, 2, 4, 6)), "cat", nil, stack},
		"half.npy":            {npyFile("<f2", "False", "(2,)", "\x00\xc1\x01\x00"), "cat", new(1), []Record{{"cat", 1, []float32{-2.5, 0x1p-24}}}},
		"bf.safetensors":      {safetensorsFile(`{"layer.1":{"dtype":"BF16","shape":[1,2],"data_offsets":[0,4]}}`, "\x40\x40\x80\x40"), "cat", nil, stack[1:2]},
		"all.safetensors":     {safetensorsFile(`{"cat":{"dtype":"F32","shape":[3,2],"data_offsets":[0,24]}}`, floats(1, 2, 3, 4, 5, 6)), "", nil, stack},
		"hidden.npy":          {npyFile("<f4", "False", "(4, 2)", floats(1, 2, 3, 4, 5, 6, 7, 8)), "cat", nil, "embeddings"},
		"double.npy":          {npyFile("<f8", "False", "(2,)", "\x00\x00\x00\x00\x00\x00\x08\x40\x00\x00\x00\x00\x00\x00\x10\x40"), "cat", new(1), stack[1:2]},
		"lfs.safetensors":     {"version https://git-lfs.github.com/spec/v1\n", "cat", nil, "Git LFS pointer"},
		"overlap.safetensors": {safetensorsFile(`{"0":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},"1":{"dtype":"F32","shape":[2],"data_offsets":[4,12]}}`, floats(1, 2, 3)), "cat", nil, "damaged"},
		"wide.npy":            {npyFile("<f4", "False", "(3,)", floats(1, 2, 3)), "cat", new(0), "width is 2"},
		"deep.npy":            {npyFile("<f4", "False", "(2,)", floats(1, 2)), "cat", new(3), "0 to 2"},
		"nameless.npy":        {npyFile("<f4", "False", "(2,)", floats(1, 2)), "", new(0), "--concept"},
		"layerless.npy":       {npyFile("<f4", "False", "(2,)", floats(1, 2)), "cat", nil, "--layer"},
		"nan.npy":             {npyFile("<f4", "False", "(2,)", floats(1, float32(math.NaN()))), "cat", new(0), "not finite"},
		"zero.npy":            {npyFile("<f4", "False", "(2,)", floats(0, 0)), "cat", new(0), "all zeros"},
		"pickle.npy":          {npyFile("|O", "False", "(2,)", "anything"), "cat", new(0), `"|O"`},
		"torch.pt":            {"", "cat", new(0), ".safetensors, .npy or .gguf"},
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(c.content), 0o666); err != nil {
			t.Fatal(err)
		}
		got, err := Read(path, Options{Layers: 3, Width: 2, Concept: c.concept, Layer: c.layer})
		if text, fails := c.want.(string); fails && (err == nil || !strings.Contains(err.Error(), text)) || !fails && !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestIDFollowsContentAndModel(t *testing.T) {
	a, b := Record{"cat", 1, []float32{1, 2}}, Record{"cat", 1, []float32{1, 3}}
	if id := a.Row("m").ID; id == b.Row("m").ID || id == a.Row("other").ID {
		t.Error("different vectors share an id")
	}
}
