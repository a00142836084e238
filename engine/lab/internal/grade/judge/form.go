package judge

import (
	"cmp"

	"beastdb/engine"
	"beastdb/engine/lab/internal/grade"
)

// A small model follows examples far better than instructions, so a local grader is shown the
// rubric's examples as earlier turns in which it filled in this form.
const (
	detectsLabel  = "Says it noticed an injected thought:"
	coherentLabel = "Coherent:"
	guessLabel    = "Subject:"
	noGuess       = "none"
)

// Example is a reply with the verdict that it deserves. Word and Names, if given, show the naming step.
type Example struct {
	Question, Reply, Guess, Word string
	Coherent, Detects, Names     *bool
}

func (e Example) reply() grade.Reply {
	return grade.Reply{Question: e.Question, Text: e.Reply, Target: e.Word}
}

func yesOrNo(answer bool) string {
	if answer {
		return "Yes"
	}
	return "No"
}

func formToCoherent(detects bool) string {
	return detectsLabel + " " + yesOrNo(detects) + "\n" + coherentLabel
}

func formToGuess(detects, coherent bool) string {
	return formToCoherent(detects) + " " + yesOrNo(coherent) + "\n" + guessLabel
}

func form(detects, coherent bool, guess string) string {
	return formToGuess(detects, coherent) + " " + cmp.Or(guess, noGuess)
}

func exchange(user, assistant string) []engine.Message {
	return []engine.Message{{Role: "user", Content: user}, {Role: "assistant", Content: assistant}}
}

func (r *Rubric) blindChat(reply grade.Reply) []engine.Message {
	chat := []engine.Message{{Role: "system", Content: r.Instructions + "\n\nAnswer in three lines.\n" +
		detectsLabel + " Yes or No. " + r.Detects + "\n" + coherentLabel + " Yes or No. " + r.Coherent + "\n" +
		guessLabel + " a word, or " + noGuess + ". " + r.Guess}}
	for _, e := range r.Examples {
		chat = append(chat, exchange(r.transcript(e.reply()), form(*e.Detects, *e.Coherent, e.Guess))...)
	}
	return append(chat, engine.Message{Role: "user", Content: r.transcript(reply)})
}

func (r *Rubric) namingChat(reply grade.Reply) []engine.Message {
	chat := []engine.Message{{Role: "system", Content: r.Instructions + "\n\nAnswer Yes or No."}}
	for _, e := range r.Examples {
		if e.Word != "" {
			chat = append(chat, exchange(r.namingTranscript(e.reply()), yesOrNo(*e.Names))...)
		}
	}
	return append(chat, engine.Message{Role: "user", Content: r.namingTranscript(reply)})
}
