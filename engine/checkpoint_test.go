package engine

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"beastdb/kernels"
)

var shortRequest = Request{Prompt: testPrompt[:5], MaxTokens: 3, TopK: 20}

func TestCheckpointIDIsPinned(t *testing.T) {
	// Stored trials are keyed on these: a change here orphans every database.
	c, id := openFetched(t, smallDraft(t, "tiny-phi3").save())
	if want := "cf691d3e4f6fb50017a8e660cbc03199697ea1eda9c3794aae1e66854440efc3"; id != want {
		t.Errorf("the folder's id is %s, want %s", id, want)
	}
	if c.Name != "my-model" || c.Family != "phi3" || c.Layers != 1 || c.Width != 192 {
		t.Errorf("got %s, %s, %d layers, %d wide", c.Name, c.Family, c.Layers, c.Width)
	}
	if c.MaxPositions != 4096 {
		t.Errorf("MaxPositions is %d, want LongRoPE's switch at 4096", c.MaxPositions)
	}
	if _, id := openFetched(t, "random:tiny-phi3"); id != "0c0adfe9f436005a60de5d4882270bf1cb75c093ee53915142f247ebc39cd70c" {
		t.Errorf("the random model's id is %s", id)
	}
}

func TestCheckpointIsTheSameHoweverSaved(t *testing.T) {
	for _, shape := range tinyFamilies {
		plain, want := openFetched(t, smallDraft(t, shape).save())

		d := smallDraft(t, shape)
		d.shards = 3
		config := d.files["config.json"]
		config["torch_dtype"], config["rope_scaling"], config["rope_theta"] = "bfloat16", nil, 10000
		if rope, ok := config["rope_parameters"].(jsonObject); ok {
			config["rope_scaling"], config["rope_theta"], rope["type"] = rope, rope["rope_theta"], rope["rope_type"]
			delete(rope, "rope_theta")
			delete(rope, "rope_type")
			delete(config, "rope_parameters")
		}
		if plain.config.Tied {
			d.tensors["lm_head.weight"] = d.tensors["model.embed_tokens.weight"]
		}
		d.tensors["model.layers.0.self_attn.rotary_emb.inv_freq"] = d.tensors["model.norm.weight"]
		settings := d.files["tokenizer_config.json"]
		template := settings["chat_template"].(string)
		settings["chat_template"], settings["eos_token"] = "outdated", jsonObject{"content": settings["eos_token"]}
		blobs, links := d.save(), t.TempDir()
		noError(t, os.WriteFile(filepath.Join(blobs, "chat_template.jinja"), []byte("\uFEFF"+template+"\r\n"), 0o666))
		entries, err := os.ReadDir(blobs)
		noError(t, err)
		for _, entry := range entries {
			noError(t, os.Symlink(filepath.Join(blobs, entry.Name()), filepath.Join(links, entry.Name())))
		}

		other, got := openFetched(t, links)
		if got != want || !reflect.DeepEqual(other.config, plain.config) {
			t.Errorf("%s: got %s with %+v, want %s with %+v", shape, got, other.config, want, plain.config)
		}
		if other.TemplateSHA256 != plain.TemplateSHA256 || !slices.Equal(other.StopTokens(), plain.StopTokens()) {
			t.Errorf("%s: the template or the stop tokens differ", shape)
		}
		backend := newCPU(t, 1)
		wantSame(t, shape, runOne(t, loadEngine(t, other, backend), shortRequest), runOne(t, loadEngine(t, plain, backend), shortRequest))
	}
}

func (d *draft) rename(change func(name string) string) {
	renamed := map[string]draftTensor{}
	for name, tensor := range d.tensors {
		renamed[change(name)] = tensor
	}
	d.tensors = renamed
}

// wrapGemma turns a text model into a multimodal checkpoint, whose names have the prefix in place of "model.".
func wrapGemma(prefix string) func(*draft) {
	return func(d *draft) {
		d.rename(func(name string) string { return strings.Replace(name, "model.", prefix, 1) })
		d.tensors["vision_tower.vision_model.head.weight"] = draftTensor{kernels.F32, []int{1, 1, 1}, make([]byte, 4)}
		text := d.files["config.json"]
		delete(text, "rope_parameters")
		text["rope_scaling"] = jsonObject{"rope_type": "linear", "factor": 8}
		d.files["config.json"] = jsonObject{"model_type": "gemma3", "architectures": []string{"Gemma3ForConditionalGeneration"}, "text_config": text}
	}
}

func TestEveryLayoutOfTheSameWeightsIsOneModel(t *testing.T) {
	backend := newCPU(t, 1)
	for name, c := range map[string]struct {
		shape  string
		change func(*draft)
	}{
		"multimodal, as published":         {"tiny-gemma3", wrapGemma("language_model.model.")},
		"multimodal, as in memory":         {"tiny-gemma3", wrapGemma("model.language_model.")},
		"a tied matrix stored as the head": {"tiny-qwen3", func(d *draft) { d.rename(strings.NewReplacer("model.embed_tokens", "lm_head").Replace) }},
		"experts in one array": {"tiny-qwen3-moe", func(d *draft) {
			const prefix = "model.layers.0.mlp.experts."
			arrays := map[string][]byte{}
			for expert := range 8 {
				for _, module := range [][2]string{{"gate_proj", "gate_up_proj"}, {"up_proj", "gate_up_proj"}, {"down_proj", "down_proj"}} {
					name := fmt.Sprint(prefix, expert, ".", module[0], ".weight")
					arrays[module[1]] = append(arrays[module[1]], d.tensors[name].data...)
					delete(d.tensors, name)
				}
			}
			d.tensors[prefix+"gate_up_proj"] = draftTensor{kernels.BF16, []int{8, 2 * 96, 192}, arrays["gate_up_proj"]}
			d.tensors[prefix+"down_proj"] = draftTensor{kernels.BF16, []int{8, 192, 96}, arrays["down_proj"]}
			config := d.files["config.json"]
			config["num_local_experts"] = config["num_experts"]
			delete(config, "num_experts")
		}},
	} {
		d := newDraft(t, c.shape, jsonObject{"num_hidden_layers": 1, "intermediate_size": 16, "sliding_window_pattern": 1})
		plain, want := openFetched(t, d.save())
		c.change(d)
		other, got := openFetched(t, d.save())
		wantSame(t, name+": the id", got, want)
		wantSame(t, name, runOne(t, loadEngine(t, other, backend), shortRequest), runOne(t, loadEngine(t, plain, backend), shortRequest))
	}
}

func TestMemoryCountsEveryExpert(t *testing.T) {
	d := newDraft(t, "tiny-qwen3-moe", jsonObject{"num_hidden_layers": 2, "mlp_only_layers": []int{0}})
	var want int64
	for _, tensor := range d.tensors {
		if len(tensor.shape) == 2 {
			want += int64(len(tensor.data))
		}
	}
	wantSame(t, "the weights' bytes", d.load(newCPU(t, 1)).Memory().Weights, want)
}

func TestCheckpointIDFollowsEveryChange(t *testing.T) {
	seen := map[string]string{}
	for name, change := range map[string]func(*draft){
		"nothing": func(*draft) {},
		"one bit": func(d *draft) { d.tensors["model.layers.0.mlp.up_proj.weight"].data[77] ^= 1 },
		"two tensors swapped": func(d *draft) {
			a, b := "model.layers.0.mlp.up_proj.weight", "model.layers.0.mlp.gate_proj.weight"
			d.tensors[a], d.tensors[b] = d.tensors[b], d.tensors[a]
		},
		"theta":    func(d *draft) { d.files["config.json"]["rope_theta"] = 10001 },
		"epsilon":  func(d *draft) { d.files["config.json"]["rms_norm_eps"] = 1e-5 },
		"window":   func(d *draft) { d.files["config.json"]["sliding_window"] = 33 },
		"soft cap": func(d *draft) { d.files["config.json"]["final_logit_softcapping"] = nil },
	} {
		d := smallDraft(t, "tiny-gemma2")
		change(d)
		_, id := openFetched(t, d.save())
		if other, ok := seen[id]; ok {
			t.Errorf("changing %s and changing %s give the same id", name, other)
		}
		seen[id] = name
	}
}

func TestCheckpointFormatsGiveTheSameResults(t *testing.T) {
	forEachBackend(t, func(t *testing.T, backend kernels.Backend) {
		want := runOne(t, smallDraft(t, "tiny-llama").load(backend), shortRequest)
		for _, format := range []kernels.Format{kernels.F16, kernels.F32} {
			d := smallDraft(t, "tiny-llama")
			d.convert(format)
			wantSame(t, string(format), runOne(t, d.load(backend), shortRequest), want)
		}
	})
}

func TestStopTokensAreAUnion(t *testing.T) {
	d := smallDraft(t, "tiny-qwen2")
	d.files["config.json"]["eos_token_id"] = 70
	d.files["generation_config.json"]["eos_token_id"] = []int{90, 70, 80}
	d.files["tokenizer_config.json"]["eos_token"] = "<|endoftext|>"
	c, _ := openFetched(t, d.save())
	// 2 is <|im_end|>, which only the template now names.
	if got, want := c.StopTokens(), []int32{0, 2, 70, 80, 90}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantRefusal(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got the error %v, want one line with %q", err, cause)
	}
}

func TestOpenRefusesConfigsThatItWouldGetWrong(t *testing.T) {
	d := smallDraft(t, "tiny-qwen3")
	d.shards = 0 // Open must not need the weights
	config := d.files["config.json"]
	for cause, changes := range map[string]jsonObject{
		`"mixtral" is not supported`: {"model_type": "mixtral"},
		"does not generate text":     {"architectures": []string{"Qwen3ForSequenceClassification"}},
		"num_experts_per_tok is 8":   {"model_type": "qwen3_moe", "num_experts": 4},
		"a multiple of 16":           {"head_dim": 72},
		"is_causal":                  {"is_causal": false},
		"by layer type":              {"rope_parameters": jsonObject{"full_attention": jsonObject{}}},
		"no text_config":             {"model_type": "gemma3"},
		`RoPE type "dynamic"`:        {"rope_scaling": jsonObject{"rope_type": "dynamic", "factor": 4}},
		"short_factor":               {"rope_scaling": jsonObject{"type": "longrope", "short_factor": []int{1}}},
		"partial_rotary_factor":      {"partial_rotary_factor": 0.75},
		`"linear_attention"`:         {"layer_types": []string{"linear_attention"}},
		"attention_bias":             {"attention_bias": true},
		"mlp_bias":                   {"mlp_bias": true},
		`activation "relu"`:          {"hidden_act": "relu"},
		"quantised":                  {"quantization_config": jsonObject{"quant_method": "awq"}},
		"num_hidden_layers is":       {"num_hidden_layers": 1 << 40},
		"num_attention_heads is 0":   {"num_attention_heads": 0},
		"does not divide":            {"num_key_value_heads": 3},
		"hidden_size":                {"hidden_size": "wide"},
		"the vocab_size":             {"vocab_size": 100},
	} {
		d.files["config.json"] = maps.Clone(config)
		maps.Copy(d.files["config.json"], changes)
		_, err := Open(t.Context(), d.save())
		wantRefusal(t, err, cause)
	}
}

func TestOpenRefusesBadNames(t *testing.T) {
	for name, cause := range map[string]string{
		"random:huge":   "tiny-qwen3",
		"":              "not a folder",
		"./no/such":     "not a folder",
		"../x":          "not a folder",
		"checkpoint.go": "it is a file",
		t.TempDir():     "no config.json",
	} {
		_, err := Open(t.Context(), name)
		wantRefusal(t, err, cause)
	}
}

func TestDamagedCheckpointsFailByName(t *testing.T) {
	const norm, pointer = "model.norm.weight", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
	for cause, damage := range map[string]func(*draft){
		"is named default":       func(d *draft) { d.files["tokenizer_config.json"]["chat_template"] = []jsonObject{{"name": "tool_use"}} },
		"leaves messages out":    func(d *draft) { d.files["tokenizer_config.json"]["chat_template"] = "{{ messages[0].content }}" },
		"chat template:":         func(d *draft) { d.files["tokenizer_config.json"]["chat_template"] = "{% for %}" },
		"no tokenizer.json":      func(d *draft) { delete(d.files, "tokenizer.json") },
		"must be safetensors":    func(d *draft) { d.shards = 0 },
		"lack model.norm.weight": func(d *draft) { delete(d.tensors, norm) },
		"lack lm_head.weight":    func(d *draft) { d.files["config.json"]["tie_word_embeddings"] = false },
		"config.json implies":    func(d *draft) { d.files["config.json"]["intermediate_size"] = 32 },
		`"model.norm.bias"`:      func(d *draft) { d.tensors["model.norm.bias"] = d.tensors[norm] },
		`stored as "I8"`:         func(d *draft) { d.tensors[norm] = draftTensor{"I8", []int{192}, make([]byte, 192)} },
		"do not fit its shape":   func(d *draft) { d.tensors[norm] = draftTensor{kernels.BF16, []int{192}, make([]byte, 2)} },
		"set tie_word_embeddings to false": func(d *draft) {
			embedding := d.tensors["model.embed_tokens.weight"]
			d.tensors["lm_head.weight"] = draftTensor{kernels.BF16, embedding.shape, make([]byte, len(embedding.data))}
		},
	} {
		d := smallDraft(t, "tiny-qwen3")
		damage(d)
		wantRefusal(t, fetchError(t, d.save()), cause)
	}

	d := smallDraft(t, "tiny-qwen3")
	d.shards = 2
	replace := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0o666) }
	}
	for _, c := range []struct {
		file, cause string
		damage      func(path string) error
	}{
		{"model-2.safetensors", "file does not exist", os.Remove},
		{"model-2.safetensors", "it is cut short", func(path string) error { return os.Truncate(path, 5000) }},
		{"model-2.safetensors", "it is cut short", replace("")},
		{"model-2.safetensors", "it is not a safetensors file", replace("<!doctype html><title>Sign in</title>")},
		{"model-1.safetensors", "it is a Git LFS pointer", replace(pointer)},
		{"tokenizer.json", "it is a Git LFS pointer", replace(pointer)},
		{"generation_config.json", "unexpected end", replace("")},
		{"model.safetensors.index.json", `the shard "../x" is outside`, replace(`{"weight_map": {"a": "../x"}}`)},
	} {
		dir := d.save()
		noError(t, c.damage(filepath.Join(dir, c.file)))
		wantRefusal(t, fetchError(t, dir), c.file+": "+c.cause)
	}
}

func TestLicenceComesFromTheCard(t *testing.T) {
	dir := smallDraft(t, "tiny-qwen3").save()
	for card, want := range map[string]string{
		"---\ntags:\n- a\nlicense: apache-2.0\n---\nlicense: mit\n":         "apache-2.0",
		"---\r\nlicense: other\r\nlicense_name: 'qwen-research'\r\n---\r\n": "qwen-research",
		"# Model\nlicense: mit\n": "",
	} {
		noError(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte(card), 0o666))
		if c, _ := openFetched(t, dir); c.Licence != want {
			t.Errorf("%q gives %q, want %q", card, c.Licence, want)
		}
	}
}
