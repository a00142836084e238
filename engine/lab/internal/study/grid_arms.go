package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"beastdb/engine"
)

// The limits of an experiment.
const (
	maxArms    = 100
	maxPrompts = 100_000 // of one arm: its items times its factors' levels
	maxOptions = 256
)

// An arm is one conversation of a grid. A study file's Arm becomes one once it is checked, with all that it takes from
// its experiment and from the arm that it follows.
type arm struct {
	name string
	// common has what all of its trials share.
	common    Trial
	parent    *arm
	followers []*arm
	family    int
	script

	items   []level
	factors []factor // its own; it also sees those of the arms that it follows

	conditions            []string
	samples, cleanSamples int
	// generations has one for each temperature.
	generations []Generation

	// used has the names of the texts that its prompts take in.
	used             map[string]bool
	familyQuotesWord bool
}

// A script is the wording of an arm.
type script struct {
	texts, labels map[string]string
	turns         []engine.Message
	prefill       string
	options       []string
	// Unless empty, item and expected take the place of the trial's own.
	item, expected   string
	inject, injectTo string
	reach            Reach

	Instruments
	directions Directions
}

// asking makes the arm of a yes-or-no question, which is injected from its first token through the reply. The
// question is a template, and the earlier turns are taken as they stand.
func asking(common Trial, question string, earlier ...engine.Message) *arm {
	common.AsksYesNo = true
	a := &arm{common: common, script: script{texts: map[string]string{"question": question}, inject: "question", reach: ThroughReply}}
	for _, turn := range earlier {
		a.turns = append(a.turns, engine.Message{Role: turn.Role, Content: verbatim(turn.Content)})
	}
	a.turns = append(a.turns, user("{question}"))
	return a
}

var reaches = map[string]Reach{"span": SpanOnly, "prompt": ThroughPrompt, "reply": ThroughReply}

func (e *Experiment) newArm(given Arm, parent *arm, factors map[string]factor, usual Generation) (*arm, error) {
	parts := given.over(e.Parts)
	a := &arm{name: given.Name, parent: parent, conditions: parts.Conditions, used: map[string]bool{}}
	a.Instruments, a.directions = parts.Instruments, e.Directions
	var err error
	if parent == nil {
		a.items, err = readItems(parts.Items)
	} else {
		a.items, a.family, err = parent.items, parent.family, checkFollowUp(given, parent)
	}
	if err := firstError(err, a.readScript(parts), a.chooseFactors(parts.Vary, factors), a.readSampling(parts, usual)); err != nil {
		return nil, err
	}
	if err := a.checkNames(); err != nil {
		return nil, err
	}
	return a, a.rehearse(e.Concepts)
}

func checkFollowUp(given Arm, parent *arm) error {
	switch {
	case given.Items != nil || given.Conditions != nil || given.Samples != nil || given.CleanSamples != nil:
		return errors.New("follows: a follow-up has the items, conditions and samples of the arm that it follows, and none of its own")
	case parent.generations[0].MaxTokens == 0:
		return fmt.Errorf("follows: the arm %s samples no reply; give it max_tokens", parent.name)
	}
	return nil
}

func (s *script) readScript(parts Parts) (err error) {
	// Space is kept where it decides the tokens: before an option, and within the reply's start.
	s.prefill, s.expected = norm.NFC.String(orDefault(parts.Prefill, "")), tidied(orDefault(parts.Expected, ""))
	s.inject, s.injectTo = tidied(orDefault(parts.Inject, "")), tidied(orDefault(parts.InjectTo, ""))
	for _, option := range orDefault(parts.Options, nil) {
		s.options = append(s.options, norm.NFC.String(option))
	}
	if s.texts, err = readTexts("texts", parts.Texts); err != nil {
		return err
	}
	if s.labels, err = readTexts("labels", parts.Labels); err != nil {
		return err
	}
	known := false
	if s.reach, known = reaches[cmp.Or(parts.Reach, "span")]; !known {
		return fmt.Errorf("reach: %q is not span, prompt or reply", parts.Reach)
	}
	switch document := orDefault(parts.Document, false); {
	case s.inject == "" && parts.Inject == nil && (s.injectTo != "" || parts.Reach != ""):
		return errors.New("reach: it, or inject_to, needs inject to say where the injection starts")
	case len(s.options) > maxOptions:
		return fmt.Errorf("options: %d are over the limit of %d", len(s.options), maxOptions)
	case !document:
		return s.readTurns(parts.Turns)
	case len(s.options) == 0 || len(parts.Turns) > 0 || s.prefill != "" || s.inject != "" || orDefault(parts.MaxTokens, 0) != 0:
		return errors.New("document: it scores options as whole texts, and has no turns, prefill, inject or max_tokens")
	}
	return nil
}

func (s *script) readTurns(turns []map[string]string) error {
	for i, turn := range turns {
		key, roles := fmt.Sprintf("turns[%d]", i+1), slices.Collect(maps.Keys(turn))
		if len(roles) != 1 || roles[0] != "user" && roles[0] != "assistant" && (roles[0] != "system" || i > 0) {
			return fmt.Errorf(`%s: a turn is { user = "..." }, { assistant = "..." } or, first only, { system = "..." }`, key)
		}
		s.turns = append(s.turns, engine.Message{Role: roles[0], Content: tidied(turn[roles[0]])})
	}
	if len(turns) == 0 || s.turns[len(turns)-1].Role != "user" {
		return errors.New("turns: they must end with a user's turn; to start the model's reply for it, use prefill")
	}
	return nil
}

func (a *arm) chooseFactors(vary *[]string, factors map[string]factor) error {
	taken := a.parent.allFactors()
	for _, name := range orDefault(vary, slices.Sorted(maps.Keys(factors))) {
		f, found := factors[name]
		if !found {
			return fmt.Errorf("vary: no factor is called %q", name)
		}
		if !slices.ContainsFunc(taken, func(earlier factor) bool { return earlier.Name == name }) {
			a.factors, taken = append(a.factors, f), append(taken, f)
		}
	}
	return nil
}

// allFactors adds those of the arms that a follows. A nil arm has none.
func (a *arm) allFactors() []factor {
	if a == nil {
		return nil
	}
	return append(a.parent.allFactors(), a.factors...)
}

func (a *arm) readSampling(parts Parts, usual Generation) error {
	a.samples = orDefault(parts.Samples, 1)
	a.cleanSamples = orDefault(parts.CleanSamples, a.samples)
	if err := firstError(inRange("samples", a.samples, 1, maxSamples), inRange("clean_samples", a.cleanSamples, 1, maxSamples)); err != nil {
		return err
	}
	if len(a.options) > 0 {
		usual.MaxTokens = 0
	}
	usual.MaxTokens = orDefault(parts.MaxTokens, usual.MaxTokens)
	if usual.MaxTokens == 0 {
		a.generations = []Generation{{}}
		return nil
	}
	temperatures := givenOr(parts.Temperatures, []float64{usual.Temperature})
	for _, temperature := range temperatures {
		usual.Temperature = cmp.Or(temperature, 0) // -0 would hash as another trial
		if err := usual.validate(); err != nil {
			return err
		}
		a.generations = append(a.generations, usual)
	}
	return firstError(notEmpty("temperatures", temperatures), distinct("temperatures", temperatures))
}

// literals names the word, and the replies of the arms that a follows, the oldest first.
func (a *arm) literals(word string, replies []string) map[string]string {
	literals := map[string]string{"word": word}
	for earlier, i := a.parent, len(replies)-1; earlier != nil; earlier, i = earlier.parent, i-1 {
		// Some templates drop an empty turn, and nothing could be injected on it.
		reply := cmp.Or(strings.TrimSpace(replies[i]), "...")
		literals["reply_"+earlier.name] = reply
		if earlier == a.parent {
			literals["reply"] = reply
		}
	}
	return literals
}

var noReplies [maxArms]string

// standIns are literals for when the model has not yet replied.
func (a *arm) standIns(word string) map[string]string {
	return a.literals(word, noReplies[:])
}

// checkNames sees that no name has two meanings.
func (a *arm) checkNames() error {
	sources := map[string]map[string]string{"texts": a.texts, "items": a.items[0].Texts}
	labels := slices.Concat(slices.Collect(maps.Keys(a.labels)), ownLabels)
	for _, f := range a.allFactors() {
		sources["factors."+f.Name], labels = f.Levels[0].Texts, append(labels, f.Name)
	}
	owners := map[string]string{}
	for name := range a.standIns("") {
		owners[name] = "beastdb"
	}
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		for _, name := range slices.Sorted(maps.Keys(sources[source])) {
			if owner, taken := owners[name]; taken {
				return fmt.Errorf("%s: {%s} is also given by %s; rename it", source, name, owner)
			}
			owners[name] = source
		}
	}
	if err := distinct("labels", labels); err != nil {
		return fmt.Errorf("%w: each factor is a label, and so are %s", err, strings.Join(ownLabels, ", "))
	}
	return nil
}

// rehearse words every prompt once, and the first with every concept, so that no fault waits for a run to reach it.
func (a *arm) rehearse(concepts []string) error {
	factors := a.allFactors()
	if product(len(a.items), crossing(factors)) > maxPrompts {
		return fmt.Errorf("items: with the factors' levels they make over the limit of %d prompts", maxPrompts)
	}
	try := func(way int, item level, word string) error {
		texts, _ := cross(factors, way)
		f := newFiller(merged(a.texts, texts, item.Texts), a.standIns(word))
		f.limited = true
		err := a.word(&Trial{}, f)
		maps.Copy(a.used, f.used)
		return err
	}
	longest := slices.MaxFunc(concepts, func(a, b string) int { return len(a) - len(b) })
	for way := range crossing(factors) {
		for _, item := range a.items {
			if err := try(way, item, longest); err != nil {
				return err
			}
		}
	}
	for _, word := range concepts {
		if err := try(0, a.items[0], word); err != nil {
			return err
		}
	}
	return nil
}
