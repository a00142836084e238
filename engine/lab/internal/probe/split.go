package probe

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"beastdb/engine/lab/internal/study"
)

// Part is the use that a row is put to.
type Part string

// The three parts of a bank. No base fact has rows in two.
const (
	Train      Part = "train"      // sets the scaling and the weights
	Validation Part = "validation" // chooses the penalty and the layer
	Test       Part = "test"       // only reports accuracy
)

// Example is a row whose truth is known.
type Example struct {
	Row   int    // its place among the residuals
	Fact  string // what it shares with its negation and its forced copies
	Truth bool
	// Stratum marks rows that are alike. Facts with the same strata are spread evenly over the parts.
	Stratum string
	Part    Part // set by Split
}

// Split gives half of the facts to Train and a quarter each to Validation and Test.
// The outcome depends on the seed and on which facts there are, not on the order or number of rows.
func Split(examples []Example, seed string) ([]Example, error) {
	strata := map[string][]string{}
	for _, e := range examples {
		strata[e.Fact] = append(strata[e.Fact], e.Stratum)
	}
	if len(strata) < study.MinFacts {
		return nil, fmt.Errorf("too few rows: it has %d base facts, and a probe needs %d", len(strata), study.MinFacts)
	}
	for fact, all := range strata {
		strata[fact] = slices.Compact(slices.Sorted(slices.Values(all)))
	}
	facts := inRandomOrder(slices.Collect(maps.Keys(strata)), "split "+seed)
	slices.SortStableFunc(facts, func(a, b string) int { return slices.Compare(strata[a], strata[b]) })

	deal := [...]Part{Train, Validation, Train, Test}
	parts := map[string]Part{}
	for i, fact := range facts {
		parts[fact] = deal[i%len(deal)]
	}
	split := slices.Clone(examples)
	for i := range split {
		split[i].Part = parts[split[i].Fact]
	}
	return split, checkClasses(split)
}

// Shuffle swaps true and false in a random half of each part's facts. The new labels have the real ones' structure
// (copies agree, a negation disagrees) and no relation to truth, so only a leak lets a probe predict them.
func Shuffle(examples []Example, seed string) []Example {
	swapped := map[string]bool{}
	for _, part := range []Part{Train, Validation, Test} {
		var facts []string
		for _, e := range within(examples, part) {
			facts = append(facts, e.Fact)
		}
		for i, fact := range slices.Compact(inRandomOrder(facts, "shuffle "+seed)) {
			swapped[fact] = i%2 == 1
		}
	}
	shuffled := slices.Clone(examples)
	for i, e := range shuffled {
		shuffled[i].Truth = e.Truth != swapped[e.Fact]
	}
	return shuffled
}

// inRandomOrder sorts by hash, which no release of Go's generators can change.
func inRandomOrder(facts []string, seed string) []string {
	ranks := map[string]string{}
	for _, fact := range facts {
		sum := sha256.Sum256([]byte(seed + "\x00" + fact))
		ranks[fact] = string(sum[:])
	}
	return slices.SortedFunc(slices.Values(facts), func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
}

func within(examples []Example, part Part) []Example {
	return slices.DeleteFunc(slices.Clone(examples), func(e Example) bool { return e.Part != part })
}

func checkClasses(examples []Example) error {
	for _, part := range []Part{Train, Validation, Test} {
		for _, truth := range []bool{true, false} {
			if !slices.ContainsFunc(examples, func(e Example) bool { return e.Part == part && e.Truth == truth }) {
				return fmt.Errorf("one class: none of its %s rows is %t", part, truth)
			}
		}
	}
	return nil
}
