package study

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Experiments are those that the study file lays out itself, by name.
type Experiments map[string]*Experiment

// Experiment is an experiment made of parts: turns, named spans, a prefilled reply, scored options and follow-ups.
type Experiment struct {
	Sweep
	// ConceptsPerItem, unless 0, gives each item only that many concepts, in rotation.
	ConceptsPerItem int `toml:"concepts_per_item"`

	// Factors have levels, each a text or a table of texts with a name.
	Factors    map[string][]any `toml:"factors,omitempty"`
	Directions Directions       `toml:"directions,omitempty"`
	Contrasts  []Contrast       `toml:"contrasts,omitempty"`
	// An arm takes from here each part that it leaves out.
	Parts
	Arms []Arm `toml:"arms,omitempty"`

	// families has each arm that follows no other, and after it all that follow it.
	families [][]*arm
}

// Arm is one conversation of an experiment.
type Arm struct {
	Name string `toml:"name"`
	// Follows names an earlier arm, whose reply this one can quote.
	Follows string `toml:"follows,omitempty"`
	Parts
}

// Parts are what an arm is made of. Its texts are templates, in which {NAME} stands for another text.
type Parts struct {
	Items []any             `toml:"items,omitempty"` // each a text or a table of texts
	Vary  *[]string         `toml:"vary,omitempty"`  // the factors to cross; by default, all that are left
	Texts map[string]string `toml:"texts,omitempty"`

	Turns    []map[string]string `toml:"turns,omitempty"` // each from a role to what it says
	Prefill  *string             `toml:"prefill,omitempty"`
	Options  *[]string           `toml:"options,omitempty"`
	Document *bool               `toml:"document,omitempty"`
	Expected *string             `toml:"expected,omitempty"`
	Labels   map[string]string   `toml:"labels,omitempty"`

	Inject     *string  `toml:"inject,omitempty"`
	InjectTo   *string  `toml:"inject_to,omitempty"`
	Reach      string   `toml:"reach,omitempty"`
	Conditions []string `toml:"conditions,omitempty"`
	Instruments

	Samples      *int      `toml:"samples,omitempty"`
	CleanSamples *int      `toml:"clean_samples,omitempty"`
	MaxTokens    *int      `toml:"max_tokens,omitempty"`
	Temperatures []float64 `toml:"temperatures,omitempty"`
}

// over fills what p leaves out from shared.
func (p Parts) over(shared Parts) Parts {
	return Parts{
		Items: givenOr(p.Items, shared.Items), Vary: cmp.Or(p.Vary, shared.Vary), Texts: merged(shared.Texts, p.Texts),
		Turns: givenOr(p.Turns, shared.Turns), Prefill: cmp.Or(p.Prefill, shared.Prefill), Options: cmp.Or(p.Options, shared.Options),
		Document: cmp.Or(p.Document, shared.Document), Expected: cmp.Or(p.Expected, shared.Expected), Labels: merged(shared.Labels, p.Labels),
		Inject: cmp.Or(p.Inject, shared.Inject), InjectTo: cmp.Or(p.InjectTo, shared.InjectTo), Reach: cmp.Or(p.Reach, shared.Reach),
		Conditions: givenOr(p.Conditions, shared.Conditions), Instruments: p.Instruments.over(shared.Instruments),
		Samples: cmp.Or(p.Samples, shared.Samples), CleanSamples: cmp.Or(p.CleanSamples, shared.CleanSamples),
		MaxTokens: cmp.Or(p.MaxTokens, shared.MaxTokens), Temperatures: givenOr(p.Temperatures, shared.Temperatures),
	}
}

func givenOr[T any](given, otherwise []T) []T {
	if given != nil {
		return given
	}
	return otherwise
}

func merged[T any](tables ...map[string]T) map[string]T {
	all := map[string]T{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

const namePattern = `[a-z][a-z0-9_]*`

var wholeName = regexp.MustCompile("^" + namePattern + "$")

func checkName(key, name string) error {
	if !wholeName.MatchString(name) {
		return fmt.Errorf("%s: %q is not a name, which has lower-case letters, digits and _, and starts with a letter", key, name)
	}
	return nil
}

// sectionExperiments are stored by other sections, whose queries would misread more trials under these names.
var sectionExperiments = []string{"injection", "no_question", "framing", "framing_no_question", "sentience", "probe_training", "probe_general"}

func (all Experiments) validate(s *Study) error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if slices.Contains(sectionExperiments, name) {
			return fmt.Errorf("%s: another section's trials have that name; choose another", name)
		}
		if err := all[name].validate(name, s); err != nil {
			return fmt.Errorf("%s.%w", name, err)
		}
	}
	return nil
}

func (e *Experiment) validate(name string, s *Study) error {
	factors, err := readFactors(e.Factors)
	err = firstError(
		err, e.Sweep.validate(s), e.Directions.validate(s),
		inRange("concepts_per_item", e.ConceptsPerItem, 0, maxWords), inRange("arms", len(e.Arms), 0, maxArms),
	)
	if err != nil {
		return err
	}

	e.families = nil
	built := map[string]*arm{}
	for _, given := range e.arms() {
		if err := checkName("arms.name", given.Name); err != nil {
			return err
		}
		parent := built[given.Follows]
		switch {
		case built[given.Name] != nil:
			return fmt.Errorf("arms: %q is listed twice", given.Name)
		case given.Follows != "" && parent == nil:
			return fmt.Errorf("arms.%s.follows: no earlier arm is called %q", given.Name, given.Follows)
		}
		a, err := e.newArm(given, parent, factors, s.Generation)
		if err != nil {
			return e.inArm(given.Name, err)
		}
		built[a.name] = a
		if parent == nil {
			a.family, e.families = len(e.families), append(e.families, nil)
		} else {
			parent.followers = append(parent.followers, a)
		}
		e.families[a.family] = append(e.families[a.family], a)
	}
	protocol := e.protocol()
	for _, family := range e.families {
		if err := e.checkConditions(family); err != nil {
			return e.inArm(family[0].name, err)
		}
		for _, a := range family {
			a.common = Trial{Experiment: name, Arm: a.name, Protocol: protocol}
			a.familyQuotesWord = family[0].familyQuotesWord
			if a.inject != "" && !a.familyQuotesWord {
				a.common.Decoys = e.Concepts
			}
		}
	}
	return firstError(e.checkAllIsUsed(name, slices.Concat(e.families...)), e.checkContrasts())
}

// checkAllIsUsed refuses what would be passed over in silence, as when a key meant to replace a built-in one is mistyped.
func (e *Experiment) checkAllIsUsed(experiment string, arms []*arm) error {
	used, varied := map[string]bool{}, map[string]factor{}
	for _, a := range arms {
		maps.Copy(used, a.used)
		for _, f := range a.factors {
			varied[f.Name] = f
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Factors)) {
		f, isVaried := varied[name]
		if !isVaried || !slices.ContainsFunc(slices.Collect(maps.Keys(f.Levels[0].Texts)), func(text string) bool { return used[text] }) {
			return fmt.Errorf("factors.%s: no arm varies it and uses its texts; remove it, or set a built-in one to []", name)
		}
	}
	builtIn, _ := builtInExperiment(experiment)["texts"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(e.Texts)) {
		if !used[name] && builtIn[name] == nil {
			return fmt.Errorf("texts.%s: nothing uses it", name)
		}
	}
	builtIn, _ = builtInExperiment(experiment)["directions"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(e.Directions)) {
		if !used[usedDirection(name)] && builtIn[name] == nil {
			return fmt.Errorf("directions.%s: no edit or projection uses it", name)
		}
	}
	return nil
}

// arms has one arm where the file lists none.
func (e *Experiment) arms() []Arm {
	if len(e.Arms) == 0 {
		return []Arm{{Name: "main"}}
	}
	return e.Arms
}

func (e *Experiment) inArm(name string, err error) error {
	if len(e.Arms) == 0 {
		return err
	}
	return fmt.Errorf("arms.%s.%w", name, err)
}

// other is a condition of study files only. It is stored as Concept, under the concept that was injected.
const other = "other"

var conditions = []string{Concept, other, Random, Clean}

// checkConditions settles a family's conditions, which are those of its first arm.
func (e *Experiment) checkConditions(family []*arm) error {
	root := family[0]
	injects, quotesWord := false, false
	for _, a := range family {
		injects, quotesWord = injects || a.inject != "", quotesWord || a.used["word"]
	}
	root.familyQuotesWord = quotesWord
	if slices.ContainsFunc(family, func(a *arm) bool { return a.used[usedDirection(OtherWord)] }) && len(e.Concepts) < 2 {
		return fmt.Errorf("concepts: the direction %q needs two or more", OtherWord)
	}
	if root.conditions == nil {
		root.conditions = []string{Clean}
		if injects {
			root.conditions = []string{Concept, Random, Clean}
		}
	}
	for _, condition := range root.conditions {
		switch {
		case !slices.Contains(conditions, condition):
			return fmt.Errorf("conditions: %q is not one of %s", condition, strings.Join(conditions, ", "))
		case condition != Clean && !injects:
			return fmt.Errorf("conditions: %q needs inject, to say where", condition)
		case condition == other && (!quotesWord || len(e.Concepts) < 2):
			return fmt.Errorf("conditions: %q needs %s in the conversation, and two concepts or more", other, wordSlot)
		}
	}
	return firstError(notEmpty("conditions", root.conditions), distinct("conditions", root.conditions))
}
