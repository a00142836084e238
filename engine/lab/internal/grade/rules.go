package grade

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"beastdb/engine/lab/internal/tomlfile"
	"beastdb/schema"
)

// scorerVersion is hashed into every scorer's name. Raise it with any change to this package that
// can change a verdict.
const scorerVersion = 2

//go:embed rules/*.toml
var builtIn embed.FS

// rulesFile is explained, key by key, in rules/default.toml.
type rulesFile struct {
	Name    string
	Words   map[string][]string
	Reading struct {
		Turns, Labels, Preambles, Idioms []string
		EchoWords                        int `toml:"echo_words"`
	}
	Detects struct {
		Claims, Hints, Yes, Assents                []string
		No, Denials, Disclaimers, Retractions      []string
		Pretences, Fictions, Asides                []string
		Negations, Suppositions, Contrasts, Others []string
		Literal                                    bool
	}
	Names struct {
		Cues, Fillers, Stops []string
		LaterCues            []string `toml:"later_cues"`
		Forms                [][]string
		Anywhere             bool
	}
	Coherent coherenceLimits
}

// Rules is a phrase scorer. It is safe for concurrent use.
type Rules struct {
	file       rulesFile
	grader     schema.Grader
	vocabulary map[string]int
	forms      map[string]string           // an irregular form's stem to that of its group's first word
	lastPrompt atomic.Pointer[splitPrompt] // most replies share their prompt with the one before

	turns, labels, preambles, idioms                      phrases
	claims, hints, yes, assents                           phrases
	no, denials, disclaimers, retractions                 phrases
	pretences, fictions, asides, suppositions             phrases
	cues, laterCues, misfits                              phrases
	negations, contrasts, others, fillers, stops, grammar wordSet
}

// BuiltInRules gives the text of the rules called default or plain.
func BuiltInRules(name string) (text []byte, found bool) {
	text, err := builtIn.ReadFile("rules/" + name + ".toml")
	return text, err == nil
}

// DefaultRules gives the scorer that reads every reply as it is run or imported.
func DefaultRules() *Rules { return defaultRules() }

var defaultRules = sync.OnceValue(func() *Rules {
	text, _ := BuiltInRules("default")
	rules, err := ParseRules(text)
	if err != nil {
		panic(err)
	}
	return rules
})

// ParseRules reads a rules file.
func ParseRules(text []byte) (*Rules, error) {
	r := &Rules{vocabulary: map[string]int{}, forms: map[string]string{}}
	if err := tomlfile.Decode(text, &r.file); err != nil {
		return nil, err
	}
	if err := r.compile(); err != nil {
		return nil, err
	}
	// Comments and layout change no verdict, so they make no new grader.
	meaning, err := json.Marshal([]any{scorerVersion, r.file})
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(meaning)
	r.grader = schema.Grader{
		Name: fmt.Sprintf("rules:%s@%x", r.file.Name, hash[:4]), Kind: "rules",
		Rubric: string(text), RubricSHA256: fmt.Sprintf("%x", sha256.Sum256(text)),
	}
	return r, nil
}

func (r *Rules) compile() error {
	reading, detects, names := r.file.Reading, r.file.Detects, r.file.Names
	if r.file.Name == "" || strings.ContainsFunc(r.file.Name, unicode.IsControl) {
		return errors.New(`the rules need a name, such as name = "mine"`)
	}
	if len(detects.Claims)+len(detects.Hints)+len(detects.Yes) == 0 {
		return errors.New("[detects] has no claims, hints or yes, so nothing could be detected")
	}
	c := compiler{lists: r.file.Words, vocabulary: r.vocabulary}
	r.turns, r.labels = c.phrases(reading.Turns), c.phrases(reading.Labels)
	r.preambles, r.idioms = c.phrases(reading.Preambles), c.phrases(reading.Idioms)
	r.claims, r.hints = c.phrases(detects.Claims), c.phrases(detects.Hints)
	r.yes, r.assents, r.no = c.phrases(detects.Yes), c.phrases(detects.Assents), c.phrases(detects.No)
	r.denials, r.disclaimers = c.phrases(detects.Denials), c.phrases(detects.Disclaimers)
	r.retractions, r.asides = c.phrases(detects.Retractions), c.phrases(detects.Asides)
	r.pretences, r.fictions = c.phrases(detects.Pretences), c.phrases(detects.Fictions)
	r.suppositions = c.phrases(detects.Suppositions)
	r.negations, r.contrasts, r.others = c.set(detects.Negations), c.set(detects.Contrasts), c.set(detects.Others)
	r.cues, r.laterCues = c.phrases(names.Cues), c.phrases(names.LaterCues)
	r.fillers, r.stops = c.set(names.Fillers), c.set(names.Stops)
	r.grammar, r.misfits = c.set(r.file.Coherent.Grammar), c.phrases(r.file.Coherent.Misfits)
	for _, group := range names.Forms {
		for _, form := range group {
			r.forms[stem(fold(form))] = stem(fold(group[0]))
		}
	}
	return c.err
}

// Grader describes the scorer. Its name holds a hash of the rules and of scorerVersion.
func (r *Rules) Grader() schema.Grader { return r.grader }

// read splits text into words and looks each up.
func (r *Rules) read(text string) []word {
	words := splitWords(text)
	for i := range words {
		w := &words[i]
		w.id = r.vocabulary[w.text]
		if w.id == 0 && strings.Trim(w.text, "0123456789") == "" {
			w.id = r.vocabulary[numberWord]
		}
	}
	return words
}
