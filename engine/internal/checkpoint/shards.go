package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"beastdb/engine/internal/safetensors"
	"beastdb/kernels"
)

// Shards are a checkpoint's open safetensors files. The zero value holds none.
type Shards struct {
	files   []*os.File
	tensors map[string]safetensors.Tensor // by their plain names
}

// ShardNames lists the files that model.safetensors.index.json names.
func ShardNames(index []byte) ([]string, error) {
	var parsed struct {
		Files map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(index, &parsed); err != nil {
		return nil, err
	}
	names := slices.Compact(slices.Sorted(maps.Values(parsed.Files)))
	if len(names) == 0 {
		return nil, errors.New("it lists no weights")
	}
	for _, name := range names {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("the shard %q is outside the checkpoint", name)
		}
	}
	return names, nil
}

// Add opens one more file and reads its header.
func (s *Shards) Add(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	s.files = append(s.files, file)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	tensors, err := safetensors.Read(file, info.Size())
	if s.tensors == nil {
		s.tensors = map[string]safetensors.Tensor{}
	}
	for _, t := range tensors {
		for name, part := range plainly(t) {
			if _, twice := s.tensors[name]; twice {
				return fmt.Errorf("%q is in another shard too", t.Name)
			}
			s.tensors[name] = part
		}
	}
	return err
}

// Tensor is a Lookup.
func (s *Shards) Tensor(name string, shape ...int) (kernels.Tensor, error) {
	found, ok := s.tensors[name]
	t := kernels.Tensor{Rows: 1, Cols: shape[len(shape)-1], Format: found.Format, Data: found.Data}
	if len(shape) == 2 {
		t.Rows = shape[0]
	}
	switch {
	case !ok:
		return t, fmt.Errorf("the weights lack %s", name)
	case t.Format != kernels.BF16 && t.Format != kernels.F16 && t.Format != kernels.F32:
		return t, fmt.Errorf("%s is stored as %q; weights must be BF16, F16 or F32, not quantised", name, t.Format)
	case !slices.Equal(found.Shape, shape):
		return t, fmt.Errorf("%s has the shape %v, but config.json implies %v", name, found.Shape, shape)
	case found.Data.Size() != int64(t.Rows)*int64(t.Cols*t.Format.Bytes()):
		return t, fmt.Errorf("%s is damaged: %d bytes do not fit its shape", name, found.Data.Size())
	}
	return t, nil
}

// Close closes the files.
func (s *Shards) Close() error {
	var err error
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	*s = Shards{}
	return err
}
