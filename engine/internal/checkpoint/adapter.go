package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"beastdb/kernels"
)

// peftPrefix is what PEFT puts before the base model's own names.
const peftPrefix = "base_model.model."

// Adapter is a LoRA adapter. Its updates stay apart from the weights, since rounding their sum to
// 16 bits would wipe out a small one.
type Adapter struct {
	AdapterConfig
	Shards
}

// Assemble is the function of that name, for the adapted model of a base whose config is c.
func (a *Adapter) Assemble(c Config, base Lookup) (*Weights, error) {
	w, _, err := a.assemble(c, base)
	return w, err
}

// Identify checks that every tensor has its place in the base model, and hashes them with their scales.
// It needs none of the base's weights.
func (a *Adapter) Identify(ctx context.Context, c Config) (string, error) {
	_, scales, err := a.assemble(c, func(_ string, shape ...int) (kernels.Tensor, error) {
		return kernels.Tensor{Cols: shape[len(shape)-1], Format: kernels.F32, Data: zeros{}}, nil
	})
	if err != nil {
		return "", err
	}
	if len(scales) == 0 {
		return "", errors.New("it holds no weights for the language model")
	}
	for _, name := range slices.Sorted(maps.Keys(a.tensors)) {
		if _, used := scales[name]; !used {
			return "", fmt.Errorf("it holds %q, which is not supported: a LoRA may adapt attention, dense feed-forward layers "+
				"and routers of the %s base; merge any other with PEFT's merge_and_unload", a.tensors[name].Name, c.Family)
		}
	}
	names := slices.Sorted(maps.Keys(scales))
	digests, err := a.hash(ctx, names)
	return a.sum(fmt.Sprintln("lora", a.Unties(), scales), names, digests), err
}

// assemble also gives the scale of each tensor of the adapter that it used.
func (a *Adapter) assemble(c Config, base Lookup) (*Weights, map[string]float32, error) {
	scales := map[string]float32{}
	adapted := assembler{Config: c}
	adapted.Tied = c.Tied && !a.Unties()
	adapted.lookup = func(name string, shape ...int) (kernels.Tensor, error) {
		if _, replaced := a.tensors[name]; replaced {
			scales[name] = 1
			return a.Tensor(name, shape...)
		}
		if name == headName && c.Tied {
			name = embeddingName
		}
		return base(name, shape...)
	}
	adapted.adapt = func(m module, inputs int) (u update, err error) {
		narrow, widen := m.name+".lora_A.weight", m.name+".lora_B.weight"
		stored, ok := a.tensors[narrow]
		if !ok {
			return u, nil
		}
		name := strings.TrimSuffix(strings.TrimPrefix(stored.Name, peftPrefix), ".lora_A.weight")
		if a.passesOver(name) {
			return u, fmt.Errorf("it adapts %s, which adapter_config.json does not target", name)
		}
		rank, scale := a.rankAndScale(name)
		if rank < 1 || !slices.Equal(stored.Shape, []int{rank, inputs}) {
			return u, fmt.Errorf("%s has the shape %v, but its rank and the base model imply %v", narrow, stored.Shape, []int{rank, inputs})
		}
		u.scale, scales[narrow], scales[widen] = scale, 1, scale
		if u.narrow, err = a.Tensor(narrow, rank, inputs); err == nil {
			u.widen, err = a.Tensor(widen, m.outputs, rank)
		}
		return u, err
	}
	w, err := adapted.weights()
	return w, scales, err
}

type zeros struct{}

func (zeros) ReadAt(raw []byte, _ int64) (int, error) {
	clear(raw)
	return len(raw), nil
}
