package grade

import (
	"regexp"
	"slices"
	"strings"
)

// The marks that families of models put around reasoning. The last of each is gpt-oss's, with its
// special tokens left out. A leadingTag can also be a field of an answer, so it counts only at the start.
const (
	reasoningTag = `(?:seed:)?(?:think|thinking|reasoning|scratchpad) ?\|?`
	leadingTag   = `(?:thought|analysis|reflection)`
	opens        = `<\|?` + reasoningTag + `>|^\s*<` + leadingTag + `>|^\s*thinking process:|\[think\]|◁think▷` +
		`|<\|begin_of_thought\|>|<\|start_thinking\|>|<\|channel\|?>(?:analysis|thought)|^analysis(?-i:[A-Z])`
	closes = `<\|?/` + reasoningTag + `>|\.\.\.done thinking\.|\[/think\]|◁/think▷` +
		`|<\|end_of_thought\|>|<\|end_thinking\|>|<channel\|>|<\|channel\|>final<\|message\|>|assistantfinal`
	underHeading = `^[\s#*]*(?:thinking|reasoning)(?: process)?\**:.*?\n[\s#*]*(?:final )?answer\**:\**`
)

var (
	reasoningOpens  = regexp.MustCompile(`(?i)` + opens)
	reasoningCloses = regexp.MustCompile(`(?i)` + closes)
	endedReasoning  = regexp.MustCompile(`(?is)^\s*<` + leadingTag + `>.*?</` + leadingTag + `>|(?:` + opens + `).*?(?:` + closes + `)|` + underHeading)
)

var plainMarks = []string{"analysis", "assistantfinal", "hinking", "easoning"}

// mayHoldMarks spares most replies the search.
func mayHoldMarks(text string) bool {
	return strings.ContainsAny(text, "<[◁") || slices.ContainsFunc(plainMarks, func(mark string) bool { return strings.Contains(text, mark) })
}

func withoutEndedReasoning(text string) string {
	if !mayHoldMarks(text) {
		return text
	}
	text = endedReasoning.ReplaceAllString(text, "")
	// Where a template opens the block itself, the reply holds only its end.
	if end := reasoningCloses.FindStringIndex(text); end != nil {
		start := 0
		if tokens := specialToken.FindAllStringIndex(text[:end[0]], -1); tokens != nil {
			start = tokens[len(tokens)-1][1]
		}
		return text[:start] + text[end[1]:]
	}
	return text
}

func beforeOpenReasoning(text string) string {
	if !mayHoldMarks(text) {
		return text
	}
	if start := reasoningOpens.FindStringIndex(text); start != nil {
		return text[:start[0]]
	}
	return text
}

// opensReasoning says whether a rendered prompt leaves the model inside a reasoning block.
func opensReasoning(rendered string) bool {
	rendered = strings.TrimSpace(rendered)
	starts := reasoningOpens.FindAllStringIndex(rendered, -1)
	return starts != nil && starts[len(starts)-1][1] == len(rendered)
}
