package study

import (
	"cmp"
	"errors"

	"beastdb/engine"
)

const defaultThinkingBudget = 1024

// Chat says how conversations are put to the study's models.
type Chat struct {
	// Template or Transcript takes the place of every model's own chat template.
	Template   string      `toml:"template,omitempty"`
	Transcript *Transcript `toml:"transcript,omitempty"`

	Thinking bool `toml:"thinking,omitempty"`
	// ThinkingBudget is the most tokens of reasoning that are sampled.
	ThinkingBudget *int `toml:"thinking_budget,omitempty"`
}

// Transcript is engine.Transcript, as a study file spells it.
type Transcript struct {
	System    string `toml:"system"`
	User      string `toml:"user"`
	Assistant string `toml:"assistant"`
}

// validate leaves a section that says nothing new out of the study, and so out of its design.
func (c *Chat) validate(s *Study) error {
	if c.Transcript != nil {
		*c.Transcript = Transcript(engine.Transcript(*c.Transcript).Filled())
	}
	if err := firstError(s.Format().Check(), inRange("thinking_budget", orDefault(c.ThinkingBudget, 1), 1, MaxReplyTokens)); err != nil {
		return err
	}
	switch {
	case !c.Thinking:
		c.ThinkingBudget = nil
	case c.Transcript != nil:
		return errors.New("thinking: a transcript has none to turn on")
	case s.Framing != nil:
		return errors.New("thinking: the framing test reads the first token as exact, and as prior to any output, so it needs thinking off")
	default:
		c.ThinkingBudget = cmp.Or(c.ThinkingBudget, new(defaultThinkingBudget))
	}
	if *c == (Chat{}) {
		s.Chat = nil
	}
	return nil
}

// Format is how the study's models are to be opened.
func (s *Study) Format() engine.Format {
	if s.Chat == nil {
		return engine.Format{}
	}
	return engine.Format{Template: s.Chat.Template, Transcript: (*engine.Transcript)(s.Chat.Transcript)}
}

// Thinking is how reasoning is sampled. With thinking off, it is zero.
func (s *Study) Thinking() Generation {
	if s.Chat == nil || !s.Chat.Thinking {
		return Generation{}
	}
	return Generation{MaxTokens: *s.Chat.ThinkingBudget, Temperature: s.Generation.Temperature}
}
