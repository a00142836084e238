package study

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A slot is {name}. Doubled braces give one pair as it stands, and any other brace is plain text.
var slot = regexp.MustCompile(`\{\{[A-Za-z]\w*\}\}|\{[A-Za-z]\w*\}`)

var singleSlot = regexp.MustCompile(`\{[A-Za-z]\w*\}`)

// verbatim is the template that gives just this text.
func verbatim(text string) string { return singleSlot.ReplaceAllString(text, "{$0}") }

// maxSlots bounds the work on one conversation, since texts that name each other can multiply.
const maxSlots = 10_000

// A filler fills in the slots of one conversation, and notes where each text came to stand.
type filler struct {
	templates map[string]string
	// literals are never searched for slots: they hold concepts and a model's own words.
	literals map[string]string
	// limited refuses a long text. A run leaves that to the count of tokens, since it cannot choose its replies.
	limited bool

	places map[string][]place
	used   map[string]bool
	open   []string
	filled int
}

// A place is bytes start to end of a message.
type place struct{ message, start, end int }

// elsewhere stands for a message where the text is not part of the prompt.
const elsewhere = -1

func newFiller(templates, literals map[string]string) *filler {
	return &filler{templates: templates, literals: literals, places: map[string][]place{}, used: map[string]bool{}}
}

func (f *filler) fill(key, template string, message int) (string, error) {
	var text strings.Builder
	if err := f.write(&text, template, message); err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	return text.String(), nil
}

func (f *filler) write(text *strings.Builder, template string, message int) error {
	done := 0
	for _, at := range slot.FindAllStringIndex(template, -1) {
		text.WriteString(template[done:at[0]])
		name, start := template[at[0]+1:at[1]-1], text.Len()
		done = at[1]
		if name[0] == '{' {
			text.WriteString(name)
			continue
		}
		if err := f.writeNamed(text, name, message); err != nil {
			return err
		}
		f.used[name] = true
		if message != elsewhere {
			f.places[name] = append(f.places[name], place{message, start, text.Len()})
		}
	}
	text.WriteString(template[done:])
	if f.limited && text.Len() > maxTextBytes {
		return fmt.Errorf("filled in, it is over the limit of %d bytes", maxTextBytes)
	}
	return nil
}

func (f *filler) writeNamed(text *strings.Builder, name string, message int) error {
	f.filled++
	if f.filled > maxSlots {
		return fmt.Errorf("filling it in takes over %d texts", maxSlots)
	}
	if literal, found := f.literals[name]; found {
		text.WriteString(literal)
		return nil
	}
	template, found := f.templates[name]
	switch {
	case !found:
		known := slices.Sorted(maps.Keys(merged(f.templates, f.literals)))
		return fmt.Errorf("no text is called {%s}; there are %s, and {{%[1]s}} gives the braces themselves", name, strings.Join(known, ", "))
	case slices.Contains(f.open, name):
		return fmt.Errorf("{%s} holds itself", name)
	}
	f.open = append(f.open, name)
	defer func() { f.open = f.open[:len(f.open)-1] }()
	return f.write(text, template, message)
}

// find gives the one place of the text that a template names, with braces or without.
func (f *filler) find(key, template string) (place, error) {
	name := strings.Trim(template, "{}")
	if len(f.places[name]) == 0 {
		var err error
		if name, err = f.fill(key, template, elsewhere); err != nil {
			return place{}, err
		}
	}
	switch places := f.places[name]; {
	case len(places) == 0:
		return place{}, fmt.Errorf("%s: the conversation has no {%s}", key, name)
	case len(places) > 1:
		return place{}, fmt.Errorf("%s: {%s} stands %d times in the conversation; give the one that you mean a name of its own", key, name, len(places))
	default:
		return places[0], nil
	}
}
