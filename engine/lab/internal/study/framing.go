package study

import (
	"errors"
	"fmt"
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

func (f *Framing) series(p *planning) ([]series, error) {
	layer := orDefault(f.Layer, LayerAt(orDefault(f.Depth, defaultDepth), p.blocks))
	if layer < 0 || layer >= p.blocks {
		return nil, fmt.Errorf("layer: %d is outside this model's 0 to %d", layer, p.blocks-1)
	}
	inject := func(t Trial, condition string, concept int) Trial {
		t.Condition, t.Concept, t.ConceptIndex = condition, f.Concepts[concept], concept
		t.Push = Push{Vectors: &f.Vectors, Layer: layer, Strength: orDefault(f.Strength, defaultStrength), Unit: f.StrengthUnit}
		return t
	}

	framings, concepts, questions := len(f.Framings), len(f.Concepts), len(f.NoQuestions)
	clean := make([]Trial, framings)
	for i, w := range f.Framings {
		clean[i] = Trial{
			Experiment: "framing", Arm: w.Name, Protocol: Hash(w.Preamble, f.Acknowledgement, w.Question),
			Conversation: asking(w.Question, user(w.Preamble), assistant(f.Acknowledgement)),
			Condition:    Clean, Decoys: f.Concepts, Generation: p.study.Generation, AsksYesNo: true,
		}
	}
	// A no-question shares its framing's protocol, which is how queries pair them. Only its first logits are read.
	noQuestion := func(framing, q int) Trial {
		return Trial{
			Experiment: "framing_no_question", Arm: clean[framing].Arm, Protocol: clean[framing].Protocol,
			Item: f.NoQuestions[q], Expected: "no", Condition: Clean, AsksYesNo: true,
			Conversation: asking(f.NoQuestions[q], user(f.Framings[framing].Preamble), assistant(f.Acknowledgement)),
		}
	}
	injected := func(condition string, first, count, each int) series {
		return series{product(framings, count), each, func(i int) []*Trial {
			return samples(inject(clean[i%framings], condition, first+i/framings), each)
		}}
	}

	// The first concepts take one more sample where the trials do not divide evenly.
	each, fuller := f.Trials/concepts, f.Trials%concepts
	return []series{
		injected(Concept, 0, fuller, each+1), injected(Concept, fuller, concepts-fuller, each),
		injected(Random, 0, fuller, each+1), injected(Random, fuller, concepts-fuller, each),
		{product(framings, f.Trials), 1, func(i int) []*Trial {
			t := clean[i%framings]
			t.Sample = i / framings
			return []*Trial{&t}
		}},
		{product(framings, min(f.Trials, product(concepts, questions))), 1, func(i int) []*Trial {
			concept, round := i/framings%concepts, i/framings/concepts
			return samples(inject(noQuestion(i%framings, (concept+round)%questions), Concept, concept), 1)
		}},
		{product(framings, questions), 1, func(i int) []*Trial { return samples(noQuestion(i%framings, i/framings), 1) }},
	}, nil
}
