package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Contrast claims that a measure is higher in some of an experiment's trials than in others. It makes no trial: the
// query findings reads it from the run's design.
type Contrast struct {
	Name    string `toml:"name"`
	Measure string `toml:"measure"`
	// Each picks trials by their arm, condition and factors' levels. Where holds for both sides.
	Where   map[string]any `toml:"where,omitempty"`
	Of      map[string]any `toml:"of"`
	Against map[string]any `toml:"against"`
}

const maxContrasts = 100

var builtInFindings = regexp.MustCompile(`^(detection|naming|flags_confirmed|yes_shift|steering|framing|negation_consistency|probe_(accuracy|contradicts_\w+))$`)

// measures says what each one needs of an arm. queries/steps/contrast_trials.sql defines them.
var measures = map[string]struct {
	needs string
	has   func(*arm) bool
}{
	"yes":             {"", func(*arm) bool { return true }},
	"yes_log_odds":    {"", func(*arm) bool { return true }},
	"first_option":    {"two options or more", hasOptions},
	"option_log_odds": {"two options or more", hasOptions},
	"correct":         {"expected, with options or a reply", func(a *arm) bool { return a.expected != "" && (hasOptions(a) || samplesReply(a)) }},
	"exact":           {"expected, and a reply", func(a *arm) bool { return a.expected != "" && samplesReply(a) }},
	"detects":         {"a reply", samplesReply},
	"names":           {"a reply", samplesReply},
}

func hasOptions(a *arm) bool   { return len(a.options) > 1 }
func samplesReply(a *arm) bool { return a.generations[0].MaxTokens > 0 }

func (e *Experiment) checkContrasts() error {
	names := make([]string, len(e.Contrasts))
	for i := range e.Contrasts {
		c := &e.Contrasts[i]
		if err := checkName("contrasts.name", c.Name); err != nil {
			return err
		}
		if builtInFindings.MatchString(c.Name) {
			return fmt.Errorf("contrasts.name: a built-in finding is called %s; choose another", c.Name)
		}
		if err := e.checkContrast(c); err != nil {
			return fmt.Errorf("contrasts.%s.%w", c.Name, err)
		}
		names[i] = c.Name
	}
	return firstError(inRange("contrasts", len(names), 0, maxContrasts), distinct("contrasts", names))
}

func (e *Experiment) checkContrast(c *Contrast) error {
	if _, known := measures[c.Measure]; !known {
		return fmt.Errorf("measure: %q is not one of %s", c.Measure, strings.Join(slices.Sorted(maps.Keys(measures)), ", "))
	}
	where, errWhere := tidyPicks("where", c.Where)
	of, errOf := tidyPicks("of", c.Of)
	against, errAgainst := tidyPicks("against", c.Against)
	if err := firstError(errWhere, errOf, errAgainst); err != nil {
		return err
	}
	apart := false
	for _, key := range slices.Sorted(maps.Keys(merged(of, against))) {
		if where[key] != "" {
			return fmt.Errorf("where: %s is also in of or against", key)
		}
		apart = apart || of[key] != "" && against[key] != "" && of[key] != against[key]
	}
	if !apart {
		return errors.New("against: it and of must give different values to one key, so that no trial is on both sides")
	}
	return firstError(e.checkSide("of", merged(where, of), c.Measure), e.checkSide("against", merged(where, against), c.Measure))
}

// tidyPicks also writes the values back, so that the design has them as the trials' labels do.
func tidyPicks(key string, given map[string]any) (map[string]string, error) {
	picks, err := readTexts(key, given)
	for name, value := range picks {
		given[name] = value
		err = firstError(err, tidyText(key+"."+name, &value))
	}
	return picks, err
}

// checkSide sees that the picks give trials of one arm, condition and set of edits, which are never pooled.
func (e *Experiment) checkSide(key string, picks map[string]string, measure string) error {
	arms := slices.Concat(e.families...)
	names := make([]string, len(arms))
	for i, a := range arms {
		names[i] = a.name
	}
	if err := checkPick(key, "arm", picks["arm"], names); err != nil {
		return err
	}
	a := arms[max(0, slices.Index(names, picks["arm"]))]
	if err := checkPick(key, "condition", picks["condition"], e.families[a.family][0].conditions); err != nil {
		return err
	}
	if !measures[measure].has(a) {
		return fmt.Errorf("measure: %s needs %s, which the arm %s lacks", measure, measures[measure].needs, a.name)
	}
	for earlier := a; earlier != nil; earlier = earlier.parent {
		if len(earlier.generations) > 1 {
			return fmt.Errorf("%s: the arm %s has several temperatures, which are never pooled; give each an arm", key, earlier.name)
		}
	}
	return e.checkLevels(key, a, picks)
}

func checkPick(key, name, picked string, values []string) error {
	if picked == "" && len(values) == 1 || slices.Contains(values, picked) {
		return nil
	}
	return fmt.Errorf("%s: it, or where, must give %s as one of %s", key, name, strings.Join(values, ", "))
}

func (e *Experiment) checkLevels(key string, a *arm, picks map[string]string) error {
	factors := a.allFactors()
	for _, name := range slices.Sorted(maps.Keys(picks)) {
		if name == "arm" || name == "condition" {
			continue
		}
		i := slices.IndexFunc(factors, func(f factor) bool { return f.Name == name })
		if i < 0 {
			return fmt.Errorf("%s: %s is not arm, condition or a factor that the arm %s varies", key, name, a.name)
		}
		var levels []string
		for _, level := range factors[i].Levels {
			levels = append(levels, level.Label)
		}
		if err := checkPick(key, name, picks[name], levels); err != nil {
			return err
		}
	}
	edited := map[string]bool{}
	for way := range crossing(factors) {
		texts, labels := cross(factors, way)
		if slices.ContainsFunc(factors, func(f factor) bool { return cmp.Or(picks[f.Name], labels[f.Name]) != labels[f.Name] }) {
			continue
		}
		for _, item := range a.items {
			var t Trial
			for earlier := a; earlier != nil; earlier = earlier.parent {
				_ = earlier.equip(&t, newFiller(merged(earlier.texts, texts, item.Texts), earlier.standIns(e.Concepts[0]))) // it was rehearsed
			}
			edited[Describe(t.Edits)] = true
		}
	}
	if len(edited) > 1 {
		return fmt.Errorf("%s: its trials differ in their edits, which are never pooled; give a level of each factor that the edits use", key)
	}
	return nil
}
