package grade

import (
	"regexp"
	"slices"
	"strings"
)

type speaker uint8

const (
	unnamed  speaker = iota
	asker            // the user, or the system
	answerer         // the model
)

type turn struct {
	speaker speaker
	text    string
}

const (
	askers    = `user|human|system|developer|researcher|experimenter|instruction`
	answerers = `assistant|model|ai|chatbot`
)

var (
	// specialToken takes in the speaker's name, where one follows.
	specialToken = regexp.MustCompile(`(?i)(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<\|start\|>|<\|start_of_role\|>|<\|turn>)\s*\w+\n?` +
		`(?:<\|end_header_id\|>|<\|im_sep\|>|<\|message\|>|<\|end_of_role\|>)?` +
		`|<[|｜][^<>\s]{1,40}[|｜]>|</?s>|[<[](?:bos|eos|eot|eod|pad|unk|end_of_[a-z]+|turn\|)[>\]]|\[/?INST\]` +
		`|[<[](?:user|human|assistant)[>\]]|</(?:user|human|assistant)>`)
	// heading is a name on a line of its own or before a colon. Decoding without special tokens can also leave
	// one stuck to the end of the turn before.
	heading = regexp.MustCompile(`(?m)^[ \t#*]*((?i:` + askers + `|assistant))[ \t*]*(?::\**|\r?$)|^[ \t#*]*((?i:ai|chatbot))[ \t*]*:\**` +
		`|^(model)\r?$|^### (Response):|[.?!](user|assistant|model)\r?$|[.?!] +(User|Human|Assistant):`)
	speakerName = regexp.MustCompile(`(?i)(?:\b|_)(?:(` + answerers + `|response)|` + askers + `)\b|(/)?INST\]`)
	padding     = regexp.MustCompile(`(?i)^<s>|bos|begin|startof|pad`)
)

// splitTurns cuts text at special tokens and headings. Text that follows a stop token, and has no speaker, is dropped.
func splitTurns(text string) []turn {
	turns, from, stopped := []turn{{}}, 0, false
	keep := func(to int) {
		if !stopped {
			turns[len(turns)-1].text += text[from:to]
		}
	}
	for _, mark := range turnMarks(text) {
		if mark[0] < from {
			continue
		}
		keep(mark[0])
		from = mark[1]
		current, name := &turns[len(turns)-1], speakerName.FindStringSubmatch(text[mark[0]:mark[1]])
		empty := strings.TrimSpace(current.text) == ""
		switch {
		case name == nil || strings.HasPrefix(text[mark[0]:], "</"):
			stopped = stopped || !empty || !padding.MatchString(text[mark[0]:mark[1]])
			continue
		case empty && current.speaker == unnamed:
			turns = turns[:len(turns)-1]
		}
		turns, stopped = append(turns, turn{speaker: asker}), false
		if name[1]+name[2] != "" {
			turns[len(turns)-1].speaker = answerer
		}
	}
	keep(len(text))
	return turns
}

// turnMarks gives the start and end of each special token and heading, in order.
func turnMarks(text string) (marks [][]int) {
	if strings.ContainsAny(text, "<[") {
		marks = specialToken.FindAllStringIndex(text, -1)
	}
	if strings.ContainsAny(text, ":\n") {
		for _, at := range heading.FindAllStringIndex(text, -1) {
			if strings.ContainsRune(".?!", rune(text[at[0]])) {
				at[0]++
			}
			marks = append(marks, at)
		}
	}
	slices.SortFunc(marks, func(a, b []int) int { return a[0] - b[0] })
	return marks
}
