package engine

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// reasoningMarks stand around a block of reasoning.
type reasoningMarks struct{ open, close string }

var knownMarks = []reasoningMarks{{"<think>", "</think>"}, {"[THINK]", "[/THINK]"}}

const usualGap = "\n\n"

// openBlock finds the marks of the block in which a text leaves the model, if it does.
func openBlock(text string) (reasoningMarks, bool) {
	for _, marks := range knownMarks {
		if strings.HasSuffix(strings.TrimRightFunc(text, unicode.IsSpace), marks.open) {
			return marks, true
		}
	}
	return reasoningMarks{}, false
}

// closing ends the block that some templates open even with thinking off. What followed would be reasoning, and no answer.
func closing(text string) string {
	if marks, open := openBlock(text); open {
		return "\n" + marks.close + usualGap
	}
	return ""
}

// Thinking says how to sample the reasoning that goes between a prompt and its answer.
type Thinking struct {
	// Opening follows the prompt, where the template leaves the model to open the block.
	Opening []int32
	// Until is the mark that closes the block.
	Until string

	gap string // between that mark and the answer
}

// MaxClosingTokens is the most that Conclude puts after the sampled tokens.
const MaxClosingTokens = 48

// Think is Chat with thinking on. It refuses a template that has no such mode.
func (c *Checkpoint) Think(messages []Message) (*Prompt, error) {
	p, err := c.chat(messages, "", true)
	if err != nil {
		return nil, err
	}
	off, err := c.render(messages, false)
	if err != nil {
		return nil, err
	}
	for _, marks := range knownMarks {
		// With thinking off, such a template shows an empty block, and so the gap.
		at := strings.LastIndex(off, marks.close)
		if at < 0 || strings.TrimSpace(off[at:]) != marks.close || off == p.Text {
			continue
		}
		p.Thinking = &Thinking{Until: marks.close, gap: off[at+len(marks.close):]}
		if _, open := openBlock(p.Text); !open {
			p.Thinking.Opening, err = c.tokenizer.Continue(p.Text, p.Tokens, marks.open+"\n")
		}
		return p, err
	}
	return nil, fmt.Errorf("the chat template of %s has no thinking to turn on: it opens no <think> block, "+
		"and enable_thinking does not stop it from writing an empty one", c.Name)
}

// Reasoning is a closed block of reasoning.
type Reasoning struct {
	Text string // without its marks
	// Tokens are all that stand between the prompt and the answer.
	Tokens []int32
	// Finish is Closed, or Stop or Length where the block had to be closed for the model.
	Finish Finish
}

// Closed says that a model ended its reasoning itself.
const Closed Finish = "closed"

// Conclude closes what was sampled after a prompt of Think and its Opening, however that ended.
func (p *Prompt) Conclude(sampled Result) (Reasoning, error) {
	c, mark, kept := p.checkpoint, p.Thinking.Until, sampled.Tokens
	r, lead := Reasoning{Finish: sampled.Finish}, "\n"
	if strings.Contains(c.Decode(kept), mark) {
		// The mark's tokens may hold text on either side of it, so they are written again.
		for r.Finish != Closed {
			kept = kept[:len(kept)-1]
			var found bool
			if lead, _, found = strings.Cut(c.Decode(sampled.Tokens[len(kept):]), mark); found {
				r.Finish = Closed
			}
		}
	} else if r.Finish == Stop {
		kept = kept[:len(kept)-1]
	}
	ending, err := c.tokenizer.Continue(p.Text, p.Tokens, lead+mark+p.Thinking.gap)
	if err == nil && len(ending) > MaxClosingTokens {
		err = fmt.Errorf("the end of the reasoning takes over %d tokens", MaxClosingTokens)
	}
	r.Text, r.Tokens = strings.TrimSpace(c.Decode(kept)+lead), slices.Concat(p.Thinking.Opening, kept, ending)
	return r, err
}
