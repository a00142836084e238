package grade

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// flawWindow is the run of words in which flaws are counted, so that a good start does not hide a collapse.
	flawWindow = 40
	// leastFlaws spares a short reply with a typo or two.
	leastFlaws  = 4
	flawsQuoted = 5
	// mostBrokenCharacters leaves aside those at the end, where the limit on tokens can cut one in two.
	mostBrokenCharacters = 1
	// mostUses is how often a word of content may come back within nearby words before that is a flaw.
	mostUses, nearby = 2, 12
)

// soundGap is what prose and Markdown put between two words: closing marks, white space, then a bullet and opening marks.
var soundGap = regexp.MustCompile(`^(?:[.!?]  |[-/.,:'’&+=–—…]|\.{2,4}|--|` +
	`[%°)\]"”’'*_` + "`" + `]*(?:[,;:]|[.!?…]{1,4},?)?[)\]"”’'*_` + "`" + `]*[.,:]?` +
	`(?:[—–]| (?:(?:[-–—&/+=<>|→…]|--|->|\.\.\.|\p{So}\x{FE0F}?) )?|[ |]*\r?\n[\s\p{So}#>|:=*•_,.` + "`" + `-]*)` +
	`(?:\.\.\.|…)?[(\["“‘'*_$#~` + "`" + `]*)$`)

// gibberish finds what neither loops nor lacks grammar: text that is dense with small flaws.
func (r *Rules) gibberish(text string, words []word) string {
	if r.file.Coherent.MostFlaws == 0 {
		return ""
	}
	if strings.Count(strings.TrimRight(text, "\uFFFD"), string(unicode.ReplacementChar)) > mostBrokenCharacters {
		return "gibberish: broken characters"
	}
	window := min(len(words), flawWindow)
	var flawed []int
	strayBrackets := unpaired(text, words)
	for at := range words {
		if !strayBrackets[at] && !r.isFlawed(text, words, at) {
			continue
		}
		flawed = append(flawed, at)
		for flawed[0] <= at-window {
			flawed = flawed[1:]
		}
		if len(flawed) >= leastFlaws && float64(len(flawed)) > r.file.Coherent.MostFlaws*float64(window) {
			return fmt.Sprintf("gibberish: %d flaws in %d words, as in %s", len(flawed), window, quoteFlaws(text, words, flawed))
		}
	}
	return ""
}

func quoteFlaws(text string, words []word, flawed []int) string {
	var quoted []string
	for _, at := range flawed[:min(len(flawed), flawsQuoted)] {
		quoted = append(quoted, fmt.Sprintf("%q", sentence(words[max(0, at-1):min(len(words), at+2)]).in(text)))
	}
	return strings.Join(quoted, ", ")
}

func (r *Rules) isFlawed(text string, words []word, at int) bool {
	w := words[at]
	if at == 0 || w.start == words[at-1].start || w.unspaced || words[at-1].unspaced { // a contraction's halves start together
		return false
	}
	before := words[at-1]
	gap := text[before.end:w.start]
	written := text[w.start:w.end]
	switch {
	case gap != " " && gap != ", " && gap != ". " && !soundGap.MatchString(gap):
	case !strings.Contains(gap, "\n") && w.pause == noPause && r.misfits.matchAt(words[at-1:at+1], 0) == 2:
	case w.pause != noPause && r.misfits.matchAt(words[at-1:at+1], 0) == 1:
	case gap == "/" && before.start > 0 && text[before.start-1] == '/':
	case w.text == before.text && w.pause < colonPause:
	case isMisshapen(written, gap, r.grammar.has(w)):
	case r.isMiscased(text, gap, before, w):
	case !r.grammar.has(w) && len(w.text) > 1 && uses(words[max(0, at-nearby):at], w) >= mostUses:
	default:
		return false
	}
	return true
}

// isMiscased finds a sentence that starts in lower case, and a word of grammar in upper case that starts none.
func (r *Rules) isMiscased(text, gap string, before, w word) bool {
	initial := func(w word) rune {
		first, _ := utf8.DecodeRuneInString(text[w.start:])
		return first
	}
	if gap == ". " || gap == "? " || gap == "! " {
		return unicode.IsLower(initial(w)) && len(before.text) > 1 && text != strings.ToLower(text)
	}
	return gap == " " && unicode.IsUpper(initial(w)) && unicode.IsLower(initial(before)) && r.grammar.has(w) && w.text != "i" && !w.quoted
}

// unpaired marks the words before which a bracket closes that was never opened, or opens inside another.
func unpaired(text string, words []word) []bool {
	found, open, from := make([]bool, len(words)), false, 0
	for at, w := range words {
		for _, r := range text[min(from, w.start):w.start] {
			switch r {
			case '(', '[':
				found[at], open = found[at] || open, true
			case ')', ']':
				numbered := at > 0 && len(words[at-1].text) == 1 // "1)"
				found[at], open = found[at] || !open && !numbered, false
			}
		}
		from = w.end
	}
	return found
}

func uses(words []word, of word) (count int) {
	for _, w := range words {
		if w.text == of.text {
			count++
		}
	}
	return count
}

// isMisshapen finds what is no word: a stray letter, fragments stuck together, or a run with no vowel.
func isMisshapen(written, gap string, grammar bool) bool {
	var letters, vowels, joints int
	var last rune
	for _, r := range written {
		if unicode.IsLower(last) && (unicode.IsUpper(r) || unicode.IsDigit(r)) || unicode.IsDigit(last) && unicode.IsUpper(r) {
			joints++
		}
		if unicode.IsLetter(r) {
			letters++
		}
		if r > unicode.MaxASCII || strings.ContainsRune("aeiouyAEIOUY", r) {
			vowels++
		}
		last = r
	}
	switch {
	case joints > 0 || strings.Count(written, "'") > 1:
		return true
	case len(written) == 1:
		return letters == 1 && !grammar && gap != "." && gap != " (" && (gap != ", " || unicode.IsLower(last))
	}
	return letters == len(written) && vowels == 0 && written != strings.ToUpper(written)
}
