package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"beastdb/engine"
)

// word gives a trial the script's conversation, options, expected answer, labels, edits and readouts.
func (s *script) word(t *Trial, f *filler) (err error) {
	if t.Conversation, err = s.converse(f); err != nil {
		return err
	}
	var problems []error
	fill := func(key, template string) string {
		text, err := f.fill(key, template, elsewhere)
		problems = append(problems, err)
		return text
	}
	// A trial is defined before any reply is known, and only its conversation can wait for one.
	f.literals = map[string]string{"word": f.literals["word"]}
	t.Item, t.Expected, t.Labels = cmp.Or(fill("item", s.item), t.Item), cmp.Or(fill("expected", s.expected), t.Expected), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.labels)) {
		t.Labels[name] = fill("labels."+name, s.labels[name])
	}
	answers := make([]string, len(s.options))
	for i, option := range s.options {
		t.Options = append(t.Options, fill("options", option))
		answers[i] = strings.TrimSpace(t.Options[i])
	}
	switch err := firstError(firstError(problems...), distinct("options", answers)); {
	case err != nil:
		return err
	case slices.Contains(answers, ""):
		return fmt.Errorf("options: one of %q is empty", t.Options)
	case len(answers) > 0 && s.expected != "" && !slices.Contains(answers, t.Expected):
		return fmt.Errorf("expected: %q is not among the options %q", t.Expected, answers)
	}
	return s.equip(t, f)
}

func (s *script) converse(f *filler) (c Conversation, err error) {
	contents := make([]string, len(s.turns)+1)
	for i, turn := range s.turns {
		key := fmt.Sprintf("turns[%d]", i+1)
		if contents[i], err = f.fill(key, turn.Content, i); err != nil {
			return c, err
		}
		if turn.Role != "system" && strings.TrimSpace(contents[i]) == "" {
			return c, fmt.Errorf("%s: a text is empty", key)
		}
		c.Messages = append(c.Messages, engine.Message{Role: turn.Role, Content: contents[i]})
	}
	if c.Prefill, err = f.fill("prefill", s.prefill, len(s.turns)); err != nil {
		return c, err
	}
	contents[len(s.turns)] = c.Prefill

	for _, keys := range s.spanKeys() {
		span, err := keys.locate("span", f, contents)
		if err != nil {
			return c, err
		}
		c.Spans = merged(c.Spans, map[string]Span{span.Name: span})
	}
	if s.inject != "" {
		c.Span, err = TokenKeys{Span: s.inject, SpanTo: s.injectTo}.locate("inject", f, contents)
		c.Span.Reach = s.reach
	}
	return c, err
}

// locate finds a span in the messages that f has filled in. key is what the file calls its start.
func (k TokenKeys) locate(key string, f *filler, contents []string) (Span, error) {
	first, errFirst := f.find(key, k.Span)
	last, errLast := f.find(key+"_to", cmp.Or(k.SpanTo, k.Span))
	if err := firstError(errFirst, errLast); err != nil {
		return Span{}, err
	}
	for _, at := range []place{first, last} {
		if strings.TrimSpace(contents[at.message][at.start:at.end]) == "" {
			return Span{}, fmt.Errorf("%s: a text that the span starts or ends with is empty", key)
		}
	}
	if cmp.Or(last.message-first.message, last.start-first.start, last.end-first.end) < 0 {
		return Span{}, fmt.Errorf("%s_to: %s stands before %s", key, k.SpanTo, k.Span)
	}
	return Span{Message: first.message, Start: first.start, Further: last.message - first.message, End: last.end, Name: k.spanName()}, nil
}

// protocol hashes the wording of all the arms, so that a query which compares two arms never meets two versions
// of one. Items are left out: more can be added without running the others again.
func (e *Experiment) protocol() string {
	var wording []any
	for _, family := range e.families {
		for _, a := range family {
			follows := ""
			if a.parent != nil {
				follows = a.parent.name
			}
			wording = append(wording, []any{
				a.name, follows, a.factors, a.texts, a.labels, a.turns, a.prefill, a.options, a.expected, a.inject, a.injectTo, a.reach,
			})
		}
	}
	return Hash(wording...)
}
