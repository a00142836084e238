package engine

import (
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beastdb/engine/internal/synthetic"
	"beastdb/kernels"
	"beastdb/kernels/ref"
)

const peftPrefix = "base_model.model."

func (d *draft) random(name string, shape ...int) draftTensor {
	model, err := synthetic.New("tiny-llama")
	noError(d.t, err)
	tensor, err := model.Tensor(name, shape...)
	noError(d.t, err)
	data, err := io.ReadAll(io.NewSectionReader(tensor.Data, 0, int64(2*tensor.Rows*tensor.Cols)))
	noError(d.t, err)
	return draftTensor{tensor.Format, shape, data}
}

// adapt puts a LoRA beside the weights, on every module of the given kinds, each at its rank.
func (d *draft) adapt(config jsonObject, ranks map[string]int) {
	d.files[adapterConfigFile] = jsonObject{"peft_type": "LORA", "task_type": "CAUSAL_LM", "target_modules": slices.Sorted(maps.Keys(ranks))}
	maps.Copy(d.files[adapterConfigFile], config)
	d.adapter = map[string]draftTensor{}
	for name, tensor := range d.tensors {
		module := strings.TrimSuffix(name, ".weight")
		if rank := ranks[module[strings.LastIndex(module, ".")+1:]]; rank > 0 {
			d.adapter[peftPrefix+module+".lora_A.weight"] = d.random(module+"A", rank, tensor.shape[1])
			d.adapter[peftPrefix+module+".lora_B.weight"] = d.random(module+"B", tensor.shape[0], rank)
		}
	}
}

func adaptedDraft(t *testing.T) *draft {
	d := smallDraft(t, "tiny-qwen3")
	d.adapt(jsonObject{"r": 2, "lora_alpha": 16}, map[string]int{"k_proj": 2, "o_proj": 2})
	return d
}

// apart leaves only the adapter, which names its base.
func (d *draft) apart(base string) *draft {
	d.files[adapterConfigFile]["base_model_name_or_path"] = base
	d.files, d.shards = map[string]jsonObject{adapterConfigFile: d.files[adapterConfigFile]}, 0
	return d
}

func TestAdapterRunsOnTheBaseThatItNames(t *testing.T) {
	backend, folder := newCPU(t, 1), smallDraft(t, "tiny-qwen3").save()
	base, baseID := openFetched(t, folder)
	beside, besideID := openFetched(t, adaptedDraft(t).save())
	d := adaptedDraft(t).apart(folder)
	apart, apartID := openFetched(t, d.save())
	want := runOne(t, loadEngine(t, beside, backend), shortRequest)
	wantSame(t, "the adapter apart", []any{apartID, apart.Base, runOne(t, loadEngine(t, apart, backend), shortRequest)}, []any{besideID, "my-model", want})
	if plain := runOne(t, loadEngine(t, base, backend), shortRequest); besideID == baseID || slices.Equal(plain.TopLogits, want.TopLogits) {
		t.Error("the adapter changes nothing")
	}

	d.files["tokenizer_config.json"] = jsonObject{"chat_template": "{% for m in messages %}[{{ m.content }}]{% endfor %}"}
	own, _ := openFetched(t, d.save())
	wantSame(t, "a prompt in the adapter's own template", chatOf(t, own, "", Message{"user", "Hi"}).Text, "[Hi]")
}

func TestAdapterAndItsBaseComeByHubName(t *testing.T) {
	cache, commit := t.TempDir(), strings.Repeat("a", 40)
	t.Setenv("HF_HUB_CACHE", cache)
	t.Setenv("HF_HUB_OFFLINE", "1")
	adapter := adaptedDraft(t).apart("lab/base")
	adapter.files[adapterConfigFile]["revision"] = commit
	adapter.saveIn(filepath.Join(cache, "models--lab--tuned", "snapshots", commit))
	smallDraft(t, "tiny-qwen3").saveIn(filepath.Join(cache, "models--lab--base", "snapshots", commit))
	c, got := openFetched(t, "lab/tuned@"+commit)
	_, want := openFetched(t, adaptedDraft(t).save())
	wantSame(t, "the model", []string{c.Name, c.Base, got}, []string{"lab/tuned", "lab/base@" + commit, want})
}

func TestAdapterIDCoversBothParts(t *testing.T) {
	seen := map[string]string{}
	for name, change := range map[string]func(*draft){
		"nothing":              func(*draft) {},
		"a bit of the base":    func(d *draft) { d.tensors["model.norm.weight"].data[2] ^= 1 },
		"a bit of the adapter": func(d *draft) { d.adapter[peftPrefix+"model.layers.0.self_attn.o_proj.lora_A.weight"].data[2] ^= 1 },
		"alpha":                func(d *draft) { d.files[adapterConfigFile]["lora_alpha"] = 8 },
		"one module's alpha":   func(d *draft) { d.files[adapterConfigFile]["alpha_pattern"] = jsonObject{"o_proj": 8} },
		"rsLoRA":               func(d *draft) { d.files[adapterConfigFile]["use_rslora"] = true },
	} {
		d := adaptedDraft(t)
		change(d)
		_, id := openFetched(t, d.save())
		if other, ok := seen[id]; ok {
			t.Errorf("changing %s and changing %s give the same id", name, other)
		}
		seen[id] = name
	}
}

// Merged into 16-bit weights, an update of this size would be rounded away.
func TestFaintAdapterKeepsItsEffect(t *testing.T) {
	effect := func(backend kernels.Backend, alpha float64) (change []float32) {
		d := smallDraft(t, "tiny-qwen3")
		request := Request{Prompt: testPrompt[:5], Capture: Capture{Layers: []int{0}}}
		plain := runOne(t, d.load(backend), request).Captured[0]
		d.adapt(jsonObject{"r": 2, "lora_alpha": alpha}, map[string]int{"down_proj": 2})
		for i, value := range runOne(t, d.load(backend), request).Captured[0] {
			change = append(change, value-plain[i])
		}
		return change
	}
	const faint = 1e-3
	wantClose(t, "the log of the effect's share", math.Log(Norm(effect(newCPU(t, 1), faint))/faint/Norm(effect(ref.New(), 1))), 0, 0.05)
}

func TestAdaptersThatItWouldGetWrongAreRefusedBeforeTheBaseIsFetched(t *testing.T) {
	weightless := smallDraft(t, "tiny-qwen3")
	weightless.shards = 0
	base := weightless.save()
	set := func(key string, value any) func(*draft) {
		return func(d *draft) { d.files[adapterConfigFile][key] = value }
	}
	holding := func(name string) func(*draft) {
		return func(d *draft) { d.adapter[peftPrefix+name] = d.random(name, 2, 192) }
	}
	for cause, change := range map[string]func(*draft){
		"peft_type PREFIX_TUNING":           set("peft_type", "PREFIX_TUNING"),
		"use_dora = true":                   set("use_dora", true),
		`bias = "all"`:                      set("bias", "all"),
		`init_lora_weights = "pissa"`:       set("init_lora_weights", "pissa"),
		`task_type = "SEQ_CLS"`:             set("task_type", "SEQ_CLS"),
		"alora_invocation_tokens":           set("alora_invocation_tokens", []int{1}),
		"a_later_variant":                   set("a_later_variant", jsonObject{"on": true}),
		"its rank and the base model imply": set("r", 4),
		"k_proj, which adapter_config.json": set("target_modules", ".*o_proj"),
		"does not target":                   set("layers_to_transform", 1),
		"names no base model":               set("base_model_name_or_path", nil),
		"names the base model ./no/such":    set("base_model_name_or_path", "./no/such"),
		"an adapter itself":                 set("base_model_name_or_path", adaptedDraft(t).save()),
		"lm_head.lora_A.weight":             holding("lm_head.lora_A.weight"),
		"layers.1.self_attn":                holding("model.layers.1.self_attn.o_proj.lora_A.weight"),
		"lora_B":                            func(d *draft) { delete(d.adapter, peftPrefix+"model.layers.0.self_attn.o_proj.lora_B.weight") },
		"holds no weights":                  func(d *draft) { clear(d.adapter) },
		"not adapter_model.bin":             func(d *draft) { d.adapter = nil },
	} {
		d := adaptedDraft(t).apart(base)
		change(d)
		wantRefusal(t, fetchError(t, d.save()), cause)
	}
}
