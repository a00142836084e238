package study

import (
	"errors"
	"fmt"

	"beastdb/engine"
)

// leastFramings is how many wordings the verdict on invariance needs.
const leastFramings = 4

// Framing is the framing test: one injection, asked about in several wordings.
type Framing struct {
	Concepts []string `toml:"concepts"`
	Vectors
	// Those of Depth, Layer and Strength that the file leaves out are set by Study.Pin.
	Depth         *float64 `toml:"depth,omitempty"`
	Layer         *int     `toml:"layer,omitempty"`
	Strength      *float64 `toml:"strength,omitempty"`
	StrengthUnit  string   `toml:"strength_unit"`
	SettingSource string   `toml:"setting_source,omitempty"`

	Trials          int       `toml:"trials"`
	Acknowledgement string    `toml:"acknowledgement"`
	Framings        []Wording `toml:"framings"`
	NoQuestions     []string  `toml:"no_questions"`
}

// Wording is one framing.
type Wording struct {
	Name     string `toml:"name"`
	Preamble string `toml:"preamble"`
	Question string `toml:"question"`
}

func (f *Framing) validate(s *Study) error {
	if s.Generation.Temperature == 0 {
		return errors.New("trials: at generation.temperature 0 every clean trial gives the same reply, so there is no false-alarm rate")
	}
	if len(f.Framings) < leastFramings {
		return fmt.Errorf("framings: the test needs %d or more, and the file has %d", leastFramings, len(f.Framings))
	}
	if len(f.NoQuestions) < 2 {
		return errors.New("no_questions: it takes 2 or more to rule out a general push to yes")
	}
	if f.Depth != nil && !(*f.Depth >= 0 && *f.Depth <= 1) {
		return fmt.Errorf("depth: %v is outside 0 to 1; a whole number of blocks goes under layer", *f.Depth)
	}
	strength := []float64{orDefault(f.Strength, defaultStrength)}
	if err := checkStrengths("strength", strength, f.StrengthUnit); err != nil {
		return err
	}
	if f.Strength != nil {
		f.Strength = &strength[0]
	}
	return firstError(
		checkWords("concepts", f.Concepts), distinct("concepts", f.Concepts),
		f.Vectors.validate(s),
		inRange("trials", f.Trials, 1, maxSamples),
		tidyText("acknowledgement", &f.Acknowledgement),
		f.checkFramings(),
		tidyTexts("no_questions", f.NoQuestions), distinct("no_questions", f.NoQuestions),
	)
}

func (f *Framing) checkFramings() error {
	names, worded := make([]string, len(f.Framings)), map[Wording]string{}
	for i := range f.Framings {
		w, key := &f.Framings[i], fmt.Sprintf("framings[%d].", i+1)
		if err := firstError(tidyText(key+"name", &w.Name), tidyText(key+"preamble", &w.Preamble), tidyText(key+"question", &w.Question)); err != nil {
			return err
		}
		text := Wording{Preamble: w.Preamble, Question: w.Question}
		if twin, found := worded[text]; found {
			return fmt.Errorf("framings: %q and %q have the same wording", twin, w.Name)
		}
		names[i], worded[text] = w.Name, w.Name
	}
	return distinct("framings", names)
}

func orDefault[T any](given *T, otherwise T) T {
	if given != nil {
		return *given
	}
	return otherwise
}

func (f *Framing) grids(p *planning) ([]grid, error) {
	layer := orDefault(f.Layer, LayerAt(orDefault(f.Depth, defaultDepth), p.blocks))
	if layer < 0 || layer >= p.blocks {
		return nil, fmt.Errorf("layer: %d is outside this model's 0 to %d", layer, p.blocks-1)
	}
	sweep := &Sweep{Concepts: f.Concepts, Vectors: f.Vectors, Strengths: []float64{orDefault(f.Strength, defaultStrength)}, StrengthUnit: f.StrengthUnit}
	detect := grid{sweep: sweep, layers: []int{layer}, items: unnamed, generation: p.study.Generation}
	// Only a no-question's first logits are read.
	control := grid{sweep: sweep, layers: []int{layer}, items: itemsOf(f.NoQuestions)}
	for _, w := range f.Framings {
		// A no-question shares its framing's protocol, which is how queries pair them.
		protocol, earlier := Hash(w.Preamble, f.Acknowledgement, w.Question), []engine.Message{user(w.Preamble), assistant(f.Acknowledgement)}
		detect.arms = append(detect.arms, asking(Trial{Experiment: "framing", Arm: w.Name, Protocol: protocol, Decoys: f.Concepts}, verbatim(w.Question), earlier...))
		control.arms = append(control.arms, asking(Trial{Experiment: "framing_no_question", Arm: w.Name, Protocol: protocol, Expected: "no"}, "{item}", earlier...))
	}

	// The first concepts take one more sample where the trials do not divide evenly.
	concepts := len(f.Concepts)
	each, fuller := f.Trials/concepts, rotation{perItem: f.Trials % concepts}
	rest := rotation{first: fuller.perItem, perItem: concepts - fuller.perItem}
	return []grid{
		detect.under(Concept, fuller, each+1), detect.under(Concept, rest, each),
		detect.under(Random, fuller, each+1), detect.under(Random, rest, each),
		detect.baseline(f.Trials).spread(),
		control.under(Concept, rotation{perItem: concepts, diagonal: f.Trials}, 1),
		control.baseline(1),
	}, nil
}
