package checkpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"beastdb/kernels"
)

// fields is config.json as transformers 4 or 5 writes it. A pointer may be null, which means "off".
type fields struct {
	family
	unsupported

	Family       string `json:"model_type"`
	Layers       int    `json:"num_hidden_layers"`
	Width        int    `json:"hidden_size"`
	FeedForward  int    `json:"intermediate_size"`
	Heads        int    `json:"num_attention_heads"`
	KVHeads      int    `json:"num_key_value_heads"`
	HeadSize     int    `json:"head_dim"`
	Vocabulary   int    `json:"vocab_size"`
	MaxPositions int    `json:"max_position_embeddings"`

	Epsilon         float32 `json:"rms_norm_eps"`
	Activation      string  `json:"hidden_act"`
	GemmaActivation string  `json:"hidden_activation"`
	Tied            bool    `json:"tie_word_embeddings"`

	QueryScalar      float64  `json:"query_pre_attn_scalar"`
	AttentionSoftCap *float32 `json:"attn_logit_softcapping"`
	LogitSoftCap     *float32 `json:"final_logit_softcapping"`

	Window        *int     `json:"sliding_window"`
	UseWindow     bool     `json:"use_sliding_window"`
	FullLayers    int      `json:"max_window_layers"`
	WindowPattern int      `json:"sliding_window_pattern"`
	LayerTypes    []string `json:"layer_types"`

	ropeOptions            // transformers 4 keeps some of them at the top
	Scaling        *rope   `json:"rope_scaling"`
	Rope           *rope   `json:"rope_parameters"`
	LocalTheta     float64 `json:"rope_local_base_freq"`
	Turns          []int   `json:"no_rope_layers"` // 1 where a layer does have RoPE
	NoRopeInterval int     `json:"no_rope_layer_interval"`

	Experts           int   `json:"num_experts"`
	LocalExperts      *int  `json:"num_local_experts"` // its name in transformers 5
	ExpertsPerToken   int   `json:"num_experts_per_tok"`
	ExpertFeedForward int   `json:"moe_intermediate_size"`
	Renormalise       bool  `json:"norm_topk_prob"`
	SparseStep        int   `json:"decoder_sparse_step"`
	DenseLayers       []int `json:"mlp_only_layers"`
}

// readFields lays a config over its family's defaults. Of a multimodal Gemma 3, it takes the text model.
func readFields(data []byte) (f fields, err error) {
	var outer struct {
		unsupported
		Family string          `json:"model_type"`
		Text   json.RawMessage `json:"text_config"`
		Tied   *bool           `json:"tie_word_embeddings"`
	}
	if err := json.Unmarshal(data, &outer); err != nil {
		return f, err
	}
	multimodal := outer.Family == "gemma3"
	if multimodal {
		if outer.Text == nil {
			return f, errors.New("it has no text_config")
		}
		outer.Family, data = "gemma3_text", outer.Text
	}
	f = fields{Epsilon: 1e-6, Activation: "silu", Family: outer.Family}
	known, err := familyOf(outer.Family)
	if err != nil {
		return f, err
	}
	if err := errors.Join(json.Unmarshal([]byte("{"+known.defaults+"}"), &f), json.Unmarshal(data, &f)); err != nil {
		return f, err
	}
	f.family, f.Family = known, outer.Family
	if multimodal {
		// transformers goes by the outer config here, and caps no logits.
		f.Tied, f.LogitSoftCap = outer.Tied == nil || *outer.Tied, nil
	}
	f.KVHeads = cmp.Or(f.KVHeads, f.Heads)
	f.HeadSize = cmp.Or(f.HeadSize, f.Width/max(f.Heads, 1))
	f.Experts = *cmp.Or(f.LocalExperts, &f.Experts)
	return f, cmp.Or(outer.refusal(f.Layout), f.refusal(f.Layout), f.checkSizes())
}

// ParseConfig reads config.json. The description that it also returns goes into a checkpoint's id:
// it is the same however the config is spelt, and its wording must never change.
func ParseConfig(data []byte) (c Config, description string, err error) {
	f, err := readFields(data)
	if err != nil {
		return c, "", err
	}
	c = Config{
		Family: f.Family, Layout: f.Layout, Layers: f.Layers, Width: f.Width, FeedForward: f.FeedForward,
		Heads: f.Heads, KVHeads: f.KVHeads, HeadSize: f.HeadSize, Vocabulary: f.Vocabulary, MaxPositions: f.MaxPositions,
		Epsilon: f.Epsilon, Tied: f.Tied, EmbeddingScale: 1, AttentionScale: float32(1 / math.Sqrt(float64(f.HeadSize))),
	}
	activation := f.Activation
	if f.gemma {
		activation = f.GemmaActivation
		c.EmbeddingScale = float32(math.Sqrt(float64(f.Width)))
		c.AttentionScale = float32(1 / math.Sqrt(f.QueryScalar))
		c.AttentionSoftCap, c.LogitSoftCap = orZero(f.AttentionSoftCap), orZero(f.LogitSoftCap)
	}
	switch activation {
	case "silu", "swish":
		c.Activation, activation = kernels.SiLU, "silu"
	case "gelu_pytorch_tanh", "gelu_new":
		c.Activation, activation = kernels.GELU, "gelu"
	default:
		return c, "", fmt.Errorf("the activation %q is not supported", activation)
	}
	sliding, err := f.slidingLayers()
	if err != nil {
		return c, "", err
	}
	rotary, err := f.rotaries(&c, sliding)
	if err != nil {
		return c, "", err
	}
	c.Windows = make([]int, f.Layers)
	for layer, slides := range sliding {
		if slides && f.window() < c.MaxPositions {
			c.Windows[layer] = f.window()
		}
	}
	description = fmt.Sprintln(c.Family, c.Layers, c.Width, c.FeedForward, c.Heads, c.KVHeads, c.HeadSize, c.Vocabulary,
		c.Epsilon, activation, c.AttentionScale, c.AttentionSoftCap, c.LogitSoftCap, c.Windows, c.Tied, rotary)
	c.Mixture = f.mixture()
	if c.Mixture.Layers != nil {
		m := c.Mixture
		description += fmt.Sprintln("experts", m.Layers, m.Experts, m.PerToken, m.FeedForward, m.Renormalise)
	}
	return c, description, nil
}

func (f *fields) window() int {
	if f.slides == nil || f.optIn && !f.UseWindow {
		return 0
	}
	return max(0, orZero(f.Window))
}

func (f *fields) slidingLayers() ([]bool, error) {
	sliding := make([]bool, f.Layers)
	for layer := range sliding {
		sliding[layer] = f.slides != nil && f.slides(f, layer)
		if f.LayerTypes != nil {
			kind := f.LayerTypes[layer]
			if kind != "full_attention" && (kind != "sliding_attention" || f.window() == 0) {
				return nil, fmt.Errorf("the layer type %q is not supported with a sliding_window of %d", kind, f.window())
			}
			sliding[layer] = kind == "sliding_attention" || f.oneWindow
		}
	}
	return sliding, nil
}

func (f *fields) mixes() bool { return f.Family == "qwen3_moe" && f.Experts != 0 }

func (f *fields) mixture() Mixture {
	m := Mixture{Experts: f.Experts, PerToken: f.ExpertsPerToken, FeedForward: f.ExpertFeedForward, Renormalise: f.Renormalise}
	for layer := range f.Layers {
		if f.mixes() && (layer+1)%f.SparseStep == 0 && !slices.Contains(f.DenseLayers, layer) {
			m.Layers = append(m.Layers, layer)
		}
	}
	if m.Layers == nil {
		return Mixture{}
	}
	return m
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		return *p
	}
	return value
}
