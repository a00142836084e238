package grade

import (
	"fmt"
	"slices"
	"strings"
)

// longestGap is how many words "..." or a starred step may cover.
const longestGap = 5

// wordSet is indexed by a word's id.
type wordSet []bool

func (s wordSet) has(w word) bool { return w.id < len(s) && s[w.id] }

func (s *wordSet) add(id int) {
	for len(*s) <= id {
		*s = append(*s, false)
	}
	(*s)[id] = true
}

// step is one part of a phrase: between least and most words from a set, or any words if the set is nil.
type step struct {
	words       wordSet
	least, most int
	colon       bool // it takes no word, and a colon must stand before the next
}

type phrase struct {
	steps          []step
	opens, closing bool // it must begin, or end, at a pause
	final          bool // it must end the sentence
}

// phrases holds, for each word's id, the phrases that can start with it.
type phrases map[int][]*phrase

func (list phrases) add(p *phrase) {
	for _, first := range p.steps {
		for id, member := range first.words {
			if member && !slices.Contains(list[id], p) {
				list[id] = append(list[id], p)
			}
		}
		if first.least > 0 {
			return
		}
	}
}

// matchAt gives the end of the longest phrase that starts at the given word, or -1.
func (list phrases) matchAt(s sentence, at int) int {
	end := -1
	if s[at].id == 0 {
		return end
	}
	for _, p := range list[s[at].id] {
		if !p.opens || at == 0 || s[at].pause != noPause {
			end = max(end, p.match(s, at, p.steps))
		}
	}
	return end
}

func (p *phrase) match(s sentence, at int, steps []step) int {
	if len(steps) == 0 {
		if at < len(s) && (p.final || p.closing && s[at].pause == noPause) {
			return -1
		}
		return at
	}
	next := steps[0]
	if next.colon && (at == len(s) || s[at].pause != colonPause) {
		return -1
	}
	for taken := 0; ; taken++ {
		if taken >= next.least {
			if end := p.match(s, at+taken, steps[1:]); end >= 0 {
				return end
			}
		}
		if taken == next.most || at+taken == len(s) || next.words != nil && !next.words.has(s[at+taken]) {
			return -1
		}
	}
}

// occursIn says whether there is a match that accept allows.
func (list phrases) occursIn(s sentence, accept func(start, end int) bool) bool {
	for start := range s {
		if end := list.matchAt(s, start); end > start && accept(start, end) {
			return true
		}
	}
	return false
}

func anyMatch(_, _ int) bool { return true }

// compiler turns the text of phrases into steps. It keeps the first error.
type compiler struct {
	lists      map[string][]string
	vocabulary map[string]int
	err        error
}

func (c *compiler) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

func (c *compiler) id(text string) int {
	if c.vocabulary[text] == 0 {
		c.vocabulary[text] = len(c.vocabulary) + 1
	}
	return c.vocabulary[text]
}

// set takes single words, and the names of lists in braces.
func (c *compiler) set(entries []string) wordSet {
	set := wordSet{}
	for _, entry := range entries {
		members := []string{entry}
		if name, isList := strings.CutPrefix(entry, "{"); isList {
			members = c.lists[strings.TrimSuffix(name, "}")]
			if members == nil {
				c.fail("[words] has no list %s", entry)
			}
		}
		for _, member := range members {
			switch words := splitWords(member); {
			case member == numberWord:
				set.add(c.id(numberWord))
			case len(words) == 1 && !strings.Contains(member, "{"):
				set.add(c.id(words[0].text))
			default:
				c.fail("%q stands where a single word must", member)
			}
		}
	}
	return set
}

func (c *compiler) phrases(texts []string) phrases {
	list := phrases{}
	for _, text := range texts {
		p := &phrase{}
		body := strings.TrimSpace(text)
		body, p.opens = strings.CutPrefix(body, "^")
		body, p.final = strings.CutSuffix(body, "$$")
		body, p.closing = strings.CutSuffix(body, "$")
		for _, field := range strings.Fields(body) {
			p.steps = append(p.steps, c.steps(field)...)
		}
		if len(p.steps) == 0 || p.steps[0].words == nil {
			c.fail("the phrase %q must begin with a word", text)
		}
		list.add(p)
	}
	return list
}

func (c *compiler) steps(field string) []step {
	if field == "..." {
		return []step{{most: longestGap}}
	}
	if field == ":" {
		return []step{{colon: true}}
	}
	if body, optional := strings.CutSuffix(field, "?"); optional {
		return []step{{words: c.set(strings.Split(body, "|")), most: 1}}
	}
	if body, repeated := strings.CutSuffix(field, "*"); repeated {
		return []step{{words: c.set(strings.Split(body, "|")), most: longestGap}}
	}
	if strings.ContainsAny(field, "|{"+numberWord) {
		return []step{{words: c.set(strings.Split(field, "|")), least: 1, most: 1}}
	}
	var steps []step // a contraction, or unspaced characters, makes several
	for _, w := range splitWords(field) {
		steps = append(steps, step{words: c.set([]string{w.text}), least: 1, most: 1})
	}
	return steps
}
