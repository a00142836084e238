package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Settings is what tokenizer_config.json, and the older files beside it, add to tokenizer.json.
type Settings struct {
	// Named has the special tokens by their keys, such as bos_token.
	Named    map[string]string
	AddBOS   bool
	Template string

	// listed are tokens to add or to describe anew, in order of id. special are added only if they are missing.
	listed, special []Added
}

// classTokens are what transformers' tokenizer classes assume.
var classTokens = map[string]map[string]any{
	"LlamaTokenizer": {"bos_token": "<s>", "eos_token": "</s>"},
	"GemmaTokenizer": {"bos_token": "<bos>", "eos_token": "<eos>"},
}

// ReadSettings combines the files as transformers does. Read leaves its second argument alone if there is no such file.
func ReadSettings(read func(name string, into any) error) (s Settings, err error) {
	var config struct {
		Class    string          `json:"tokenizer_class"`
		AddBOS   bool            `json:"add_bos_token"`
		Template templateSource  `json:"chat_template"`
		Listed   map[int32]Added `json:"added_tokens_decoder"`
	}
	if err := read("tokenizer_config.json", &config); err != nil {
		return s, err
	}
	keys, olderIDs := map[string]any{}, map[string]int32{}
	maps.Copy(keys, classTokens[strings.TrimSuffix(config.Class, "Fast")])
	err = read("tokenizer_config.json", &keys)
	if config.Listed == nil {
		// Only then do the older files count, and then they win.
		err = errors.Join(err, read("special_tokens_map.json", &keys), read("added_tokens.json", &olderIDs))
	}
	s = Settings{Named: map[string]string{}, AddBOS: config.AddBOS, Template: string(config.Template)}
	for _, id := range slices.Sorted(maps.Keys(config.Listed)) {
		s.listed = append(s.listed, config.Listed[id])
	}
	s.name(keys)
	for _, text := range slices.SortedFunc(maps.Keys(olderIDs), func(a, b string) int { return int(olderIDs[a] - olderIDs[b]) }) {
		special := slices.ContainsFunc(s.special, func(token Added) bool { return token.Text == text })
		s.listed = append(s.listed, Added{Text: text, Special: special, Normalised: !special, onlyIfMissing: true})
	}
	return s, err
}

// usualNames are in the order in which transformers adds their tokens.
var usualNames = []string{"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"}

func (s *Settings) name(keys map[string]any) {
	if extra, ok := keys["extra_special_tokens"].(map[string]any); ok {
		maps.Copy(keys, extra)
	}
	add := func(token any) string {
		// It is written as a string, or as an object that holds one.
		object, _ := token.(map[string]any)
		if object != nil {
			token = object["content"]
		}
		text, _ := token.(string)
		if text != "" {
			s.special = append(s.special, Added{
				Text: text, Special: true, onlyIfMissing: true,
				StripsLeft: object["lstrip"] == true, StripsRight: object["rstrip"] == true, Normalised: object["normalized"] == true,
			})
		}
		return text
	}
	for _, key := range slices.Concat(usualNames, slices.Sorted(maps.Keys(keys))) {
		if strings.HasSuffix(key, "_token") && s.Named[key] == "" && keys[key] != nil {
			if text := add(keys[key]); text != "" {
				s.Named[key] = text
			}
		}
	}
	for _, key := range []string{"extra_special_tokens", "additional_special_tokens"} {
		list, _ := keys[key].([]any)
		for _, token := range list {
			add(token)
		}
	}
}

// templateSource is written as a string, or as a list of named templates.
type templateSource string

func (t *templateSource) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var list []struct{ Name, Template string }
	if err := json.Unmarshal(data, &list); err != nil {
		return err
	}
	for _, entry := range list {
		if entry.Name == "default" {
			*t = templateSource(entry.Template)
			return nil
		}
	}
	return fmt.Errorf("none of the %d chat templates is named default", len(list))
}

// AsJinjaReads gives a template with plain line ends, and without the last one.
func AsJinjaReads(source string) string {
	return strings.TrimSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source), "\n")
}
