package checkpoint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A family is what transformers knows of a model_type, beyond what a config says.
type family struct {
	Layout
	// defaults is in config.json's own words.
	defaults string
	// slides says which layers have the window, where the config lists none. Without it, none has.
	slides func(f *fields, layer int) bool
	// oneWindow: all layers have the window, whatever layer_types says. optIn: none has without use_sliding_window.
	oneWindow, optIn bool
	// localTheta, unless 0, gives the sliding layers a RoPE of their own, with this default base.
	localTheta float64
	gemma      bool
}

var (
	llamaLayout = Layout{NormsInputs: true}
	qwen3Layout = Layout{NormsInputs: true, NormsHeads: true}
	olmoLayout  = Layout{NormsOutputs: true, NormsAcrossHeads: true}
)

func always(*fields, int) bool                 { return true }
func pastFullLayers(f *fields, layer int) bool { return layer >= f.FullLayers }

var families = map[string]family{
	"llama": {Layout: llamaLayout, defaults: `"max_position_embeddings": 2048`},
	"mistral": {
		Layout: llamaLayout, slides: always,
		defaults: `"max_position_embeddings": 131072, "sliding_window": 4096`,
	},
	"smollm3": {
		Layout: llamaLayout, optIn: true, slides: func(f *fields, layer int) bool { return !f.turns(layer) },
		defaults: `"max_position_embeddings": 32768, "rope_theta": 2e6, "no_rope_layer_interval": 4, "tie_word_embeddings": true`,
	},
	"qwen2": {
		Layout: Layout{NormsInputs: true, QKVBias: true}, optIn: true, slides: pastFullLayers,
		defaults: `"max_position_embeddings": 32768, "sliding_window": 4096, "max_window_layers": 28`,
	},
	"qwen3": {
		Layout: qwen3Layout, optIn: true, slides: pastFullLayers,
		defaults: `"max_position_embeddings": 32768, "sliding_window": 4096, "max_window_layers": 28, "head_dim": 128`,
	},
	"qwen3_moe": {
		Layout: qwen3Layout, optIn: true, oneWindow: true, slides: always,
		defaults: `"max_position_embeddings": 32768, "sliding_window": 4096,
			"num_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768, "decoder_sparse_step": 1`,
	},
	"phi3": {
		Layout: Layout{NormsInputs: true, Fused: true}, oneWindow: true, slides: always,
		defaults: `"max_position_embeddings": 4096, "rms_norm_eps": 1e-5`,
	},
	"olmo2": {Layout: olmoLayout, defaults: `"max_position_embeddings": 2048, "rms_norm_eps": 1e-5`},
	"olmo3": {
		Layout: olmoLayout, localTheta: 5e5, slides: func(_ *fields, layer int) bool { return (layer+1)%4 != 0 },
		defaults: `"max_position_embeddings": 2048, "rms_norm_eps": 1e-5, "sliding_window": 4096, "rope_theta": 5e5`,
	},
	"gemma2": {
		Layout: Layout{NormsInputs: true, NormsOutputs: true, NormsStoredLessOne: true},
		gemma:  true, slides: func(_ *fields, layer int) bool { return layer%2 == 0 },
		defaults: gemmaDefaults + `"max_position_embeddings": 8192, "attn_logit_softcapping": 50, "final_logit_softcapping": 30`,
	},
	"gemma3_text": {
		Layout: Layout{NormsInputs: true, NormsOutputs: true, NormsStoredLessOne: true, NormsHeads: true},
		gemma:  true, localTheta: 1e4, slides: func(f *fields, layer int) bool { return (layer+1)%max(f.WindowPattern, 1) != 0 },
		// The multimodal checkpoints leave out whatever has its default value, sizes too.
		defaults: gemmaDefaults + `"max_position_embeddings": 131072, "sliding_window_pattern": 6, "rope_theta": 1e6, "vocab_size": 262208,
			"hidden_size": 2304, "intermediate_size": 9216, "num_hidden_layers": 26, "num_attention_heads": 8, "num_key_value_heads": 4`,
	},
}

const gemmaDefaults = `"sliding_window": 4096, "head_dim": 256, "query_pre_attn_scalar": 256, "tie_word_embeddings": true,
	"hidden_activation": "gelu_pytorch_tanh", `

func familyOf(modelType string) (family, error) {
	found, ok := families[modelType]
	if !ok {
		return found, fmt.Errorf("model_type %q is not supported; the families are %s",
			modelType, strings.Join(slices.Sorted(maps.Keys(families)), ", "))
	}
	return found, nil
}
