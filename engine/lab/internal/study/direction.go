package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The kinds of direction, beside Concept and Random.
const (
	MeanDifference = "mean_difference"
	FirstComponent = "first_component"
	Residual       = "residual"
	LensDirection  = "lens"
	Probe          = "probe"
	File           = "file"
)

// The directions that need no declaring: the concept vectors of a trial's word, and of the next word in the list.
const (
	OwnWord   = "word"
	OtherWord = other
)

// Directions are the vectors that edits and projections can name.
type Directions map[string]*Direction

// Direction is the recipe for a vector at each layer.
type Direction struct {
	Kind string `toml:"kind"`
	// Positive and Negative are texts, each of which makes a prompt; for a lens direction, tokens as they are spelt.
	Positive []string `toml:"positive,omitempty"`
	Negative []string `toml:"negative,omitempty"`
	Prompt   string   `toml:"prompt,omitempty"`
	// Turns and Prefill make a conversation of a text, which stands in them as {text}.
	Turns   []map[string]string `toml:"turns,omitempty"`
	Prefill string              `toml:"prefill,omitempty"`

	Probe string `toml:"probe,omitempty"`
	File  string `toml:"file,omitempty"`
	// Concept picks one from a file of several.
	Concept string `toml:"concept,omitempty"`
	// Like names the direction whose norm a random one has.
	Like string `toml:"like,omitempty"`

	// With Layer or Depth, that layer's vector serves at every layer.
	Layer *int     `toml:"layer,omitempty"`
	Depth *float64 `toml:"depth,omitempty"`

	Name string `toml:"-" json:"-"`
	Path string `toml:"-" json:"-"` // of File
	// Recipe is a Hash of the keys as they were given. Key also covers the name, and what filled their slots.
	Recipe string `toml:"-" json:"-"`
	Key    string `toml:"-" json:"-"`
	// Prompts has those of Positive, then those of Negative; or that of a residual.
	Prompts []Conversation `toml:"-" json:"-"`
	Liked   *Direction     `toml:"-" json:"-"`

	// scripts give the Prompts of each trial, where they hold slots.
	scripts []script
}

var wordDirections = Directions{
	OwnWord:   {Kind: Concept, Name: OwnWord, Key: OwnWord},
	OtherWord: {Kind: Concept, Name: OtherWord, Key: OtherWord},
}

const (
	textSlot = "{text}"
	// The first component of n pairs takes time in n cubed.
	maxContrastPrompts = 1_000
)

// kindKeys are the keys that each kind takes.
var kindKeys = map[string][]string{
	MeanDifference: {"positive", "negative", "turns", "prefill", "layer", "depth"},
	FirstComponent: {"positive", "negative", "turns", "prefill", "layer", "depth"},
	Residual:       {"prompt", "turns", "prefill", "layer", "depth"},
	LensDirection:  {"positive", "negative"},
	Probe:          {"probe", "layer", "depth"},
	File:           {"file", "concept", "layer", "depth"},
	Random:         {"like"},
}

func (all Directions) validate(s *Study) error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := checkName("directions", name); err != nil {
			return err
		}
		if name == noEdit || wordDirections[name] != nil {
			return fmt.Errorf("directions.%s: that name is beastdb's own; choose another", name)
		}
		d := all[name]
		if err := firstError(d.checkKeys(), d.checkKind(all), d.readPrompts()); err != nil {
			return fmt.Errorf("directions.%s.%w", name, err)
		}
		// A file goes by its content, which the runner adds, so that it can be moved.
		d.Name, d.Path = name, s.path(d.File)
		d.Recipe = Hash(d.Kind, d.Positive, d.Negative, d.Prompt, d.Turns, d.Prefill, d.Probe, d.Concept, d.Like, d.Layer, d.Depth)
		d.Key = Hash(name, d.Recipe, d.File)
	}
	return nil
}

func (d *Direction) checkKeys() error {
	allowed, known := kindKeys[d.Kind]
	if !known {
		return fmt.Errorf("kind: %q is not one of %s", d.Kind, strings.Join(slices.Sorted(maps.Keys(kindKeys)), ", "))
	}
	given := map[string]bool{
		"positive": d.Positive != nil, "negative": d.Negative != nil, "prompt": d.Prompt != "", "turns": d.Turns != nil, "prefill": d.Prefill != "",
		"probe": d.Probe != "", "file": d.File != "", "concept": d.Concept != "", "like": d.Like != "", "layer": d.Layer != nil, "depth": d.Depth != nil,
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(allowed, key) {
			return fmt.Errorf("%s: a direction of kind %s takes only %s", key, d.Kind, strings.Join(allowed, ", "))
		}
	}
	switch depth := orDefault(d.Depth, 0); {
	case d.Layer != nil && d.Depth != nil:
		return errors.New("layer: give it or depth, not both")
	case !(depth >= 0 && depth <= 1):
		return fmt.Errorf("depth: %v is outside 0 to 1", depth)
	}
	err := firstError(inRange("positive", len(d.Positive), 0, maxContrastPrompts), inRange("negative", len(d.Negative), 0, maxContrastPrompts))
	if d.Kind == LensDirection {
		return err // a space before a word makes it another token
	}
	return firstError(err, tidyTexts("positive", d.Positive), tidyTexts("negative", d.Negative))
}

func (d *Direction) checkKind(all Directions) error {
	switch liked := merged(all, wordDirections)[d.Like]; {
	case d.Kind == Random && (liked == nil || liked.Kind == Random):
		return fmt.Errorf("like: %q is not a direction whose norm to match; name one that is not random", d.Like)
	case d.Kind == File && d.File == "":
		return errors.New("file: give the name of a .gguf, .safetensors or .npy file")
	case d.Kind == Probe && !slices.Contains([]string{"logistic", "mass_mean", "general", "shuffled"}, d.Probe):
		return fmt.Errorf("probe: %q is not logistic, mass_mean, general or shuffled", d.Probe)
	case d.Kind == Residual && (d.Prompt == "") == (d.Turns == nil):
		return errors.New("prompt: give it or turns")
	case d.Kind == FirstComponent && len(d.Positive) != len(d.Negative):
		return fmt.Errorf("negative: its %d texts must pair off with the %d of positive", len(d.Negative), len(d.Positive))
	case d.Kind == LensDirection && d.Positive == nil:
		return errors.New("positive: give the words whose logits it raises")
	case d.Positive != nil && slices.Equal(slices.Sorted(slices.Values(d.Positive)), slices.Sorted(slices.Values(d.Negative))):
		return errors.New("negative: it has the same texts as positive, so the vector would be zero")
	case d.Kind == MeanDifference || d.Kind == FirstComponent:
		return firstError(notEmpty("positive", d.Positive), notEmpty("negative", d.Negative))
	}
	return nil
}

func (d *Direction) readPrompts() (err error) {
	texts := slices.Concat(d.Positive, d.Negative)
	switch d.Kind {
	case Residual:
		texts = []string{tidied(d.Prompt)}
	case MeanDifference, FirstComponent:
		if d.Turns != nil && !strings.Contains(fmt.Sprint(d.Turns, d.Prefill), textSlot) {
			return fmt.Errorf("turns: neither they nor the prefill hold %s", textSlot)
		}
	default:
		return nil
	}
	var frame script
	if err := frame.readTurns(givenOr(d.Turns, []map[string]string{{"user": textSlot}})); err != nil {
		return err
	}
	d.scripts = make([]script, len(texts))
	for i, text := range texts {
		s := &d.scripts[i]
		s.prefill, s.turns = strings.ReplaceAll(d.Prefill, textSlot, text), slices.Clone(frame.turns)
		for turn := range s.turns {
			s.turns[turn].Content = strings.ReplaceAll(s.turns[turn].Content, textSlot, text)
		}
	}
	// Prompts that need a trial's texts fail here, and are filled in for each trial.
	if d.Prompts, err = d.converse(newFiller(nil, nil)); err == nil {
		d.scripts = nil
	}
	return nil
}

func (d *Direction) converse(f *filler) ([]Conversation, error) {
	prompts := make([]Conversation, len(d.scripts))
	for i, s := range d.scripts {
		own := newFiller(f.templates, f.literals)
		own.used, own.limited = f.used, f.limited
		var err error
		if prompts[i], err = s.converse(own); err != nil {
			return nil, err
		}
	}
	return prompts, nil
}

// find gives a direction as one trial needs it.
func (all Directions) find(key, name string, f *filler) (_ *Direction, err error) {
	d := cmp.Or(all[name], wordDirections[name])
	if d == nil {
		return nil, fmt.Errorf("%s: no direction is called %q; there are %s", key, name, strings.Join(slices.Sorted(maps.Keys(merged(all, wordDirections))), ", "))
	}
	f.used[usedDirection(name)] = true
	switch {
	case d.Kind == Concept:
		f.used["word"] = true
	case d.Kind == Random:
		d = new(*d)
		d.Liked, err = all.find(key, d.Like, f)
	case d.scripts != nil:
		d = new(*d)
		if d.Prompts, err = d.converse(f); err != nil {
			return nil, fmt.Errorf("%s: in directions.%s, %w", key, name, err)
		}
		d.Key = Hash(d.Key, d.Prompts)
	}
	return d, err
}

// usedDirection is a direction's key among the names of the texts that an arm uses.
func usedDirection(name string) string { return "directions." + name }

// SourceLayer is the layer whose vector serves at the given one.
func (d *Direction) SourceLayer(layer, blocks int) int {
	switch {
	case d.Liked != nil:
		return d.Liked.SourceLayer(layer, blocks)
	case d.Kind == LensDirection:
		return blocks - 1
	case d.Depth != nil:
		return LayerAt(*d.Depth, blocks)
	}
	return orDefault(d.Layer, layer)
}
