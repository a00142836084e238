package grade

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// coherenceLimits is the [coherent] section. A limit of 0 turns its check off.
type coherenceLimits struct {
	Repeats       int
	Window        int
	LeastDistinct int `toml:"least_distinct"`
	LongestWord   int `toml:"longest_word"`
	Grammar       []string
	GrammarGap    int     `toml:"grammar_gap"`
	LeastLetters  float64 `toml:"least_letters"`
	LeastGrammar  float64 `toml:"least_grammar"`
	Misfits       []string
	MostFlaws     float64 `toml:"most_flaws"`
}

const (
	longestLoop       = 24 // words, or bytes within and between words
	longestFieldName  = 6  // words, with the value before it; a form needs no grammar
	shortestParagraph = 30 // words, below which a share of grammar means little
	shortestSample    = 20 // characters, below which a share of letters means little
)

// incoherence gives the first reason to call a reply incoherent, or nothing.
func (r *Rules) incoherence(text string, words []word) string {
	limits := r.file.Coherent
	if len(words) == 0 {
		return "no answer in words"
	}
	numbers := numberWords(words)
	if start, period := findLoop(numbers, limits.Repeats, 0); period > 0 {
		return "loops on " + sentence(words[start:start+period]).in(text)
	}
	if unit := characterLoop(text, limits.Repeats); unit != "" {
		return "loops on " + unit
	}
	if distinct := fewestDistinct(numbers, limits.Window); distinct < limits.LeastDistinct {
		return fmt.Sprintf("only %d distinct words in a run of %d", distinct, limits.Window)
	}
	if fault := r.wordSalad(text, words); fault != "" {
		return fault
	}
	if letterShare(text) < limits.LeastLetters {
		return "mostly symbols"
	}
	return r.gibberish(text, words)
}

func (r *Rules) wordSalad(text string, words []word) string {
	limits := r.file.Coherent
	var gap, paragraph, grammar int
	for i, w := range words {
		if limits.LongestWord > 0 && utf8.RuneCountInString(w.text) > limits.LongestWord {
			return "run-on word " + w.text
		}
		between := text[min(words[max(0, i-1)].end, w.start):w.start]
		paragraph++
		if w.unspaced || w.pause == colonPause || strings.Contains(between, "\n") {
			paragraph, grammar = 1, 0
		}
		switch {
		case r.grammar.has(w):
			gap = 0
			grammar++
		case w.pause == colonPause && gap <= longestFieldName, startsItem(between):
			gap = 0
		case !w.unspaced || i == 0 || !words[i-1].unspaced || between != "" && w.pause == noPause:
			gap++
		}
		whole := i == len(words)-1 && gap == length(words) && 2*gap >= limits.GrammarGap && !w.unspaced
		if limits.GrammarGap > 0 && (gap >= limits.GrammarGap || whole) {
			return fmt.Sprintf("word salad: %d words without grammar", gap)
		}
		if paragraph >= shortestParagraph && float64(grammar) < limits.LeastGrammar*float64(paragraph) {
			return fmt.Sprintf("word salad: %d words of grammar in %d", grammar, paragraph)
		}
	}
	return ""
}

// startsItem says whether the text between two words opens a heading, or an item of a list.
func startsItem(between string) bool {
	_, line, breaks := strings.Cut(between, "\n")
	return breaks && strings.ContainsAny(line, "-*#•|")
}

// numberWords gives equal words equal numbers, from 0 up.
func numberWords(words []word) []int {
	seen := make(map[string]int, len(words))
	numbers := make([]int, len(words))
	for i, w := range words {
		number, found := seen[w.text]
		if !found {
			number = len(seen)
			seen[w.text] = number
		}
		numbers[i] = number
	}
	return numbers
}

// findLoop finds a unit that stands the given number of times in a row, and covers at least
// leastLength items. A unit of four or more needs one repeat fewer. The period is 0 if there is none.
func findLoop[T comparable](items []T, repeats, leastLength int) (start, period int) {
	if repeats < 2 {
		return 0, 0
	}
	for period := 1; period <= longestLoop; period++ {
		times := repeats
		if period >= 4 {
			times = max(2, repeats-1)
		}
		needed, run := max(times*period, leastLength)-period, 0
		for i := period; i < len(items); i++ {
			run++
			if items[i] != items[i-period] {
				run = 0
			} else if run == needed {
				return i + 1 - run - period, period
			}
		}
	}
	return 0, 0
}

// characterLoop finds loops inside words, such as "nessnessnessness". Rules and tables in Markdown
// repeat too, so it reads only letters, with a space for everything between them.
func characterLoop(text string, repeats int) string {
	letters := make([]byte, 0, len(text))
	for _, r := range text {
		if unicode.IsLetter(r) {
			letters = utf8.AppendRune(letters, r)
		} else if len(letters) > 0 && letters[len(letters)-1] != ' ' {
			letters = append(letters, ' ')
		}
	}
	start, period := findLoop(letters, repeats, 4*repeats)
	unit := letters[start : start+period]
	if slices.Contains(unit, ' ') { // whole words, which have their own check
		return ""
	}
	return strings.ToValidUTF8(string(unit), "\uFFFD")
}

// fewestDistinct gives the fewest distinct numbers in any run of the window's length.
func fewestDistinct(numbers []int, window int) int {
	counts := make([]int, len(numbers))
	distinct, fewest := 0, window
	for i := 0; window > 0 && i < len(numbers); i++ {
		counts[numbers[i]]++
		if counts[numbers[i]] == 1 {
			distinct++
		}
		if i >= window {
			counts[numbers[i-window]]--
			if counts[numbers[i-window]] == 0 {
				distinct--
			}
		}
		if i >= window-1 {
			fewest = min(fewest, distinct)
		}
	}
	return fewest
}

// letterShare leaves out spaces and Markdown's marks.
func letterShare(text string) float64 {
	letters, all := 0, 0
	for _, r := range text {
		switch {
		case unicode.IsLetter(r) || unicode.IsMark(r):
			letters++
			all++
		case !unicode.IsSpace(r) && !strings.ContainsRune("*#-|=", r):
			all++
		}
	}
	if all < shortestSample {
		return 1
	}
	return float64(letters) / float64(all)
}
