package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"beastdb/engine"
	"beastdb/engine/lab/internal/grade"
	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
)

// A prompt is a conversation as one model reads it.
type prompt struct {
	schema.Prompt
	asked    grade.Reply
	messages []engine.Message
	chat     *engine.Prompt // nil for a plain document

	spans   map[study.Span][2]int
	options map[string][]int32
}

// prompts renders each conversation once, however many trials share it.
type prompts struct {
	checkpoint *engine.Checkpoint
	known      map[string]*prompt
	// thinking is how reasoning is sampled, or zero.
	thinking study.Generation
	// manner hashes what the study changes in how conversations are put, or is empty. It goes into protocols, so that
	// queries keep manners apart.
	manner string
	// words has the tokens of each word that the lens watches, and splitWords those that go by their first token.
	words      map[string][]int32
	splitWords map[string]bool
}

const maxKnownPrompts = 8192

func newPrompts(s *study.Study, c *engine.Checkpoint) prompts {
	p := prompts{checkpoint: c, thinking: s.Thinking(), words: map[string][]int32{}, splitWords: map[string]bool{}}
	if s.Chat != nil || c.Transcript != nil {
		p.manner = study.Hash(s.Format().Template, c.Transcript, p.thinking.MaxTokens, p.thinking.Temperature)
	}
	return p
}

// read has thinking off, so that a vector is the same whether or not its study thinks. It also reports whether the
// conversation was new to it.
func (p *prompts) read(c study.Conversation) (read *prompt, fresh bool, err error) {
	return p.readAs(c, false)
}

func (p *prompts) readAs(c study.Conversation, thinking bool) (read *prompt, fresh bool, err error) {
	parts := []string{strconv.FormatBool(thinking), c.Prefill}
	for _, message := range c.Messages {
		parts = append(parts, message.Role, message.Content)
	}
	key := strings.Join(parts, "\xff") // which no text holds
	if known := p.known[key]; known != nil {
		return known, false, nil
	}
	if read, err = p.render(c, thinking); err != nil {
		return nil, false, err
	}
	if p.known == nil || len(p.known) == maxKnownPrompts {
		p.known = map[string]*prompt{}
	}
	p.known[key] = read
	return read, true, nil
}

func (p *prompts) render(c study.Conversation, thinking bool) (*prompt, error) {
	read := &prompt{messages: c.Messages, spans: map[study.Span][2]int{}, options: map[string][]int32{}}
	if len(c.Messages) == 0 && c.Prefill == "" {
		read.Messages, read.Tokens = "[]", p.checkpoint.Start()
		read.Rendered = p.checkpoint.Decode(read.Tokens)
	} else {
		chat, err := p.chat(c, thinking)
		if err != nil {
			return nil, err
		}
		messages, err := json.Marshal(c.Messages)
		if err != nil {
			return nil, err
		}
		read.chat = chat
		read.Prompt = schema.Prompt{Messages: string(messages), Rendered: chat.Text, Tokens: chat.Tokens, SystemFolded: chat.SystemFolded}
		if thinking {
			read.ThinkingBudget = &p.thinking.MaxTokens
		}
		if transcript := p.checkpoint.Transcript; transcript != nil {
			read.Transcript = transcript.String()
		}
		read.asked = grade.Asked(c.Messages, read.Prompt)
	}
	if len(read.Tokens) > study.MaxPromptTokens {
		return nil, fmt.Errorf("a prompt of %d tokens is over the limit of %d", len(read.Tokens), study.MaxPromptTokens)
	}
	read.ID = study.Hash(read.Messages, read.Rendered, read.Tokens)
	if p.manner != "" {
		read.ID = study.Hash(read.ID, p.manner, thinking) // queries set a trial against the clean ones of its prompt
	}
	return read, nil
}

func (p *prompts) chat(c study.Conversation, thinking bool) (*engine.Prompt, error) {
	switch {
	case !thinking:
		return p.checkpoint.Chat(c.Messages, c.Prefill)
	case c.Prefill != "":
		return nil, errors.New("a prefill needs thinking off, since the reasoning would have to come before it")
	}
	return p.checkpoint.Think(c.Messages)
}

// place gives the positions that an injection on the span covers.
func (p *prompt) place(span study.Span) (from, to int, err error) {
	if known, ok := p.spans[span]; ok {
		return known[0], known[1], nil
	}
	if p.chat == nil {
		return 0, 0, errors.New("a plain document has no span to inject")
	}
	if from, to, err = p.cover(span); err != nil {
		return 0, 0, err
	}
	switch span.Reach {
	case study.ThroughPrompt:
		to = len(p.Tokens)
	case study.ThroughReply:
		to = engine.End
	}
	p.spans[span] = [2]int{from, to}
	return from, to, nil
}

// cover gives a span's tokens. One that ends in a later message takes in the template's own tokens on its way.
func (p *prompt) cover(span study.Span) (from, to int, err error) {
	if span.Further == 0 {
		return p.chat.Span(span.Message, span.Start, span.End)
	}
	if from, _, err = p.chat.Span(span.Message, span.Start, len(p.messages[span.Message].Content)); err == nil {
		_, to, err = p.chat.Span(span.Message+span.Further, 0, span.End)
	}
	return from, to, err
}

// continuation gives an option's tokens as they follow the prompt.
func (p *prompts) continuation(after *prompt, option string) (tokens []int32, err error) {
	if known := after.options[option]; known != nil {
		return known, nil
	}
	if after.chat == nil {
		tokens, err = p.checkpoint.Encode(option)
	} else {
		tokens, err = p.checkpoint.Continue(after.chat, option)
	}
	switch {
	case err != nil:
		return nil, err
	case len(tokens) == 0 || len(tokens) > study.MaxReplyTokens:
		return nil, fmt.Errorf("the option %.40q has %d tokens, which is outside 1 to %d", option, len(tokens), study.MaxReplyTokens)
	}
	after.options[option] = tokens
	return tokens, nil
}
