package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"beastdb/engine/internal/tokenizer"
)

// Message is one turn of a conversation. Its role is system, user or assistant.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Prompt is a conversation as the model reads it.
type Prompt struct {
	Text   string
	Tokens []int32
	// SystemFolded says that the template has no system turn, so that its text opens the first user turn.
	SystemFolded bool
	// Thinking is nil unless the prompt is from Think.
	Thinking *Thinking

	checkpoint *Checkpoint
	messages   []Message
	prefill    string
	thinks     bool
	extents    []tokenizer.Extent
}

// mark traces text through a template. No message can hold it.
const mark = "\x00"

// Chat renders the messages with thinking off, opens the reply, and starts it with prefill.
func (c *Checkpoint) Chat(messages []Message, prefill string) (*Prompt, error) {
	return c.chat(messages, prefill, false)
}

func (c *Checkpoint) chat(messages []Message, prefill string, thinking bool) (*Prompt, error) {
	if len(messages) == 0 {
		return nil, errors.New("a conversation needs a message")
	}
	for i, m := range messages {
		// Templates pass over a turn that they do not expect, without a word.
		if m.Role != "user" && m.Role != "assistant" && (m.Role != "system" || i > 0) {
			return nil, fmt.Errorf("message %d has the role %q; roles are user, assistant and, first only, system", i+1, m.Role)
		}
		if err := c.reserved.Check(m.Content); err != nil {
			return nil, fmt.Errorf("the %s message %.40q %w", m.Role, m.Content, err)
		}
	}
	if err := c.reserved.Check(prefill); err != nil {
		return nil, fmt.Errorf("the prefill %.40q %w", prefill, err)
	}
	text, err := c.render(messages, thinking)
	if err != nil {
		return nil, err
	}
	p := &Prompt{
		Text: text + c.spaced(prefill), SystemFolded: c.foldsSystem && messages[0].Role == "system",
		checkpoint: c, messages: slices.Clone(messages), prefill: prefill, thinks: thinking,
	}
	if p.Tokens, p.extents, err = c.tokenizer.Encode(p.Text); err != nil {
		return nil, err
	}
	return p, nil
}

func (c *Checkpoint) render(messages []Message, thinking bool) (string, error) {
	turns := make([]tokenizer.Turn, len(messages))
	for i, m := range messages {
		turns[i] = tokenizer.Turn(m)
	}
	if system := turns[0]; c.foldsSystem && system.Role == "system" {
		if len(turns) > 1 && turns[1].Role == "user" {
			turns = turns[1:]
			if system.Content != "" {
				turns[0].Content = system.Content + "\n\n" + turns[0].Content
			}
		} else {
			turns[0].Role = "user"
		}
	}
	text, err := c.renderer.Render(turns, thinking)
	if err != nil {
		return "", fmt.Errorf("the chat template of %s failed: %w", c.Name, err)
	}
	if !thinking {
		text += closing(text)
	}
	return text, nil
}

// Span finds the tokens from up to but not including to that hold bytes start to end of a message's
// content. Message len(messages) is the prefill. Space at either end of the content does not count,
// since some templates trim it.
func (p *Prompt) Span(message, start, end int) (from, to int, err error) {
	if message < 0 || message > len(p.messages) {
		return 0, 0, fmt.Errorf("the conversation has no message %d", message+1)
	}
	content := p.prefill
	if message < len(p.messages) {
		content = p.messages[message].Content
	}
	if start < 0 || start > end || end > len(content) || !utf8.ValidString(content[start:end]) {
		return 0, 0, fmt.Errorf("bytes %d to %d are not whole characters of %.40q", start, end, content)
	}
	empty := fmt.Errorf("the span %q of %.40q covers no token", content[start:end], content)
	start = max(start, len(content)-len(strings.TrimLeftFunc(content, unicode.IsSpace)))
	end = min(end, len(strings.TrimRightFunc(content, unicode.IsSpace)))
	if start >= end {
		return 0, 0, empty
	}
	at, err := p.locate(message, start, end)
	if err != nil {
		return 0, 0, err
	}
	for from < len(p.extents) && p.extents[from].End <= at {
		from++
	}
	for to = from; to < len(p.extents) && p.extents[to].Start < at+end-start; {
		to++
	}
	if from == to {
		return 0, 0, empty
	}
	return from, to, nil
}

// locate finds where a part of a message stands in Text. A search could find the same words
// elsewhere, so it renders the conversation again with that part marked.
func (p *Prompt) locate(message, start, end int) (int, error) {
	if message == len(p.messages) {
		return len(p.Text) - len(p.prefill) + start, nil
	}
	marked := slices.Clone(p.messages)
	content := marked[message].Content
	marked[message].Content = content[:start] + mark + content[start:end] + mark + content[end:]
	text, err := p.checkpoint.render(marked, p.thinks)
	if err != nil {
		return 0, err
	}
	parts := strings.Split(text, mark)
	if len(parts) != 3 || parts[1] != content[start:end] || strings.Join(parts, "")+p.checkpoint.spaced(p.prefill) != p.Text {
		return 0, fmt.Errorf("the chat template of %s drops, repeats or rewrites %.40q", p.checkpoint.Name, content[start:end])
	}
	return len(parts[0]), nil
}

// Offset is the byte of Text at which a token starts, or len(Text) for len(Tokens).
func (p *Prompt) Offset(token int) int {
	if token >= len(p.extents) {
		return len(p.Text)
	}
	return p.extents[token].Start
}

// Encode gives the tokens of plain text, and adds none.
func (c *Checkpoint) Encode(text string) ([]int32, error) {
	if err := c.reserved.Check(text); err != nil {
		return nil, fmt.Errorf("the text %.40q %w", text, err)
	}
	tokens, _, err := c.tokenizer.Encode(text)
	return tokens, err
}

// Continue gives the tokens of text as it would follow the prompt.
func (c *Checkpoint) Continue(p *Prompt, text string) ([]int32, error) {
	if err := c.reserved.Check(text); err != nil {
		return nil, fmt.Errorf("the text %.40q %w", text, err)
	}
	if p.prefill == "" {
		text = c.spaced(text)
	}
	return c.tokenizer.Continue(p.Text, p.Tokens, text)
}

// Start is what opens a plain document: BOS if the model uses one, and otherwise its end-of-text token.
func (c *Checkpoint) Start() []int32 { return []int32{c.start} }

// Decode always gives valid UTF-8, with special tokens kept as text. An id in the padded part of
// the vocabulary reads as nothing. As in transformers, SentencePiece's opening space is dropped.
func (c *Checkpoint) Decode(tokens []int32) string { return c.tokenizer.Decode(tokens) }

// Defuse makes a model's reply safe to pass to Chat, by visibly altering special tokens and NUL.
func (c *Checkpoint) Defuse(text string) string { return c.reserved.Defuse(text) }

// TokensReading lists every token whose text, trimmed and in lower case, is word.
func (c *Checkpoint) TokensReading(word string) []int32 { return c.tokenizer.Reading(word) }
