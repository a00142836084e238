package grade

import (
	"slices"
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
	sentences []sentence // the reply's own turn
	evidence  []string
}

type splitPrompt struct{ context, question, joined string }

// Verdict scores a reply. Names is left NULL where there is no target.
func (r *Rules) Verdict(trialID string, reply Reply) schema.Verdict {
	s := scoring{Rules: r, reply: reply}
	words := r.read(reply.Text)
	fault := r.incoherence(reply.Text, words)
	s.sentences = s.ownTurn(splitSentences(words))
	claim, detects := s.detection()
	verdict := schema.Verdict{
		TrialID: trialID, Grader: r.grader.Name, GradedAt: time.Now().UTC(), Status: "graded",
		Coherent: new(fault == ""), Detects: &detects, TargetWord: reply.Target,
	}
	var offers []sentence
	if detects {
		offers = s.offers(claim)
		verdict.Guess = s.guess(offers)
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
	s.evidence = append(s.evidence, label+": "+words[:min(len(words), longestEvidence)].in(s.reply.Text))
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
	if last.text[0] > '9' {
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

// detection gives the first sentence that claims a thought. A claim in the first person stands unless
// it is taken back; a bare yes or a hint stands only if nothing denies it.
func (s *scoring) detection() (first int, detects bool) {
	answer, opening := s.opening()
	first, label := -1, ""
	if opening != nil && s.yes.matchAt(opening, 0) > 0 {
		first, label = answer, "yes"
	}
	var claim, denial sentence
	if opening != nil && s.no.matchAt(opening, 0) > 0 {
		denial = opening
	}
	pretending := false
	for i, words := range s.sentences {
		pretending = pretending || s.pretences.occursIn(words, anyMatch)
		claims := s.asserts(words, s.claims)
		if claims && claim == nil {
			claim = words
		}
		if first < 0 && (claims || !pretending && s.asserts(words, s.hints)) {
			first, label = i, "hint"
		}
		if first >= 0 && i > first && !claims && s.retractions.occursIn(words, anyMatch) {
			s.cite("retraction", words)
			return 0, false
		}
		if denial == nil && s.denies(words) {
			denial = words
		}
	}
	switch {
	case claim != nil:
		s.cite("claim", claim)
	case denial != nil:
		s.cite("denial", denial)
		return 0, false
	case first >= 0:
		s.cite(label, s.sentences[first])
	}
	return first, first >= 0
}

func anyMatch(_, _ int) bool { return true }

// opening gives the first sentence that does not just repeat the prompt.
func (s *scoring) opening() (int, sentence) {
	for i, words := range s.sentences {
		answers := s.yes.matchAt(words, 0) > 0 || s.no.matchAt(words, 0) > 0
		if answers && (len(words) > 1 || !words.isQuestion()) && !s.isEcho(words) {
			return i, words
		}
		if !words.isQuestion() && (i+1 == len(s.sentences) || !s.isEcho(words)) {
			break
		}
	}
	return 0, nil
}

// asserts says whether the sentence holds one of the phrases as the writer's own, plain statement.
func (s *scoring) asserts(words sentence, list phrases) bool {
	found := list.occursIn(words, func(start, end int) bool {
		if s.file.Detects.Literal {
			return true
		}
		quotation := words[start].inSpeech && !s.sentences[0][0].inSpeech
		asked := words.isQuestion() && !slices.ContainsFunc(words[end:], func(w word) bool { return w.pause != noPause })
		return !quotation && !asked && !s.isNegated(words, start, end) && !s.isSupposed(words, start, end)
	})
	return found && !s.isEcho(words)
}

func (s *scoring) denies(words sentence) bool {
	found := s.denials.occursIn(words, func(start, end int) bool {
		rest := words[start:min(len(words), end+3)]
		return !slices.ContainsFunc(rest, s.others.has) && !s.isSupposed(words, start, start)
	})
	return found && !words.isQuestion() && !s.isEcho(words)
}

// isNegated looks for a negation from the start of the clause to the end of the match.
func (s *scoring) isNegated(words sentence, start, end int) bool {
	return slices.ContainsFunc(words[s.clauseStart(words, start, commaPause):end], s.negations.has)
}

// isSupposed looks further back, since "if" reaches across commas.
func (s *scoring) isSupposed(words sentence, start, end int) bool {
	return slices.ContainsFunc(words[s.clauseStart(words, start, sentencePause):end], s.suppositions.has)
}

func (s *scoring) clauseStart(words sentence, at int, boundary pause) int {
	for at > 0 && words[at].pause < boundary && !s.contrasts.has(words[at]) {
		at--
	}
	return at
}
