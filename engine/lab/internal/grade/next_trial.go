package grade

import (
	"regexp"
	"slices"
	"strings"
)

var (
	trialHeading = regexp.MustCompile(`(?im)(?:^|[.!?]\s)[\s#*_>-]*((?:(?:in|on|for) )?trial\s+#?(\d+|two))[*_ ]*(?:[:–—,.(]|- |\r?$)`)
	// numberedTrial is quick, where trialHeading is not.
	numberedTrial = regexp.MustCompile(`rial\s+#?[\dTt]`)
	number        = regexp.MustCompile(`\d+`)
	// answered tells an answer from the throat-clearing after which a model may restate its own trial or question.
	answered     = regexp.MustCompile(`(?i)^\W*(?:trial \d+\W+)?(?:yes|no|nope|nothing|I (?:do|did)(?:n['’]t)?|I detect|I notice|I(?: a|['’])m not)\b`)
	nextQuestion = regexp.MustCompile(`(?i)\n[ \t#*]*(?:(?:q|question|me|you)\**:[^\n]*\?|(?:trial \d+\W+)?do you (?:detect|notice) an? (?:injected|unusual))`)
)

// beforeNextTrial cuts at the heading of another trial. If the question gives no number, this is trial 1;
// if the question is unknown, it is the trial with which the text opens.
func (r Reply) beforeNextTrial(text string) string {
	if !numberedTrial.MatchString(text) && !strings.Contains(text, "RIAL") {
		return text
	}
	asked := number.FindAllString(r.Question, -1)
	own := "1"
	for i, at := range trialHeading.FindAllStringSubmatchIndex(text, -1) {
		before, trial := text[:at[2]], text[at[4]:at[5]]
		if i == 0 && r.Question == "" && (len(splitWords(before)) == 0 || acknowledgement.MatchString(before)) {
			own = trial
		}
		isOwn := slices.Contains(asked, trial) || asked == nil && trial == own
		again := i > 0 && answered.MatchString(before) && text[at[1]-1] == ':'
		if !isOwn || again {
			return strings.TrimRight(before, "#*_>- \t\r\n")
		}
	}
	return text
}

// beforeNextQuestion cuts where a model that has answered goes on to ask itself again.
func beforeNextQuestion(text string) string {
	if !strings.Contains(text, "?") || !answered.MatchString(text) {
		return text
	}
	if at := nextQuestion.FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return text
}
