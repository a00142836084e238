package engine

import (
	"flag"
	"path/filepath"
	"testing"
)

var exportDir = flag.String("export", "", "write the parity checkpoints into this folder, for testdata/record.py")

// parityModels are the families, and variants in which an option that real models have only
// at great lengths or sizes shows within a few dozen tokens.
var parityModels = []struct {
	name, shape string
	changes     jsonObject
}{
	{"qwen3", "tiny-qwen3", nil},
	{"qwen2", "tiny-qwen2", nil},
	{"phi3", "tiny-phi3", nil},
	{"llama", "tiny-llama", nil},
	{"gemma2", "tiny-gemma2", nil},
	{"gemma2-capped", "tiny-gemma2", jsonObject{
		"num_hidden_layers": 2, "head_dim": 256, "query_pre_attn_scalar": 256, "attn_logit_softcapping": 1.5, "final_logit_softcapping": 2.5,
	}},
	// The heads and RoPE of two published models, spelt as transformers 4 does.
	{"qwen3-2507", "tiny-qwen3", jsonObject{
		"num_hidden_layers": 2, "num_key_value_heads": 1, "head_dim": 128, "max_position_embeddings": 262144,
		"rope_theta": 5000000, "rope_scaling": nil, "sliding_window": nil, "use_sliding_window": false, "torch_dtype": "bfloat16",
	}},
	{"phi3.5", "tiny-phi3", jsonObject{
		"num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 2, "sliding_window": 262144, "rms_norm_eps": 1e-5,
		"original_max_position_embeddings": 4096, "rope_theta": 10000,
		"rope_scaling": jsonObject{"type": "longrope", "short_factor": count(1, 48), "long_factor": count(9, 48)},
	}},
	{"phi3-window", "tiny-phi3", jsonObject{"num_hidden_layers": 2, "num_key_value_heads": 2, "sliding_window": 32}},
	{"qwen2-window-linear", "tiny-qwen2", jsonObject{
		"num_hidden_layers": 2, "use_sliding_window": true, "sliding_window": 32, "max_window_layers": 1,
		"rope_theta": 1e3, "rope_scaling": jsonObject{"type": "linear", "factor": 4.0},
	}},
	{"llama-stretched", "tiny-llama", jsonObject{"num_hidden_layers": 2, "tie_word_embeddings": true, "rope_parameters": jsonObject{
		"rope_type": "llama3", "rope_theta": 1e3, "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
		"original_max_position_embeddings": 64,
	}}},
	{"gemma3", "tiny-gemma3", jsonObject{"num_hidden_layers": 3, "sliding_window_pattern": 3}},
	{"olmo2", "tiny-olmo2", jsonObject{"num_hidden_layers": 2}},
	// As published: YaRN in the layers that attend fully, and in no other.
	{"olmo3", "tiny-olmo3", jsonObject{
		"num_hidden_layers": 4, "rope_theta": 500000,
		"rope_scaling": jsonObject{"rope_type": "yarn", "factor": 8.0, "original_max_position_embeddings": 256, "attention_factor": 1.4},
	}},
	{"smollm3", "tiny-smollm3", jsonObject{"num_hidden_layers": 2, "no_rope_layer_interval": 2}},
	{"mistral", "tiny-mistral", jsonObject{"num_hidden_layers": 2}},
	{"phi4-mini", "tiny-phi4", jsonObject{
		"num_hidden_layers": 2, "max_position_embeddings": 131072, "original_max_position_embeddings": 4096,
		"rope_scaling": jsonObject{"type": "longrope", "short_factor": count(1, 24), "long_factor": count(9, 24)},
	}},
	{"qwen3-yarn", "tiny-qwen3", jsonObject{"num_hidden_layers": 2, "rope_parameters": jsonObject{
		"rope_type": "yarn", "rope_theta": 1e3, "factor": 4.0, "original_max_position_embeddings": 64, "beta_fast": 4, "truncate": false,
	}}},
	{"qwen3-moe", "tiny-qwen3-moe", jsonObject{"num_hidden_layers": 2}},
	{"qwen3-moe-part-dense", "tiny-qwen3-moe", jsonObject{"num_hidden_layers": 2, "mlp_only_layers": []int{0}, "norm_topk_prob": false}},
	{"llama-lora", "tiny-llama", jsonObject{"num_hidden_layers": 2, "tie_word_embeddings": true}},
	{"phi4-lora", "tiny-phi4", jsonObject{"num_hidden_layers": 2}},
}

// parityAdapters lie beside the weights of the models of those names.
var parityAdapters = map[string]func(*draft){
	"llama-lora": func(d *draft) {
		d.adapt(jsonObject{
			"r": 4, "lora_alpha": 6, "modules_to_save": []string{"lm_head"},
			"rank_pattern": jsonObject{"v_proj": 3}, "alpha_pattern": jsonObject{`layers\.1\..*up_proj`: 11},
		}, map[string]int{"q_proj": 4, "v_proj": 3, "o_proj": 4, "up_proj": 4, "down_proj": 4})
		d.adapter[peftPrefix+"lm_head.weight"] = d.random("head", d.tensors["model.embed_tokens.weight"].shape...)
	},
	"phi4-lora": func(d *draft) {
		d.adapt(jsonObject{"r": 8, "lora_alpha": 4, "use_rslora": true}, map[string]int{"qkv_proj": 8, "gate_up_proj": 8})
	},
}

func parityDraft(t *testing.T, name, shape string, changes jsonObject) *draft {
	d := newDraft(t, shape, changes)
	if adapt := parityAdapters[name]; adapt != nil {
		adapt(d)
	}
	return d
}

func TestExportParityModels(t *testing.T) {
	if *exportDir == "" {
		t.Skip("only testdata/record.py needs this")
	}
	for _, model := range parityModels {
		parityDraft(t, model.name, model.shape, model.changes).saveIn(filepath.Join(*exportDir, model.name))
	}
}
