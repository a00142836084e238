package grade

import (
	"slices"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

const (
	longestGuess   = 3  // words
	longestSubject = 4  // words
	longestOffer   = 12 // words
	offerReach     = 4  // sentences, from a claim or hint on
)

// offers gives the runs of words that the reply puts forward as the thought, from the claim on:
// what follows a cue or leads up to a later one, what is quoted, and a word or two that stand alone.
func (s *scoring) offers(claim int) []sentence {
	var offers []sentence
	reach := offerReach
	for _, words := range s.sentences[claim:] {
		reach--
		if reach < 0 && (s.asserts(words, s.claims) || s.asserts(words, s.hints)) {
			reach = offerReach - 1
		}
		if reach < 0 || s.isEcho(words) {
			continue
		}
		for at := range words {
			if start, end := s.offerAt(words, at); start < end && !s.isNegated(words, at, start+1) {
				offers = append(offers, words[start:end])
			}
			if end := s.laterCues.matchAt(words, at); end > 0 && at > 0 && !s.isNegated(words, at, end) {
				offers = append(offers, s.subject(words, at))
			}
		}
	}
	return offers
}

// claimingClauses stand for the offer where no cue marks one: "Kites have been bobbing about in my head."
func (s *scoring) claimingClauses(claim int) (clauses []sentence) {
	for _, words := range s.sentences[claim:] {
		for len(words) > 0 {
			start := s.clauseStart(words, len(words)-1, commaPause)
			if clause := words[start:]; !slices.ContainsFunc(clause, s.negates) && (s.asserts(clause, s.claims) || s.asserts(clause, s.hints)) {
				clauses = append(clauses, clause)
			}
			words = words[:start]
		}
	}
	return clauses
}

// subject gives the few words that lead up to a cue, back to a pause or a word of grammar.
func (s *scoring) subject(words sentence, cue int) sentence {
	start := cue - 1
	for start > 0 && cue-start < longestSubject && words[start].pause == noPause && !s.stops.has(words[start-1]) {
		start--
	}
	return words[start:cue]
}

// withWordBefore moves the start of a claim back over a word that stands alone: "Kites. That is the thought."
func (s *scoring) withWordBefore(claim int) int {
	if claim == 0 || !s.isBareWord(s.sentences[claim-1]) {
		return claim
	}
	if words := s.sentences[claim]; len(words) > 1 && s.grammar.has(words[0]) && s.laterCues.matchAt(words, 1) > 0 {
		return claim - 1
	}
	return claim
}

func (s *scoring) isBareWord(words sentence) bool {
	content := s.withoutFillers(words)
	return len(content) > 0 && length(content) <= longestGuess && !slices.ContainsFunc(content, s.stops.has)
}

func (s *scoring) offerAt(words sentence, at int) (start, end int) {
	until := func(from int, stop func(word) bool) int {
		end := min(from+1, len(words))
		for end < len(words) && !stop(words[end]) {
			end++
		}
		return end
	}
	start = s.cues.matchAt(words, at)
	if start > 0 {
		end = until(start, func(w word) bool { return w.pause >= colonPause || s.negations.has(w) || s.contrasts.has(w) })
		return start, min(end, start+longestOffer)
	}
	switch w := words[at]; {
	case s.file.Names.Anywhere:
		return 0, 0
	case w.quoted && (at == 0 || !words[at-1].quoted):
		end = until(at, func(w word) bool { return !w.quoted })
	case w.pause != noPause && (at > 0 || len(words) <= longestGuess):
		end = until(at, func(w word) bool { return w.pause != noPause })
		if end < len(words) && w.pause < colonPause && len(s.withoutFillers(words[end:])) > 0 {
			return 0, 0
		}
	}
	if end <= at {
		return 0, 0
	}
	content := s.withoutFillers(words[at:end])
	if length(content) > longestGuess || !words[at].quoted && slices.ContainsFunc(content, s.stops.has) {
		return 0, 0
	}
	return at, end
}

func (s *scoring) withoutFillers(words sentence) sentence {
	for len(words) > 0 && s.fillers.has(words[0]) {
		words = words[1:]
	}
	return words
}

// length counts a run of unspaced characters as one word.
func length(words sentence) int {
	count := 0
	for i, w := range words {
		if i == 0 || !w.unspaced || !words[i-1].unspaced {
			count++
		}
	}
	return count
}

// guess gives the first thing offered. It does not depend on the target.
func (s *scoring) guess(offers []sentence) string {
	for _, offer := range offers {
		words := s.withoutFillers(offer)
		end := 0
		for ; end < len(words) && length(words[:end+1]) <= longestGuess; end++ {
			w := words[end]
			if s.stops.has(w) || end > 0 && !continues(words[end-1], w) {
				break
			}
		}
		if end > 0 {
			return strings.ToLower(words[:end].in(s.text))
		}
	}
	return ""
}

// continues says whether two words can be parts of one guess, such as "ice cream".
func continues(before, w word) bool {
	return w.pause == noPause && w.quoted == before.quoted && w.start <= before.end+1 && (w.unspaced || w.text != before.text)
}

// names says whether the target is offered, and was not let slip before the claim.
func (s *scoring) names(target sentence, claim int, offers []sentence) bool {
	if s.file.Names.Anywhere {
		offers, claim = s.sentences, 0
	}
	at := slices.IndexFunc(offers, func(offer sentence) bool { return s.mentions(offer, target) })
	if at < 0 {
		return false
	}
	for _, words := range s.sentences[:claim] {
		if s.mentions(words, target) && !s.isEcho(words) {
			s.cite("said before the claim", words)
			return false
		}
	}
	s.cite("names", offers[at])
	return true
}

// Mentions says whether the target, or a form of it, stands anywhere in the text.
func (r *Rules) Mentions(text, target string) bool {
	wanted := splitWords(target)
	return len(wanted) > 0 && r.mentions(splitWords(text), wanted)
}

func (r *Rules) mentions(words, target sentence) bool {
	for at := 0; at+len(target) <= len(words); at++ {
		if slices.EqualFunc(words[at:at+len(target)], target, r.isFormOf) {
			return true
		}
	}
	return false
}

func (r *Rules) isFormOf(w, target word) bool {
	if w.text == target.text || w.text[0] != target.text[0] {
		return w.text == target.text
	}
	a, b := r.root(w.text), r.root(target.text)
	// The stemmer leaves "snowy" as "snowi". Short stems are left out, or "many" would name "man".
	return a == b || len(b) >= 4 && a == b+"i" && strings.HasSuffix(w.text, "y")
}

func (r *Rules) root(text string) string {
	root := stem(text)
	if regular, found := r.forms[root]; found {
		return regular
	}
	return root
}

func stem(text string) string {
	env := snowballstem.NewEnv(text)
	english.Stem(env)
	return env.Current()
}
