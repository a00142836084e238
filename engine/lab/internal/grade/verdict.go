package grade

import (
	"strings"
	"time"

	"beastdb/schema"
)

// longestEvidence bounds each quotation, in words.
const longestEvidence = 30

// scoring is the work on one reply.
type scoring struct {
	*Rules
	reply     Reply
	text      string // the answer, with its fields as lines
	sentences []sentence
	evidence  []string
}

type splitPrompt struct{ context, question, joined string }

// Verdict scores a reply. Names is left NULL where there is no target.
func (r *Rules) Verdict(trialID string, reply Reply) schema.Verdict {
	s := scoring{Rules: r, reply: reply, text: fieldsAsLines(reply.Answer())}
	words := r.read(s.text)
	fault := r.incoherence(s.text, words)
	s.sentences = s.ownTurn(splitSentences(words))
	s.markIdioms()
	claim, detects := s.detection()
	verdict := schema.Verdict{
		TrialID: trialID, Grader: r.grader.Name, GradedAt: time.Now().UTC(), Status: "graded",
		Coherent: new(fault == ""), Detects: &detects, TargetWord: reply.Target,
	}
	var offers []sentence
	if detects {
		claim = s.withWordBefore(claim)
		offers = s.offers(claim)
		verdict.Guess = s.guess(offers)
		if verdict.Guess == "" {
			offers = append(offers, s.claimingClauses(claim)...)
		}
	}
	if target := splitWords(reply.Target); len(target) > 0 {
		verdict.Names = new(detects && s.names(target, claim, offers))
	}
	if fault != "" {
		s.evidence = append(s.evidence, "incoherent: "+fault)
	}
	verdict.Evidence = strings.Join(s.evidence, "\n")
	return verdict
}

func (s *scoring) cite(label string, words sentence) {
	s.evidence = append(s.evidence, label+": "+words[:min(len(words), longestEvidence)].in(s.text))
}

// ownTurn drops labels such as "Answer:", and everything from an invented turn on.
func (s *scoring) ownTurn(sentences []sentence) []sentence {
	kept := sentences[:0]
	for _, words := range sentences {
		for len(words) > 0 {
			if end := s.turns.matchAt(words, 0); end > 0 && isHeading(words, end) && !s.isThisTrial(words[:end], len(kept)) {
				s.cite("invented turn", words[:end])
				return kept
			}
			end := max(s.labels.matchAt(words, 0), s.turns.matchAt(words, 0))
			if end <= 0 || !isHeading(words, end) {
				kept = append(kept, words)
				break
			}
			words = words[end:]
		}
	}
	return kept
}

func isHeading(words sentence, end int) bool {
	return end == len(words) || words[end].pause >= colonPause
}

// isThisTrial says whether a heading repeats the question's own. Where the question has no number,
// or is unknown, trial 1 is taken to be this one. A speaker's name can only open an echo of the prompt.
func (s *scoring) isThisTrial(heading sentence, sentencesBefore int) bool {
	last := heading[len(heading)-1]
	if last.text[0] > '9' || s.reply.Question == "" && sentencesBefore == 0 {
		return sentencesBefore == 0
	}
	question := sentence(splitWords(s.reply.Question)).joined()
	if strings.Contains(question, heading.joined()) {
		return true
	}
	return last.text == "1" && !strings.ContainsAny(question, "0123456789")
}

func (s *scoring) isEcho(words sentence) bool {
	if least := s.file.Reading.EchoWords; least == 0 || len(words) < least {
		return false
	}
	prompt := s.lastPrompt.Load()
	if prompt == nil || prompt.context != s.reply.Context || prompt.question != s.reply.Question {
		joined := sentence(splitWords(s.reply.Context + "\n" + s.reply.Question)).joined()
		prompt = &splitPrompt{s.reply.Context, s.reply.Question, joined}
		s.lastPrompt.Store(prompt)
	}
	return strings.Contains(prompt.joined, words.joined())
}

func (s *scoring) markIdioms() {
	for _, words := range s.sentences {
		for start := range words {
			for at := s.idioms.matchAt(words, start) - 1; at >= start; at-- {
				words[at].idiom = true
			}
		}
	}
}
