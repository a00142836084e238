package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"beastdb/engine/internal/tokenizer"
)

// Format says how conversations are written out. The zero value takes the model's own chat template,
// or the default Transcript if it has none.
type Format struct {
	Template   string // Jinja, as in a chat_template.jinja
	Transcript *Transcript
}

// Transcript writes a conversation as plain text, for a base model to continue. Each role has a pattern,
// in which {text} stands for the message. One that is empty takes its default.
type Transcript struct {
	System    string `json:"system"`
	User      string `json:"user"`
	Assistant string `json:"assistant"`
}

const textSlot = "{text}"

// Filled has the default in place of each empty pattern.
func (t Transcript) Filled() Transcript {
	return Transcript{cmp.Or(t.System, "{text}\n\n"), cmp.Or(t.User, "User: {text}\n\n"), cmp.Or(t.Assistant, "Assistant: {text}\n\n")}
}

func (t Transcript) String() string {
	text, _ := json.Marshal(t) // strings always encode
	return string(text)
}

// Check finds the faults that need no model. Its errors start with the key.
func (f Format) Check() error {
	switch {
	case f.Template != "" && f.Transcript != nil:
		return errors.New("template: give it or a transcript, not both")
	case f.Template != "":
		if !strings.Contains(f.Template, "messages") {
			return errors.New("template: it does not use messages; give the template's own text, not a file's name")
		}
		if _, err := tokenizer.NewTemplate(f.Template, nil); err != nil {
			return fmt.Errorf("template: %w", err)
		}
	case f.Transcript != nil:
		t := f.Transcript.Filled()
		for _, role := range []string{"system", "user", "assistant"} {
			if strings.Count(t.pattern(role), textSlot) != 1 {
				return fmt.Errorf("transcript.%s: it must hold %s once", role, textSlot)
			}
		}
		_, after, _ := strings.Cut(t.Assistant, textSlot)
		if before, _, _ := strings.Cut(t.User, textSlot); strings.TrimSpace(after+before) == "" {
			return fmt.Errorf("transcript.user: it needs a label before %s, by which the end of a reply is known", textSlot)
		}
	}
	return nil
}

func (t Transcript) pattern(role string) string {
	return map[string]string{"system": t.System, "user": t.User, "assistant": t.Assistant}[role]
}

// opening starts the reply. The gap that follows it is left to the model, since a word's token includes the space before it.
func (t Transcript) opening() (label, gap string) {
	before, _, _ := strings.Cut(t.Assistant, textSlot)
	label = strings.TrimRight(before, " ")
	return label, before[len(label):]
}

// A renderer writes out the turns, and the opening of the reply.
type renderer interface {
	Render(turns []tokenizer.Turn, thinking bool) (string, error)
}

// transcriber renders a transcript as a document, which opens with BOS if the model's documents do.
type transcriber struct {
	Transcript
	bos string
}

func (t transcriber) Render(turns []tokenizer.Turn, _ bool) (string, error) {
	var text strings.Builder
	text.WriteString(t.bos)
	for _, turn := range turns {
		if content := strings.TrimSpace(turn.Content); content != "" || turn.Role != "system" {
			text.WriteString(strings.Replace(t.pattern(turn.Role), textSlot, content, 1))
		}
	}
	label, _ := t.opening()
	return text.String() + label, nil
}

// spaced puts a transcript's gap before text that starts the reply, unless it has a space of its own.
func (c *Checkpoint) spaced(text string) string {
	if c.Transcript == nil || text == "" || strings.TrimLeft(text, " \n") != text {
		return text
	}
	_, gap := c.Transcript.opening()
	return gap + text
}
