package study

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// LayerKeys name some layers. Each is a number, a text such as "3 to 7" or "all", or a list of those.
type LayerKeys struct {
	Layers any `toml:"layers,omitempty"`
	Depths any `toml:"depths,omitempty"`
}

// TokenKeys name some tokens: by their place, or by the text that holds them.
type TokenKeys struct {
	Tokens string `toml:"tokens,omitempty"`
	Span   string `toml:"span,omitempty"`
	SpanTo string `toml:"span_to,omitempty"`
	Reach  string `toml:"reach,omitempty"`
}

// Layers are LayerKeys with their slots filled in. Without ranges, they are all layers.
type Layers struct {
	AreDepths bool
	Ranges    [][2]float64
}

// The places that TokenKeys.Tokens can name.
const (
	AllTokens    = "all"
	PromptTokens = "prompt"
	LastToken    = "last" // of the prompt
	ReplyTokens  = "reply"
)

// Tokens are TokenKeys once they are checked.
type Tokens struct {
	// Name is one of the places above, or with IsSpan, a key of Conversation.Spans.
	Name   string
	IsSpan bool
	Reach  Reach
}

var layerRange = regexp.MustCompile(`^(\d+(?:\.\d+)?)(?:\s*(?:to|-)\s*(\d+(?:\.\d+)?))?$`)

func (k LayerKeys) read(f *filler) (Layers, error) {
	key, given := "layers", k.Layers
	if k.Depths != nil {
		key, given = "depths", k.Depths
	}
	entries, isList := given.([]any)
	switch {
	case given == nil:
		return Layers{}, nil
	case k.Layers != nil && k.Depths != nil:
		return Layers{}, errors.New("layers: give it or depths, not both")
	case !isList:
		entries = []any{given}
	}
	text := make([]string, len(entries))
	for i, entry := range entries {
		text[i] = fmt.Sprint(entry)
	}
	filled, err := f.fill(key, strings.Join(text, ","), elsewhere)
	if err != nil || filled == "all" {
		return Layers{}, err
	}
	layers := Layers{AreDepths: k.Depths != nil}
	for part := range strings.SplitSeq(filled, ",") {
		match := layerRange.FindStringSubmatch(strings.TrimSpace(part))
		if match == nil {
			return Layers{}, fmt.Errorf(`%s: %.40q is not a number from 0, a range such as "3 to 7", or "all"`, key, part)
		}
		first, _ := strconv.ParseFloat(match[1], 64) // the pattern saw to that
		last, _ := strconv.ParseFloat(cmp.Or(match[2], match[1]), 64)
		switch {
		case first > last:
			return Layers{}, fmt.Errorf("%s: %q runs backwards", key, part)
		case layers.AreDepths && last > 1:
			return Layers{}, fmt.Errorf("depths: %v is outside 0 to 1; whole numbers of blocks go under layers", last)
		case !layers.AreDepths && strings.Contains(part, "."):
			return Layers{}, fmt.Errorf("layers: %q is no whole number; shares of the blocks go under depths", part)
		}
		layers.Ranges = append(layers.Ranges, [2]float64{first, last})
	}
	return layers, nil
}

// In lists the layers of a model with so many blocks, each once and in rising order.
func (l Layers) In(blocks int) (layers []int, err error) {
	for _, ends := range givenOr(l.Ranges, [][2]float64{{0, float64(blocks - 1)}}) {
		if l.AreDepths {
			ends = [2]float64{float64(LayerAt(ends[0], blocks)), float64(LayerAt(ends[1], blocks))}
		}
		if ends[1] >= float64(blocks) {
			return nil, fmt.Errorf("layer %v is outside this model's 0 to %d", ends[1], blocks-1)
		}
		for layer := int(ends[0]); layer <= int(ends[1]); layer++ {
			layers = append(layers, layer)
		}
	}
	slices.Sort(layers)
	return slices.Compact(layers), nil
}

// String is part of an edit's protocol, so it never changes.
func (l Layers) String() string {
	if l.Ranges == nil {
		return "every layer"
	}
	noun, parts := "layer", make([]string, len(l.Ranges))
	if l.AreDepths {
		noun = "depth"
	}
	for i, ends := range l.Ranges {
		parts[i] = fmt.Sprint(ends[0])
		if ends[1] > ends[0] {
			parts[i] += fmt.Sprint(" to ", ends[1])
		}
	}
	if len(parts) > 1 || l.Ranges[0][1] > l.Ranges[0][0] {
		noun += "s"
	}
	return noun + " " + strings.Join(parts, ", ")
}

func (k TokenKeys) spanName() string {
	if k.SpanTo == "" {
		return k.Span
	}
	return k.Span + " to " + k.SpanTo
}

func (k TokenKeys) read(f *filler, usual string) (Tokens, error) {
	name, errName := f.fill("tokens", cmp.Or(k.Tokens, usual), elsewhere)
	far, errFar := f.fill("reach", cmp.Or(k.Reach, "span"), elsewhere)
	reach, known := reaches[far]
	switch err := firstError(errName, errFar); {
	case err != nil:
		return Tokens{}, err
	case !known:
		return Tokens{}, fmt.Errorf("reach: %q is not span, prompt or reply", far)
	case k.Span != "" && k.Tokens != "":
		return Tokens{}, errors.New("tokens: give it or span, not both")
	case k.Span != "":
		return Tokens{Name: k.spanName(), IsSpan: true, Reach: reach}, nil
	case k.SpanTo != "" || k.Reach != "" && name != LastToken:
		return Tokens{}, errors.New("reach: it, or span_to, needs span to say where to start")
	case !slices.Contains([]string{AllTokens, PromptTokens, LastToken, ReplyTokens}, name):
		return Tokens{}, fmt.Errorf("tokens: %q is not all, prompt, last or reply; the name of a text goes under span", name)
	}
	return Tokens{Name: name, Reach: reach}, nil
}

// String is part of an edit's protocol, so it never changes.
func (t Tokens) String() string {
	name := t.Name
	if !t.IsSpan {
		name = map[string]string{AllTokens: "all tokens", PromptTokens: "the prompt", LastToken: "the last prompt token", ReplyTokens: "the reply"}[name]
	}
	return name + [...]string{SpanOnly: "", ThroughPrompt: " through the prompt", ThroughReply: " through the reply"}[t.Reach]
}
