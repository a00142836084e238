package vectorfile

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// llama.cpp's Python package gguf wrote this file: direction.3 in half precision, direction.2 as zeros, and direction.1.
const controlVector = "testdata/control.gguf"

var controlOptions = Options{Layers: 4, Width: 2, Unnamed: "cat"}

func TestControlVectorsKeepTheirLayers(t *testing.T) {
	want := []Record{{"cat", 3, []float32{5, 6}}, {"cat", 1, []float32{3, 4}}}
	if got, err := Read(controlVector, controlOptions); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	path := filepath.Join(t.TempDir(), "out.GGUF")
	if err := Write(path, Model{Family: "llama"}, ForGGUF(path, append(want, Record{"cat", 0, []float32{1, 2}}))); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path, Options{Layers: 4, Width: 2}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("our own file gives %v, %v", got, err)
	}
	if err := Write(path, Model{}, append(want, Record{"dog", 1, []float32{1, 2}})); err == nil || !strings.Contains(err.Error(), "--concept") {
		t.Errorf("two concepts give %v", err)
	}
}

func TestDamagedControlVectorsAreRefused(t *testing.T) {
	whole, err := os.ReadFile(controlVector)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := readGGUF(bytes.Replace(whole, []byte("controlvector"), []byte("another model"), 1)); err == nil || !strings.Contains(err.Error(), "not a control vector") {
		t.Errorf("a model gives %v", err)
	}
	for cut := range len(bytes.TrimRight(whole, "\x00")) {
		if _, err := readGGUF(whole[:cut]); err == nil {
			t.Errorf("read the first %d bytes", cut)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		data := bytes.Clone(whole)
		copy(data[rapid.IntRange(0, len(data)-1).Draw(t, "at"):], rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 9, 0x7f, 0xff}), 1, 8).Draw(t, "damage"))
		tensors, _ := readGGUF(data)
		for _, read := range tensors {
			if len(read.values) > len(data) {
				t.Fatalf("%d values from %d bytes", len(read.values), len(data))
			}
		}
	})
}
