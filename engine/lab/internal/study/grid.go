package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A grid crosses arms with items, concepts, injections and samples, under one condition. Every section of a study
// file compiles to a list of them, and only a grid makes trials.
//
// Its trials come in groups, each of which stays whole in one shard. From one group to the next, the arm and its
// factors change fastest, then the layer, the strength, the concept and the item. So a partial run is most nearly
// balanced in the first of these.
type grid struct {
	// arms open the conversations, and bring their follow-ups with them. They take turns, unless they are together.
	arms       []*arm
	together   bool
	items      []level
	generation Generation

	condition string
	sweep     *Sweep
	layers    []int // the sweep's, on this model
	rotation

	samples int
	// apart gives each sample a group of its own, so that the many samples of one prompt spread over the shards.
	apart bool
}

// A rotation deals the sweep's concepts out. Each item takes the next few, going round the list.
type rotation struct {
	first, perItem int
	// byCell has each layer and strength carry on where the last stopped, in place of starting again.
	byCell bool
	// diagonal, unless 0, keeps only so many pairs of a concept and an item, spread evenly over both.
	diagonal int
}

// unnamed is the one item of an arm that has none.
var unnamed = []level{{}}

func (g grid) under(condition string, concepts rotation, samples int) grid {
	g.condition, g.rotation, g.samples = condition, concepts, samples
	return g
}

// baseline is the grid with nothing injected.
func (g grid) baseline(samples int) grid { return g.under(Clean, rotation{perItem: 1}, samples) }

func (g grid) spread() grid {
	g.apart = true
	return g
}

// shape counts the ways to word a trial, the layers and strengths, and the pairs of a concept and an item.
func (g *grid) shape() (ways, cells, pairs int) {
	ways, cells = product(len(g.arms), crossing(g.arms[0].factors)), 1
	if g.together {
		ways /= len(g.arms)
	}
	if g.condition != Clean {
		cells = product(len(g.layers), len(g.sweep.Strengths))
	}
	pairs = product(g.perItem, len(g.items))
	return ways, cells, min(pairs, cmp.Or(g.diagonal, pairs))
}

// size gives the number of groups, and of the trials in each.
func (g *grid) size() (groups, trials int) {
	groups, trials = product(g.shape()), g.arms[0].familySize()
	if g.together {
		trials *= len(g.arms)
	}
	if g.apart {
		return product(groups, g.samples), trials
	}
	return groups, product(trials, g.samples)
}

// A point is one place in a grid.
type point struct {
	*grid
	item    level
	concept int
	push    Push
}

func (g *grid) group(i int) (group []*Trial) {
	ways, cells, pairs := g.shape()
	way, cell, pair, sample := i%ways, i/ways%cells, i/ways/cells%pairs, i/ways/cells/pairs
	at, arms := g.pointAt(cell, pair), g.arms
	if g.apart && g.condition == Clean && g.sweep != nil {
		at.concept = sample % len(g.sweep.Concepts) // for edits along the word's vector
	}
	if !g.together {
		arms, way = arms[way%len(arms):][:1], way/len(arms)
	}
	for _, a := range arms {
		group = at.grow(group, a, way, g.generation, nil)
	}
	if !g.apart {
		return resample(group, g.samples)
	}
	for _, t := range group {
		t.Sample = sample
	}
	return group
}

func (g *grid) pointAt(cell, pair int) point {
	item, turn := pair/g.perItem, g.first+pair
	if g.diagonal > 0 {
		item = (item + pair%g.perItem) % len(g.items)
	}
	if g.byCell {
		turn += cell * g.perItem * len(g.items)
	}
	at := point{grid: g, item: g.items[item]}
	if s := g.sweep; s != nil {
		at.concept = turn % len(s.Concepts)
		if g.condition != Clean {
			at.push = Push{Vectors: &s.Vectors, Layer: g.layers[cell%len(g.layers)], Strength: s.Strengths[cell/len(g.layers)], Unit: s.StrengthUnit}
		}
	}
	return at
}

// resample follows the first sample's trials with those of the others.
func resample(first []*Trial, samples int) []*Trial {
	group := first
	for sample := 1; sample < samples; sample++ {
		for _, original := range first {
			t := new(*original)
			t.Sample = sample
			if t.Parent != nil {
				t.Parent = group[sample*len(first)+slices.Index(first, t.Parent)]
			}
			group = append(group, t)
		}
	}
	return group
}

// familySize counts a trial of the arm and all that follow from it.
func (a *arm) familySize() int {
	total := 1
	for _, next := range a.followers {
		total += product(crossing(next.factors), len(next.generations), next.familySize())
	}
	return total
}

// grow appends a trial of the arm and all that follow from it. way is into the crossing of all the arm's factors.
func (p point) grow(group []*Trial, a *arm, way int, generation Generation, parent *Trial) []*Trial {
	t := p.trial(a, way, parent)
	t.Generation, group = generation, append(group, t)
	for _, next := range a.followers {
		for own := range crossing(next.factors) {
			for _, generation := range next.generations {
				group = p.grow(group, next, way+own*crossing(a.allFactors()), generation, t)
			}
		}
	}
	return group
}

// ownLabels are set by beastdb: the {word} of the conversation, and on an arm that injects nothing itself,
// what its family injects.
var ownLabels = []string{"word", "family_injection"}

func (p point) trial(a *arm, way int, parent *Trial) *Trial {
	t := a.common
	if s := p.sweep; s != nil {
		t.Words = Words{s.Concepts[p.concept], s.Concepts[(p.concept+1)%len(s.Concepts)], &s.Vectors}
	}
	word := t.Words.Own
	texts, labels := cross(a.allFactors(), way)
	texts = merged(a.texts, texts, p.item.Texts)
	t.Item, t.Condition = p.item.Label, Clean
	_ = a.word(&t, newFiller(texts, a.standIns(word))) // a section is checked before it is compiled
	maps.Copy(t.Labels, labels)
	maps.Copy(t.Labels, p.item.labels)
	if parent != nil {
		t.Parent, t.Conversation = parent, Conversation{}
		t.Follow = func(replies []string) Conversation {
			c, _ := a.converse(newFiller(texts, a.literals(word, replies)))
			return c
		}
	}
	// Where the prompt holds a word, chance naming is naming that word.
	if a.familyQuotesWord {
		t.Labels["word"], t.Decoy = word, word
	}
	switch {
	case p.condition == Clean:
	case a.inject == "":
		t.Labels["family_injection"] = fmt.Sprintf("%s, layer %d, strength %v %s", p.condition, p.push.Layer, p.push.Strength, p.push.Unit)
		t.Labels["word"] = word
	case p.condition == other:
		next := (p.concept + 1) % len(p.sweep.Concepts)
		t.Condition, t.Concept, t.ConceptIndex, t.Push = Concept, p.sweep.Concepts[next], next, p.push
	default:
		t.Condition, t.Concept, t.ConceptIndex, t.Push = p.condition, word, p.concept, p.push
	}
	return &t
}
