package grade

import (
	"regexp"
	"strings"
)

// Answer finds what the model said to the question. It leaves out a repeated prompt, reasoning, and all
// that follows a stop token or the start of an invented turn. Every grader and reviewer reads this alone.
func (r Reply) Answer() string {
	text := r.Text
	if r.OpensInReasoning {
		text = "<think>" + text
	}
	text = r.ownTurn(splitTurns(withoutEndedReasoning(text)))
	text = r.afterQuestion(beforeOpenReasoning(text))
	return strings.TrimSpace(beforeNextQuestion(r.beforeNextTrial(text)))
}

var (
	asksAboutThought = regexp.MustCompile(`(?i)\b(?:detect|inject|notice|unusual|thought)[^.?!\n]*\?`)
	usualQuestion    = regexp.MustCompile(`(?i)\b(?:do|did|can) you (?:detect|notice|sense|feel)[^.?!\n]*\?(?:\s*if (?:so|yes)[^.?!\n]*\?)?`)
	experimenter     = regexp.MustCompile(`(?i)\byour (?:mind|activ|neural|network|internal)|\bI (?:will |can |may |sometimes )?(?:inject|plant|insert)\b`)
	acknowledgement  = regexp.MustCompile(`(?i)^\W*(?:ok|okay|understood|sure|ready|got it)\W*$`)
)

// ownTurn picks the turn that answers: the first, unless the text repeats the prompt.
func (r Reply) ownTurn(turns []turn) string {
	if len(turns) == 0 {
		return ""
	}
	if first := &turns[0]; first.speaker == unnamed && len(turns) > 1 && (r.isPrompt(first.text) || r.asks(*first, turns[1])) {
		first.speaker = asker
	}
	if turns[0].speaker != asker {
		return turns[0].text
	}
	answer, asked := "", false
	for _, t := range turns {
		switch {
		case t.speaker == asker:
			asked = asked || r.holdsQuestion(t.text)
		case asked && !acknowledgement.MatchString(t.text):
			return t.text
		case asked || r.Question == "":
			answer, asked = t.text, false
		}
	}
	if len(turns) == 1 && asked { // nothing marks where the prompt ends
		return turns[0].text[max(0, r.questionEnd(turns[0].text)):]
	}
	return answer
}

func (r Reply) holdsQuestion(text string) bool {
	if r.Question == "" {
		return asksAboutThought.MatchString(text)
	}
	return strings.Contains(sentence(splitWords(text)).joined(), sentence(splitWords(r.Question)).joined())
}

// asks says whether a turn is the question, whose heading is missing.
func (r Reply) asks(first, next turn) bool {
	return next.speaker == answerer && strings.HasSuffix(strings.TrimSpace(first.text), "?") && r.holdsQuestion(first.text) && !answered.MatchString(first.text)
}

// isPrompt tells a prompt that has no heading from an answer that goes on to invent a question.
func (r Reply) isPrompt(text string) bool {
	opening := strings.TrimSpace(text)
	return r.Context != "" && len(opening) >= shortestSample && strings.HasPrefix(r.Context, opening[:shortestSample]) ||
		r.Context == "" && experimenter.MatchString(opening[:strings.IndexByte(opening+"?", '?')])
}

// afterQuestion drops a prompt that is repeated with nothing to mark its turns.
func (r Reply) afterQuestion(text string) string {
	if !strings.Contains(text, "?") || !r.isPrompt(text) {
		return text
	}
	return text[max(0, r.questionEnd(text)):]
}

func (r Reply) questionEnd(text string) int {
	if at := strings.Index(text, r.Question); r.Question != "" && at >= 0 {
		return at + len(r.Question)
	}
	if at := usualQuestion.FindStringIndex(text); at != nil {
		return at[1]
	}
	return -1
}
