package checkpoint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// AdapterConfig is PEFT's adapter_config.json.
type AdapterConfig struct {
	Base     string `json:"base_model_name_or_path"`
	Revision string `json:"revision"`

	Rank       int      `json:"r"`
	Alpha      float64  `json:"lora_alpha"`
	Stabilised bool     `json:"use_rslora"`
	Ranks      patterns `json:"rank_pattern"`
	Alphas     patterns `json:"alpha_pattern"`

	Targets  selection `json:"target_modules"`
	Excluded selection `json:"exclude_modules"`
	Layers   any       `json:"layers_to_transform"` // one, or a list
	Replaced []string  `json:"modules_to_save"`
}

// freeKeys may have any value: AdapterConfig reads them, or they concern only training.
var freeKeys = strings.Fields(`base_model_name_or_path revision r lora_alpha use_rslora rank_pattern alpha_pattern target_modules
	exclude_modules layers_to_transform layers_pattern modules_to_save auto_mapping peft_version inference_mode lora_dropout
	fan_in_fan_out megatron_core qalora_group_size runtime_config eva_config`)

// plainValues are the others that leave an adapter a plain LoRA on unchanged weights. Every other key must be
// empty, so that a variant which PEFT gains later is refused too.
var plainValues = map[string][]string{
	"peft_type": {`"LORA"`}, "task_type": {`"CAUSAL_LM"`}, "bias": {`"none"`},
	"init_lora_weights": {`true`, `"gaussian"`, `"eva"`, `"orthogonal"`},
}

// ParseAdapterConfig refuses, by its key, whatever is more than a LoRA.
func ParseAdapterConfig(data []byte) (AdapterConfig, error) {
	c := AdapterConfig{Rank: 8, Alpha: 8}
	var keys map[string]any
	if err := json.Unmarshal(data, &keys); err != nil {
		return c, err
	}
	if keys["peft_type"] != "LORA" {
		return c, fmt.Errorf("peft_type %v is not supported; beastdb runs LORA adapters", keys["peft_type"])
	}
	if keys["modules_to_save"] == nil {
		delete(keys, "ensure_weight_tying")
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		value, err := json.Marshal(keys[key])
		if err != nil {
			return c, err
		}
		if !slices.Contains(freeKeys, key) && !slices.Contains(append([]string{"null", "false", "{}", "[]"}, plainValues[key]...), string(value)) {
			return c, fmt.Errorf("%s = %.60s is not supported; merge the adapter with PEFT's merge_and_unload, and run the result", key, value)
		}
	}
	return c, json.Unmarshal(data, &c)
}

// Unties says whether the adapter brings an embedding or a head of its own, of which the other knows nothing.
func (c *AdapterConfig) Unties() bool {
	return slices.ContainsFunc(c.Replaced, func(name string) bool {
		return strings.HasSuffix(name, "embed_tokens") || strings.HasSuffix(name, "lm_head")
	})
}

// rankAndScale takes a module by PEFT's name for it.
func (c *AdapterConfig) rankAndScale(module string) (int, float32) {
	rank := c.Ranks.valueFor(module, float64(c.Rank))
	divisor := rank
	if c.Stabilised {
		divisor = math.Sqrt(rank)
	}
	return int(rank), float32(c.Alphas.valueFor(module, c.Alpha) / divisor)
}

var layerNumber = regexp.MustCompile(`\.layers\.(\d+)\.`)

// passesOver says whether PEFT would, in silence, leave a module's stored update unused.
func (c *AdapterConfig) passesOver(module string) bool {
	if c.Excluded.holds(module) || !c.Targets.holds(module) && (c.Targets.names != nil || c.Targets.pattern != nil) {
		return true
	}
	layers, isList := c.Layers.([]any)
	if !isList && c.Layers != nil {
		layers = []any{c.Layers}
	}
	match := layerNumber.FindStringSubmatch(module)
	if len(layers) == 0 || match == nil || slices.Contains(c.Targets.names, module) {
		return false
	}
	layer, _ := strconv.ParseFloat(match[1], 64) // digits always parse
	return !slices.Contains(layers, any(layer))
}

// A selection is written as a list of the ends of modules' names, or as a regular expression.
type selection struct {
	names   []string
	pattern *regexp.Regexp
}

func (s *selection) UnmarshalJSON(data []byte) error {
	var pattern string
	if data[0] != '"' {
		return json.Unmarshal(data, &s.names)
	}
	err := json.Unmarshal(data, &pattern)
	if pattern != "all-linear" {
		// One that only Python can read says nothing, and the stored tensors decide.
		s.pattern, _ = regexp.Compile("^(?:" + pattern + ")$")
	}
	return err
}

func (s selection) holds(module string) bool {
	return s.pattern != nil && s.pattern.MatchString(module) ||
		slices.ContainsFunc(s.names, func(name string) bool { return strings.HasSuffix("."+module, "."+name) })
}

// patterns are written as an object, whose first key to match the end of a module's name wins.
type patterns []struct {
	pattern *regexp.Regexp
	value   float64
}

func (p *patterns) UnmarshalJSON(data []byte) error {
	var values map[string]float64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	for tokens := json.NewDecoder(bytes.NewReader(data)); len(*p) < len(values); {
		token, err := tokens.Token()
		if err != nil {
			return err
		}
		if key, ok := token.(string); ok {
			pattern, err := regexp.Compile(`^(.*\.)?(` + key + `)$`)
			if err != nil {
				return err
			}
			*p = append(*p, patterns{{pattern, values[key]}}...)
		}
	}
	return nil
}

func (p patterns) valueFor(module string, otherwise float64) float64 {
	for _, entry := range p {
		if entry.pattern.MatchString(module) {
			return entry.value
		}
	}
	return otherwise
}
