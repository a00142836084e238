package checkpoint

import (
	"cmp"
	"fmt"
	"slices"

	"beastdb/kernels"
)

const (
	embeddingName = "model.embed_tokens.weight"
	headName      = "lm_head.weight"
)

// Lookup finds the tensor of that name, which must have that shape. A vector comes as one row.
type Lookup func(name string, shape ...int) (kernels.Tensor, error)

// Assemble gives each tensor its role. It asks for every tensor that c needs, once, in a fixed order.
func Assemble(c Config, lookup Lookup) (*Weights, error) {
	return (&assembler{Config: c, lookup: lookup}).weights()
}

// assembler keeps the first error, so that the mapping reads as a list.
type assembler struct {
	Config
	lookup Lookup
	// adapt, unless nil, gives a module's low-rank update, or a zero one.
	adapt func(m module, inputs int) (update, error)
	err   error
}

// A module is a linear layer, as the checkpoint names it.
type module struct {
	name    string
	outputs int
}

func (a *assembler) weights() (*Weights, error) {
	w := &Weights{Embedding: []kernels.Tensor{a.tensor(embeddingName, a.Vocabulary, a.Width)}}
	for layer := range a.Layers {
		prefix := fmt.Sprintf("model.layers.%d.", layer)
		b := a.norms(prefix)
		a.attention(&b, prefix+"self_attn.")
		if slices.Contains(a.Mixture.Layers, layer) {
			a.mixture(&b, prefix+"mlp.")
		} else {
			a.feedForward(&b, prefix+"mlp.")
		}
		w.Blocks = append(w.Blocks, b)
	}
	w.FinalNorm = a.norm("model.norm", a.Width)
	if !a.Tied {
		w.Head = []kernels.Tensor{a.tensor(headName, a.Vocabulary, a.Width)}
	}
	if a.err != nil {
		return nil, a.err
	}
	return w, nil
}

func (a *assembler) norms(prefix string) (b Block) {
	norm := func(name string) []float32 { return a.norm(prefix+name+"_layernorm", a.Width) }
	if !a.NormsOutputs {
		b.AttentionNorm, b.FeedForwardNorm = norm("input"), norm("post_attention")
		return b
	}
	b.AttentionOutNorm, b.FeedForwardOutNorm = norm("post_attention"), norm("post_feedforward")
	if a.NormsInputs {
		b.AttentionNorm, b.FeedForwardNorm = norm("input"), norm("pre_feedforward")
	}
	return b
}

func (a *assembler) attention(b *Block, prefix string) {
	queries, keys := a.Heads*a.HeadSize, a.KVHeads*a.HeadSize
	modules := []module{{prefix + "q_proj", queries}, {prefix + "k_proj", keys}, {prefix + "v_proj", keys}}
	if a.Fused {
		modules = []module{{prefix + "qkv_proj", queries + 2*keys}}
	}
	b.QKV, b.Out = a.linear(a.Width, modules...), a.linear(queries, module{prefix + "o_proj", a.Width})
	if a.TurnedSize < a.HeadSize && a.err == nil {
		b.QKV.Parts, b.QKV.Widen = a.pairUp(b.QKV.Parts), a.pairUp(b.QKV.Widen)
	}
	if a.QKVBias {
		for _, m := range modules {
			b.QKVBias = append(b.QKVBias, a.vector(m.name+".bias", m.outputs)...)
		}
	}
	if a.NormsHeads {
		queries, keys = a.HeadSize, a.HeadSize
	}
	if a.NormsHeads || a.NormsAcrossHeads {
		b.QueryNorm, b.KeyNorm = a.norm(prefix+"q_norm", queries), a.norm(prefix+"k_norm", keys)
	}
}

// pairUp reorders each query and key head of a fused matrix, so that an element which turns has its partner
// half a head on. No score changes, since queries and keys move alike.
func (a *assembler) pairUp(fused []kernels.Tensor) (parts []kernels.Tensor) {
	turned, still, heads := a.TurnedSize/2, (a.HeadSize-a.TurnedSize)/2, a.Heads+a.KVHeads
	for _, t := range fused {
		for head := range heads {
			at := head * a.HeadSize
			parts = append(parts, t.Slice(at, turned), t.Slice(at+2*turned, still), t.Slice(at+turned, turned), t.Slice(at+2*turned+still, still))
		}
		parts = append(parts, t.Slice(heads*a.HeadSize, a.KVHeads*a.HeadSize))
	}
	return parts
}

func (a *assembler) feedForward(b *Block, prefix string) {
	modules := []module{{prefix + "gate_proj", a.FeedForward}, {prefix + "up_proj", a.FeedForward}}
	if a.Fused {
		modules = []module{{prefix + "gate_up_proj", 2 * a.FeedForward}}
	}
	b.GateUp, b.Down = a.linear(a.Width, modules...), a.linear(a.FeedForward, module{prefix + "down_proj", a.Width})
}

func (a *assembler) mixture(b *Block, prefix string) {
	b.Router = a.linear(a.Width, module{prefix + "gate", a.Mixture.Experts})
	inner := a.Mixture.FeedForward
	for expert := range a.Mixture.Experts {
		name := func(module string) string { return fmt.Sprintf("%sexperts.%d.%s.weight", prefix, expert, module) }
		b.Experts = append(b.Experts, Expert{
			GateUp: []kernels.Tensor{a.tensor(name("gate_proj"), inner, a.Width), a.tensor(name("up_proj"), inner, a.Width)},
			Down:   []kernels.Tensor{a.tensor(name("down_proj"), a.Width, inner)},
		})
	}
}

// linear stacks modules that read the same input.
func (a *assembler) linear(inputs int, modules ...module) (l Linear) {
	updates := make([]update, len(modules))
	for i, m := range modules {
		l.Parts = append(l.Parts, a.tensor(m.name+".weight", m.outputs, inputs))
		if a.adapt != nil && a.err == nil {
			updates[i], a.err = a.adapt(m, inputs)
		}
	}
	l.Narrow, l.Widen = stack(modules, updates)
	return l
}

func (a *assembler) tensor(name string, shape ...int) kernels.Tensor {
	t, err := a.lookup(name, shape...)
	a.err = cmp.Or(a.err, err)
	return t
}

func (a *assembler) vector(name string, size int) []float32 {
	t := a.tensor(name, size)
	if a.err != nil {
		return nil
	}
	values := make([]float32, size)
	a.err = t.ReadRows(values, 0)
	return values
}

func (a *assembler) norm(module string, size int) []float32 {
	weights := a.vector(module+".weight", size)
	if a.NormsStoredLessOne {
		for i := range weights {
			weights[i]++
		}
	}
	return weights
}
