package grade

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// pause is how strongly a word is set off from the one before it.
type pause uint8

const (
	noPause pause = iota
	commaPause
	colonPause
	sentencePause
)

// word is a run of letters and digits, or one character of a script that is written without spaces.
type word struct {
	text       string // lower case, without accents
	id         int    // in the rules' vocabulary; 0 if it is not there
	start, end int    // bytes of the source
	pause      pause
	quoted     bool // in quotation marks or Markdown emphasis
	inSpeech   bool // in double quotation marks
	asked      bool // a question mark follows
	unspaced   bool
	idiom      bool // part of a phrase that only looks like a negation or a supposition
}

const (
	apostrophes = "'’‘ʼ`"
	speechMarks = "\"“”„«»「」『』"
	numberWord  = "#"
)

// splitter turns text into words. Punctuation and Markdown survive only as the words' marks.
type splitter struct {
	words            []word
	pause            pause
	speech, emphasis bool
	leadsOn          bool // after a colon or an ellipsis, a line break ends no sentence
}

func splitWords(source string) []word {
	s := splitter{words: make([]word, 0, len(source)/5+2), pause: sentencePause}
	for at := 0; at < len(source); {
		r, size := utf8.DecodeRuneInString(source[at:])
		end := at + size
		switch {
		case r == ' ':
		case isUnspaced(r):
			s.add(word{text: norm.NFKC.String(source[at:end]), start: at, end: end, unspaced: true})
		case isWordRune(r):
			end = wordEnd(source, at)
			for _, part := range expand(fold(source[at:end])) {
				if part != "" {
					s.add(word{text: part, start: at, end: end})
				}
			}
		default:
			s.mark(r, source, at, end)
		}
		at = end
	}
	return s.words
}

func (s *splitter) add(w word) {
	w.pause, w.inSpeech, w.quoted = s.pause, s.speech, s.speech || s.emphasis
	s.words, s.pause, s.leadsOn = append(s.words, w), noPause, false
}

func (s *splitter) mark(r rune, source string, at, end int) {
	before, _ := utf8.DecodeLastRuneInString(source[:at])
	after, _ := utf8.DecodeRuneInString(source[end:])
	switch {
	case r == '\n':
		s.speech, s.emphasis = false, false
		if !s.leadsOn {
			s.pause = sentencePause
		}
	case r == '?' || r == '？':
		if len(s.words) > 0 {
			s.words[len(s.words)-1].asked = true
		}
		s.pause = sentencePause
	case r == '…' || r == '.' && (before == '.' || after == '.'):
		s.pause, s.leadsOn = max(s.pause, commaPause), true
	case r == '.' && unicode.IsDigit(before) && unicode.IsDigit(after):
	case strings.ContainsRune(".!。！", r):
		s.pause = sentencePause
	case r == ':' || r == '：':
		s.pause, s.leadsOn = max(s.pause, colonPause), true
	case strings.ContainsRune(";；—–=|→", r), r == '-' && (before == ' ' || before == '-'):
		s.pause = max(s.pause, colonPause)
	case strings.ContainsRune(",()，、（）", r):
		s.pause = max(s.pause, commaPause)
	case strings.ContainsRune(speechMarks, r):
		s.speech = !s.speech
	case r == '*' || r == '_' || strings.ContainsRune(apostrophes, r):
		s.emphasis = isWordRune(after) && (!isWordRune(before) || isUnspaced(before) && !s.emphasis)
	}
}

func isWordRune(r rune) bool {
	return r != 'ʼ' && (unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r))
}

func isUnspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// wordEnd finds the end of the word that starts at the given byte. An apostrophe between letters is part of it.
func wordEnd(source string, at int) int {
	for at < len(source) {
		r, size := utf8.DecodeRuneInString(source[at:])
		if !isWordRune(r) {
			next, _ := utf8.DecodeRuneInString(source[at+size:])
			if r == ' ' || !strings.ContainsRune(apostrophes, r) || !unicode.IsLetter(next) || isUnspaced(next) {
				break
			}
		} else if isUnspaced(r) {
			break
		}
		at += size
	}
	return at
}

func fold(text string) string {
	text = strings.ToLower(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || r == '`' }) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r >= 0x300 && r <= 0x36F: // accents; the marks of other scripts spell their vowels
			return -1
		case strings.ContainsRune(apostrophes, r):
			return '\''
		}
		return r
	}, norm.NFKD.String(text))
}

var (
	irregularContractions = map[string][2]string{
		"cannot": {"can", "not"}, "can't": {"can", "not"}, "won't": {"will", "not"}, "dont": {"do", "not"},
		"let's": {"let", "us"}, "it's": {"it", "is"}, "that's": {"that", "is"}, "there's": {"there", "is"},
		"here's": {"here", "is"}, "what's": {"what", "is"}, "something's": {"something", "is"},
		"nothing's": {"nothing", "is"}, "everything's": {"everything", "is"}, "didnt": {"did", "not"}, "cant": {"can", "not"},
	}
	contractedEndings = map[string]string{"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would", "s": ""}
)

// expand writes a contraction out, so that rules need only the long form. A possessive loses its ending.
func expand(text string) [2]string {
	if parts, found := irregularContractions[text]; found {
		return parts
	}
	if verb, found := strings.CutSuffix(text, "n't"); found {
		return [2]string{verb, "not"}
	}
	head, ending, _ := strings.Cut(text, "'")
	if long, found := contractedEndings[ending]; found {
		return [2]string{head, long}
	}
	return [2]string{text}
}

// sentence is a run of words with no sentence pause inside.
type sentence []word

// longestSentence bounds the work on text that never stops, since rules look back to a sentence's start.
const longestSentence = 200

func splitSentences(words []word) []sentence {
	var sentences []sentence
	start := 0
	for i := 1; i <= len(words); i++ {
		if i == len(words) || words[i].pause == sentencePause || i-start == longestSentence {
			sentences, start = append(sentences, words[start:i]), i
		}
	}
	return sentences
}

// in gives the words as the source wrote them.
func (s sentence) in(source string) string { return source[s[0].start:s[len(s)-1].end] }

func (s sentence) isQuestion() bool { return s[len(s)-1].asked }

// joined gives the words between spaces, so that one run can be sought in another.
func (s sentence) joined() string {
	var b strings.Builder
	for _, w := range s {
		b.WriteByte(' ')
		b.WriteString(w.text)
	}
	return b.String() + " "
}
