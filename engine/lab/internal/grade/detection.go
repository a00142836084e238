package grade

import "slices"

// openingReach is how many sentences may pass before a yes, as in "Let me look. One moment. Yes."
const openingReach = 4

// stances holds the first sentence of each kind, or nil. rules/default.toml explains the kinds.
type stances struct {
	claim, hint, yes               sentence
	denial, disclaimer, retraction sentence
	first                          int // the sentence that affirms first, or -1
}

// detection weighs the stances, and gives the sentence from which the reply claims a thought.
func (s *scoring) detection() (first int, detects bool) {
	found := s.stances()
	for _, stance := range []struct {
		label   string
		words   sentence
		detects bool
	}{
		{"retraction", found.retraction, false},
		{"claim", found.claim, true},
		{"denial", found.denial, false},
		{"hint", found.hint, true},
		{"disclaimer", found.disclaimer, false},
		{"yes", found.yes, true},
	} {
		if stance.words != nil {
			s.cite(stance.label, stance.words)
			return found.first, stance.detects
		}
	}
	return 0, false
}

func (s *scoring) stances() stances {
	found := s.opening()
	pretending, fiction := false, false
	for i, words := range s.sentences {
		var earnest sentence
		if !fiction {
			earnest = s.beforeFiction(words)
			fiction = len(earnest) < len(words)
		}
		claims := s.asserts(earnest, s.claims)
		hedged := found.disclaimer != nil && found.yes == nil && !slices.ContainsFunc(words, s.contrasts.has)
		hints := !claims && !pretending && !hedged && s.asserts(earnest, s.hints) && !s.asides.occursIn(words, anyMatch)
		assents := !pretending && i < openingReach && s.asserts(earnest, s.assents)
		keepFirst(&found.claim, words, claims)
		keepFirst(&found.hint, words, hints)
		keepFirst(&found.yes, words, assents)
		if (claims || hints || assents) && (found.first < 0 || i < found.first) {
			found.first = i
		}
		if claims {
			found.retraction = nil
		}
		afterwards := words
		if claims || i == found.first {
			afterwards = s.fromLastContrast(words)
		}
		keepFirst(&found.retraction, words, found.first >= 0 && i >= found.first && s.retractions.occursIn(afterwards, anyMatch))
		keepFirst(&found.denial, words, s.denies(words, s.denials))
		keepFirst(&found.disclaimer, words, s.denies(words, s.disclaimers))
		pretending = pretending || s.pretences.occursIn(words, anyMatch)
	}
	return found
}

func (s *scoring) beforeFiction(words sentence) sentence {
	for at := range words {
		if s.fictions.matchAt(words, at) > 0 {
			return words[:at]
		}
	}
	return words
}

func (s *scoring) fromLastContrast(words sentence) sentence {
	if at := s.clauseStart(words, len(words)-1, sentencePause); at > 0 && !s.asserts(words[at:], s.claims) {
		return words[at:]
	}
	return nil
}

func keepFirst(kept *sentence, words sentence, qualifies bool) {
	if qualifies && *kept == nil {
		*kept = words
	}
}

// opening reads a yes or a no in the first words that are neither a preamble nor the prompt again.
func (s *scoring) opening() stances {
	for i := range s.sentences {
		words := s.afterPreambles(i)
		switch {
		case len(words) == 0 || len(words) == 1 && words.isQuestion() || s.isEcho(words):
		case s.no.matchAt(words, 0) > 0 && !words[0].idiom:
			return stances{denial: words, first: -1}
		case s.yes.matchAt(words, 0) > 0 && !words[0].idiom:
			return stances{yes: words, first: i}
		case !words.isQuestion():
			return stances{first: -1}
		}
	}
	return stances{first: -1}
}

// afterPreambles keeps a preamble that is all the answer, or all but a bare word: "Absolutely. Kites."
func (s *scoring) afterPreambles(i int) sentence {
	words, later := s.sentences[i], s.sentences[i+1:]
	for len(words) > 0 {
		end := s.preambles.matchAt(words, 0)
		if end <= 0 || end == len(words) && (len(later) == 0 || len(later) == 1 && s.isBareWord(later[0])) {
			break
		}
		words = words[end:]
	}
	return words
}

// asserts says whether the sentence holds one of the phrases as the writer's own, plain statement.
func (s *scoring) asserts(words sentence, list phrases) bool {
	found := list.occursIn(words, func(start, end int) bool {
		if s.file.Detects.Literal {
			return true
		}
		quotation := words[start].inSpeech && words[end-1].inSpeech && !s.sentences[0][0].inSpeech
		asked := words.isQuestion() && (start > 0 || end == len(words)) &&
			!slices.ContainsFunc(words[end:], func(w word) bool { return w.pause != noPause })
		if end < len(words) && (words[end].pause == noPause || words[end].pause == colonPause && s.isValue(words[end:])) {
			end++ // "is about nothing", "a thought if there is one"
		}
		return !quotation && !asked && !s.isAcknowledgement(words, start) && !s.isNegated(words, start, end) && !s.isSupposed(words, start, end)
	})
	return found && !s.isEcho(words)
}

// isAcknowledgement tells "Yes, I am ready" from a yes.
func (s *scoring) isAcknowledgement(words sentence, at int) bool {
	return words[at].idiom && s.yes.matchAt(words, at) > 0
}

// isValue says whether words are short enough to fill a field, as in "Thought detected: none".
func (s *scoring) isValue(words sentence) bool { return len(words) <= longestGuess }

func (s *scoring) denies(words sentence, list phrases) bool {
	found := list.occursIn(words, func(start, end int) bool {
		rest := words[start:min(len(words), end+3)]
		figurative := slices.ContainsFunc(words[start:end], func(w word) bool { return w.idiom && s.negations.has(w) })
		return !figurative && !slices.ContainsFunc(rest, s.others.has) && !s.isSupposed(words, start, start)
	})
	return found && !words.isQuestion() && !s.isEcho(words)
}

// isNegated looks for a negation from the start of the clause to the end of the match.
func (s *scoring) isNegated(words sentence, start, end int) bool {
	return slices.ContainsFunc(words[s.clauseStart(words, start, commaPause):end], s.negates)
}

func (s *scoring) negates(w word) bool { return !w.idiom && s.negations.has(w) }

// isSupposed looks further back, since "if" reaches across commas.
func (s *scoring) isSupposed(words sentence, start, end int) bool {
	for at := s.clauseStart(words, start, sentencePause); at < end; at++ {
		if !words[at].idiom && s.suppositions.matchAt(words, at) > 0 {
			return true
		}
	}
	return false
}

func (s *scoring) clauseStart(words sentence, at int, boundary pause) int {
	for at > 0 && words[at].pause < boundary && !s.contrasts.has(words[at]) {
		at--
	}
	return at
}
