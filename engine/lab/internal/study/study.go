// Package study reads study files and turns them into trials. It runs no model and knows no database.
package study

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/pelletier/go-toml/v2"

	"beastdb/engine"
	"beastdb/queries"
)

// Study is a study file, with the built-in value of every key that it left out.
type Study struct {
	Name           string     `toml:"name"`
	Seed           int64      `toml:"seed"`
	Models         []string   `toml:"models"`
	PrimaryQueries []string   `toml:"primary_queries,omitempty"`
	Generation     Generation `toml:"generation"`
	Chat           *Chat      `toml:"chat,omitempty"`

	// A section's defaults are that section of builtin/KEY.toml.
	Injection *Injection `toml:"injection,omitempty"`
	Sentience *Sentience `toml:"sentience,omitempty"`
	Framing   *Framing   `toml:"framing,omitempty"`
	// An experiment's defaults are those of the built-in experiment of its name, if there is one.
	Experiments Experiments `toml:"experiments,omitempty"`

	// Primary is what PrimaryQueries name, once ReadPrimary has been called.
	Primary []queries.Query `toml:"-"`
	// Text is the file as it was given.
	Text string `toml:"-"`
	// folder is where the paths in the file start.
	folder string
}

// A section is one experiment's part of a study file.
type section interface {
	// validate checks all that needs no model, and tidies the text. Its errors start with the key.
	validate(s *Study) error
	// grids compiles the section for one model.
	grids(p *planning) ([]grid, error)
}

type keyedSection struct {
	key string
	section
}

func (s *Study) sections() (present []keyedSection) {
	if s.Injection != nil {
		present = append(present, keyedSection{"injection", s.Injection})
	}
	if s.Sentience != nil {
		present = append(present, keyedSection{"sentience", s.Sentience})
	}
	if s.Framing != nil {
		present = append(present, keyedSection{"framing", s.Framing})
	}
	if len(s.Experiments) > 0 {
		present = append(present, keyedSection{"experiments", s.Experiments})
	}
	return present
}

// Generation says how replies are sampled.
type Generation struct {
	MaxTokens   int     `toml:"max_tokens"`
	Temperature float64 `toml:"temperature"`
	// RecordTopK is how many of the likeliest tokens are stored at every step. It never affects sampling.
	RecordTopK int `toml:"record_top_k"`
}

func (g Generation) validate() error {
	if t := g.Temperature; t != 0 && (t < engine.MinTemperature || t > maxTemperature || math.IsNaN(t)) {
		return fmt.Errorf("temperature: %v is neither 0 nor from %v to %v", t, engine.MinTemperature, maxTemperature)
	}
	return firstError(
		inRange("max_tokens", g.MaxTokens, 1, MaxReplyTokens),
		inRange("record_top_k", g.RecordTopK, 0, engine.MaxTopK),
	)
}

// Validate checks all that needs no model. Load has called it; call it again after a change.
func (s *Study) Validate() error {
	if err := firstError(tidyText("name", &s.Name), distinct("models", s.Models), distinct("primary_queries", s.PrimaryQueries)); err != nil {
		return err
	}
	if err := s.Generation.validate(); err != nil {
		return fmt.Errorf("generation.%w", err)
	}
	if s.Chat != nil {
		if err := s.Chat.validate(s); err != nil {
			return fmt.Errorf("chat.%w", err)
		}
	}
	if len(s.sections()) == 0 {
		return errors.New("it has no experiment to run; add a section such as [injection]")
	}
	for _, section := range s.sections() {
		if err := section.validate(s); err != nil {
			return fmt.Errorf("%s.%w", section.key, err)
		}
	}
	return nil
}

// Design is the study as JSON with sorted keys, for one model.
func (s *Study) Design(model string) (string, error) {
	one := *s
	one.Models = []string{model}
	text, err := toml.Marshal(one)
	if err != nil {
		return "", err
	}
	var keys map[string]any
	if err := toml.Unmarshal(text, &keys); err != nil {
		return "", err
	}
	text, err = json.Marshal(keys)
	return string(text), err
}

// OnlyInjection is a copy of the study without its other sections.
func (s *Study) OnlyInjection() *Study {
	return &Study{Name: s.Name, Seed: s.Seed, Models: s.Models, Generation: s.Generation, Chat: s.Chat, Injection: new(*s.Injection), folder: s.folder}
}
