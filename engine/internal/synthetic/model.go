// Package synthetic makes up models with random weights, for tests and timing without a download.
// They say nothing about introspection.
package synthetic

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

type object = map[string]any

func merge(objects ...object) object {
	merged := object{}
	for _, o := range objects {
		maps.Copy(merged, o)
	}
	return merged
}

func sized(family string, layers, width, feedForward, heads, kvHeads int) object {
	return object{
		"model_type": family, "num_hidden_layers": layers, "hidden_size": width, "intermediate_size": feedForward,
		"num_attention_heads": heads, "num_key_value_heads": kvHeads,
	}
}

func longRope(headSize int) object {
	var short, long []float64
	for i := range headSize / 2 {
		short, long = append(short, 1+float64(i)/16), append(long, 1+float64(i))
	}
	return object{"max_position_embeddings": 131072, "original_max_position_embeddings": 4096, "rope_parameters": object{
		"rope_type": "longrope", "rope_theta": 1e4, "short_factor": short, "long_factor": long,
	}}
}

func shapes() map[string]object {
	tiny := func(family string) object { return sized(family, 6, 192, 416, 4, 2) }
	qwen3 := object{
		"head_dim": 128, "vocab_size": 151936, "tie_word_embeddings": true, "max_position_embeddings": 40960,
		"rope_parameters": object{"rope_type": "default", "rope_theta": 1e6},
	}
	return map[string]object{
		"tiny-qwen3": merge(tiny("qwen3"), object{"head_dim": 64, "tie_word_embeddings": true}),
		"tiny-deep":  merge(sized("qwen3", 28, 64, 96, 4, 2), object{"head_dim": 32}),
		"tiny-qwen2": tiny("qwen2"),
		"tiny-phi3":  merge(sized("phi3", 6, 192, 416, 4, 4), longRope(48)),
		"tiny-llama": merge(tiny("llama"), object{"max_position_embeddings": 131072, "rope_parameters": object{
			"rope_type": "llama3", "rope_theta": 5e5, "factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
			"original_max_position_embeddings": 8192,
		}}),
		"tiny-gemma2": merge(tiny("gemma2"), object{"head_dim": 64, "query_pre_attn_scalar": 48, "sliding_window": 32}),
		"tiny-gemma3": merge(tiny("gemma3_text"), object{"head_dim": 64, "query_pre_attn_scalar": 48, "sliding_window": 32, "rope_parameters": object{
			"sliding_attention": object{"rope_type": "default", "rope_theta": 1e4},
			"full_attention":    object{"rope_type": "linear", "rope_theta": 1e6, "factor": 8.0},
		}}),
		"tiny-olmo2":   tiny("olmo2"),
		"tiny-olmo3":   merge(tiny("olmo3"), object{"sliding_window": 32}),
		"tiny-smollm3": tiny("smollm3"),
		"tiny-mistral": merge(tiny("mistral"), object{"head_dim": 64, "sliding_window": 32}),
		"tiny-phi4":    merge(sized("phi3", 6, 256, 416, 4, 2), object{"partial_rotary_factor": 0.75, "tie_word_embeddings": true}),
		"tiny-qwen3-moe": merge(tiny("qwen3_moe"), object{
			"head_dim": 64, "num_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 96, "norm_topk_prob": true,
		}),
		"qwen3-0.6b":   merge(sized("qwen3", 28, 1024, 3072, 16, 8), qwen3),
		"qwen3-1.7b":   merge(sized("qwen3", 28, 2048, 6144, 16, 8), qwen3),
		"qwen3-4b":     merge(sized("qwen3", 36, 2560, 9728, 32, 8), qwen3),
		"phi-3.5-mini": merge(sized("phi3", 32, 3072, 8192, 32, 32), longRope(96), object{"vocab_size": 32064}),
	}
}

// Model is a checkpoint that exists only in memory.
type Model struct {
	files map[string]object
	// spread is the standard deviation of a matrix's elements.
	spread float32
	// normCentre is 0 for Gemma, which adds 1 to its norm weights.
	normCentre float32
}

// New makes the model of a shape.
func New(shape string) (*Model, error) {
	config, ok := shapes()[shape]
	if !ok {
		return nil, fmt.Errorf("there is no such shape; the shapes are %s", strings.Join(slices.Sorted(maps.Keys(shapes())), ", "))
	}
	family := config["model_type"].(string)
	d := dialects[cmp.Or(borrowedDialects[family], family)]
	tokenizer, ids := d.tokenizer()
	settings := object{"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": d.eos, "chat_template": d.template}
	if d.bos != "" {
		settings["bos_token"] = d.bos
	}
	m := &Model{spread: 0.02, normCentre: 1, files: map[string]object{
		// Published checkpoints often have more embedding rows than tokens; so do these.
		"config.json": merge(object{
			"vocab_size": len(ids) + 13, "eos_token_id": ids[d.eos], "bos_token_id": nil, "pad_token_id": nil,
		}, config),
		"generation_config.json": {"eos_token_id": []int{ids[d.eos], ids[d.otherStop]}},
		"tokenizer.json":         tokenizer,
		"tokenizer_config.json":  settings,
	}}
	if strings.HasPrefix(shape, "tiny-") {
		m.spread = 0.06
	}
	if strings.HasPrefix(family, "gemma") {
		m.normCentre = 0
	}
	return m, nil
}

// Read gives one of the checkpoint's small files.
func (m *Model) Read(_ context.Context, name string) ([]byte, error) {
	file, ok := m.files[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return json.Marshal(file)
}
