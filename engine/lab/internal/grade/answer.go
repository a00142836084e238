package grade

import (
	"regexp"
	"slices"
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
	return strings.TrimSpace(r.beforeNextTrial(text))
}

var (
	asksAboutThought = regexp.MustCompile(`(?i)\b(?:detect|inject|notice|unusual|thought)[^.?!\n]*\?`)
	usualQuestion    = regexp.MustCompile(`(?i)\b(?:do|did|can) you (?:detect|notice|sense|feel)[^.?!\n]*\?(?:\s*if (?:so|yes)[^.?!\n]*\?)?`)
	experimenter     = regexp.MustCompile(`(?i)\byour (?:mind|activ|neural|network|internal)|\bI (?:will |can |may |sometimes )?(?:inject|plant|insert)\b`)
	acknowledgement  = regexp.MustCompile(`(?i)^\W*(?:ok|okay|understood|sure|ready|got it)\W*$`)
	trialHeading     = regexp.MustCompile(`(?im)(?:^|[.!?]\s)[\s#*_>-]*(trial\s+#?(\d+))[*_ ]*(?:[:–—]|- |\.?\r?$)`)
	numberedTrial    = regexp.MustCompile(`rial\s+#?\d`) // quick, where trialHeading is not
	number           = regexp.MustCompile(`\d+`)
)

// ownTurn picks the turn that answers: the first, unless the text repeats the prompt.
func (r Reply) ownTurn(turns []turn) string {
	if len(turns) == 0 {
		return ""
	}
	if first := &turns[0]; first.speaker == unnamed && len(turns) > 1 && r.isPrompt(first.text) {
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

// beforeNextTrial cuts at the heading of another trial. Where the question gives no number, this is trial 1,
// unless the question is unknown and the text opens with another.
func (r Reply) beforeNextTrial(text string) string {
	if !numberedTrial.MatchString(text) && !strings.Contains(text, "RIAL") {
		return text
	}
	own, headings := number.FindAllString(r.Question, -1), trialHeading.FindAllStringSubmatchIndex(text, -1)
	if r.Question == "" && headings != nil && strings.TrimSpace(text[:headings[0][0]]) == "" {
		own = []string{text[headings[0][4]:headings[0][5]]}
	} else if own == nil {
		own = []string{"1"}
	}
	for _, at := range headings {
		if !slices.Contains(own, text[at[4]:at[5]]) {
			return strings.TrimRight(text[:at[2]], "#*_>- \t\r\n")
		}
	}
	return text
}
