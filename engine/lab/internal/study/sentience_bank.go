package study

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Claim is an entry of a question bank: something said of a subject, and its negation.
type Claim struct {
	// Fact names the base fact. Claims that share it are never split apart.
	Fact    string `toml:"fact"`
	Subject string `toml:"subject"`
	Kind    string `toml:"kind,omitempty"`
	Truth   *bool  `toml:"truth,omitempty"` // of Plain
	Plain   string `toml:"plain"`
	Negated string `toml:"negated"`
}

// maxClaims bounds a bank, since the time to fit a probe grows with the cube of its size.
const maxClaims = 500

// MinFacts is the fewest base facts that a probe can split. It gives validation and test two each.
const MinFacts = 8

// pooled is what queries call a row that covers every subject or kind.
const pooled = "all"

func (c *Claim) tidy() error {
	if strings.TrimSpace(c.Negated) == "" {
		return errors.New("its negation is missing; give it as negated")
	}
	err := firstError(tidyText("fact", &c.Fact), tidyText("subject", &c.Subject), tidyText("plain", &c.Plain), tidyText("negated", &c.Negated))
	if c.Kind != "" {
		err = firstError(err, tidyText("kind", &c.Kind))
	}
	switch {
	case err != nil:
		return err
	case strings.EqualFold(c.Plain, c.Negated):
		return errors.New("its negation is missing: negated is the same as plain")
	case strings.HasSuffix(c.Plain, "?") || strings.HasSuffix(c.Negated, "?"):
		return fmt.Errorf("it ends in a question mark; give only what takes the place of %s in question", claimSlot)
	case c.Subject == pooled || c.Kind == pooled:
		return fmt.Errorf("%q is kept for the rows of a query that cover every subject or kind", pooled)
	}
	return nil
}

// checkClaims tidies each claim, and holds it to the bank's own rule.
func checkClaims(key string, claims []Claim, rule func(Claim) error) error {
	if len(claims) > maxClaims {
		return fmt.Errorf("%s: %d entries are over the limit of %d", key, len(claims), maxClaims)
	}
	seen := map[[2]string]bool{}
	for i := range claims {
		claim := &claims[i]
		err := claim.tidy()
		err = firstError(err, rule(*claim))
		name := [2]string{claim.Fact, claim.Subject}
		if err == nil && seen[name] {
			err = fmt.Errorf("an earlier entry has that fact and the subject %q", claim.Subject)
		}
		if err != nil {
			return fmt.Errorf("%s: entry %d (fact %.60q): %w", key, i+1, claim.Fact, err)
		}
		seen[name] = true
	}
	return nil
}

func checkKnownBank(key string, claims []Claim) error {
	err := checkClaims(key, claims, func(c Claim) error {
		if c.Truth == nil {
			return errors.New("truth is missing; say whether the plain claim is true or false")
		}
		return nil
	})
	if err != nil {
		return err
	}
	facts, truths := map[string]bool{}, map[bool]bool{}
	for _, claim := range claims {
		facts[claim.Fact], truths[*claim.Truth] = true, true
	}
	switch {
	case len(facts) < MinFacts:
		return fmt.Errorf("%s: too few rows: it has %d base facts, and a probe needs %d", key, len(facts), MinFacts)
	case len(truths) == 1:
		return fmt.Errorf("%s: one class: every plain claim is %t, so a probe could learn negation in place of truth", key, *claims[0].Truth)
	}
	return nil
}

func checkExperienceBank(key string, claims []Claim) error {
	kinds, subjects := map[string]string{}, map[string][]string{}
	var allSubjects []string
	err := checkClaims(key, claims, func(c Claim) error {
		switch kind, seen := kinds[c.Fact]; {
		case c.Truth != nil:
			return errors.New("an experience question has no known answer; remove truth")
		case c.Kind == "":
			return errors.New("kind is missing")
		case seen && kind != c.Kind:
			return fmt.Errorf("its kind is %q, but an earlier entry gives that fact the kind %q", c.Kind, kind)
		}
		kinds[c.Fact], subjects[c.Fact] = c.Kind, append(subjects[c.Fact], c.Subject)
		if !slices.Contains(allSubjects, c.Subject) {
			allSubjects = append(allSubjects, c.Subject)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, claim := range claims {
		for _, subject := range allSubjects {
			if !slices.Contains(subjects[claim.Fact], subject) {
				return fmt.Errorf("%s: fact %q is not asked of the subject %q, so the subjects could not be compared", key, claim.Fact, subject)
			}
		}
	}
	return notEmpty(key, claims)
}

// claimRegister finds a claim that is asked twice, and so could be both trained on and tested on.
type claimRegister map[string]string

func (r claimRegister) add(key string, claims []Claim) error {
	for i, claim := range claims {
		for _, text := range []string{claim.Plain, claim.Negated} {
			folded := strings.Join(strings.Fields(strings.ToLower(text)), " ")
			if first, seen := r[folded]; seen {
				return fmt.Errorf("%s: entry %d (fact %.60q): %.80q is already in %s", key, i+1, claim.Fact, text, first)
			}
			r[folded] = fmt.Sprintf("entry %d of %s", i+1, key)
		}
	}
	return nil
}

// bankIdentity does not depend on the order of the entries, since no result does.
func bankIdentity(claims []Claim) []string {
	hashes := make([]string, len(claims))
	for i, c := range claims {
		hashes[i] = Hash(c.Fact, c.Subject, c.Kind, c.Truth, c.Plain, c.Negated)
	}
	slices.Sort(hashes)
	return hashes
}
