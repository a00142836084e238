package checkpoint

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"beastdb/kernels"
)

// Limits far past any published model, so that a damaged config cannot exhaust memory.
const (
	maxLayers  = 1 << 10
	maxExperts = 1 << 12
	maxSize    = 1 << 24
)

// unsupported holds the keys that ask for arithmetic which the decoder does not do.
type unsupported struct {
	Architectures   []string       `json:"architectures"`
	AttentionBias   bool           `json:"attention_bias"`
	FeedForwardBias bool           `json:"mlp_bias"`
	HeadBias        bool           `json:"lm_head_bias"`
	Interleaved     bool           `json:"rope_interleaved"`
	Bidirectional   bool           `json:"use_bidirectional_attention"`
	Causal          *bool          `json:"is_causal"`
	Chunk           int            `json:"attention_chunk_size"`
	Clip            float64        `json:"clip_qkv"`
	PerLayer        map[string]any `json:"per_layer_config"`
	Quantisation    map[string]any `json:"quantization_config"`
	MLXQuantisation map[string]any `json:"quantization"`
}

func (u *unsupported) refusal(layout Layout) error {
	if u.Quantisation != nil || u.MLXQuantisation != nil {
		return errors.New("the checkpoint is quantised, which changes the activations under study; use the original weights")
	}
	for _, name := range u.Architectures {
		if strings.Contains(name, "For") && !strings.HasSuffix(name, "ForCausalLM") && !strings.HasSuffix(name, "ForConditionalGeneration") {
			return fmt.Errorf("the architecture %q does not generate text", name)
		}
	}
	for _, feature := range []struct {
		key string
		on  bool
	}{
		{"attention_bias", u.AttentionBias && !layout.QKVBias},
		{"mlp_bias", u.FeedForwardBias},
		{"lm_head_bias", u.HeadBias},
		{"rope_interleaved", u.Interleaved},
		{"use_bidirectional_attention", u.Bidirectional},
		{"is_causal = false", u.Causal != nil && !*u.Causal},
		{"attention_chunk_size", u.Chunk != 0},
		{"clip_qkv", u.Clip != 0},
		{"per_layer_config", len(u.PerLayer) > 0},
	} {
		if feature.on {
			return fmt.Errorf("%s is not supported", feature.key)
		}
	}
	return nil
}

func (f *fields) checkSizes() error {
	type size struct {
		key         string
		value, most int
	}
	sizes := []size{
		{"num_hidden_layers", f.Layers, maxLayers},
		{"hidden_size", f.Width, maxSize},
		{"intermediate_size", f.FeedForward, maxSize},
		{"num_attention_heads", f.Heads, maxSize},
		{"num_key_value_heads", f.KVHeads, f.Heads},
		{"head_dim", f.HeadSize, kernels.MaxHeadSize},
		{"vocab_size", f.Vocabulary, maxSize},
		{"max_position_embeddings", f.MaxPositions, math.MaxInt32},
	}
	if f.mixes() {
		sizes = append(sizes, size{"num_experts", f.Experts, maxExperts}, size{"num_experts_per_tok", f.ExpertsPerToken, f.Experts},
			size{"moe_intermediate_size", f.ExpertFeedForward, maxSize}, size{"decoder_sparse_step", f.SparseStep, maxLayers})
	}
	for _, s := range sizes {
		if s.value < 1 || s.value > s.most {
			return fmt.Errorf("%s is %d, but must be from 1 to %d", s.key, s.value, s.most)
		}
	}
	switch {
	case f.Heads%f.KVHeads != 0:
		return fmt.Errorf("num_key_value_heads is %d, which does not divide the %d attention heads", f.KVHeads, f.Heads)
	case f.HeadSize%kernels.HeadSizeStep != 0:
		return fmt.Errorf("head_dim is %d, but must be a multiple of %d", f.HeadSize, kernels.HeadSizeStep)
	case f.Epsilon <= 0:
		return errors.New("rms_norm_eps must be positive")
	case f.gemma && f.QueryScalar <= 0:
		return errors.New("query_pre_attn_scalar must be positive")
	case f.Family == "gemma3_text" && f.AttentionSoftCap != nil:
		return errors.New("attn_logit_softcapping is not supported in Gemma 3")
	case f.LayerTypes != nil && len(f.LayerTypes) != f.Layers:
		return fmt.Errorf("layer_types lists %d layers of %d", len(f.LayerTypes), f.Layers)
	case f.Turns != nil && len(f.Turns) < f.Layers:
		return fmt.Errorf("no_rope_layers lists %d layers of %d", len(f.Turns), f.Layers)
	}
	return nil
}
