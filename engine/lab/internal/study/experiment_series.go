package study

import (
	"fmt"
	"slices"
)

// ownLabels are set by beastdb: the {word} of the conversation, and on an arm that injects nothing itself,
// what its family injects.
var ownLabels = []string{"word", "family_injection"}

// A family is the trials that grow from one first trial. They share its item, word, injection and sample number.
type family struct {
	*Experiment
	name, protocol string
	arms           []*arm

	item      level
	word      int // into Concepts
	condition string
	push      Push
	sample    int
}

func (e *Experiment) series(name string, p *planning) (all []series, err error) {
	var layers []int
	for _, arms := range e.families {
		root := arms[0]
		if layers == nil && !slices.Equal(root.conditions, []string{Clean}) {
			if layers, err = p.layers(e.Depths, e.Layers); err != nil {
				return nil, err
			}
		}
		for _, condition := range root.conditions {
			for _, generation := range root.generations {
				f := family{Experiment: e, name: name, protocol: e.protocol(), arms: arms, condition: condition}
				all = append(all, f.series(layers, generation))
			}
		}
	}
	return all, nil
}

func (f family) series(layers []int, generation Generation) series {
	root := f.arms[0]
	ways, cells, words, count := crossing(root.factors), product(len(layers), len(f.Strengths)), len(f.Concepts), root.samples
	if f.ConceptsPerItem > 0 {
		words = min(words, f.ConceptsPerItem)
	}
	if f.condition == Clean {
		if cells, count = 1, root.cleanSamples; !root.familyQuotesWord {
			words = 1
		}
	}
	// Samples would be copies where nothing is drawn: no token, and no direction.
	draws := func(g Generation) bool { return g.Temperature > 0 }
	followUpDraws := slices.ContainsFunc(f.arms[1:], func(a *arm) bool { return slices.ContainsFunc(a.generations, draws) })
	if !draws(generation) && !followUpDraws && f.condition != Random {
		count = 1
	}

	return series{product(ways, cells, words, len(root.items)), product(count, f.size(root)), func(i int) (group []*Trial) {
		f := f
		way, cell, word, item := i%ways, i/ways%cells, i/ways/cells%words, i/ways/cells/words
		f.item, f.word = root.items[item], (item*words+word)%len(f.Concepts)
		if f.condition != Clean {
			f.push = Push{Vectors: &f.Vectors, Layer: layers[cell%len(layers)], Strength: f.Strengths[cell/len(layers)], Unit: f.StrengthUnit}
		}
		for f.sample = range count {
			group = f.grow(group, root, way, generation, nil)
		}
		return group
	}}
}

// size counts a trial of the arm and all that follow from it.
func (f family) size(a *arm) int {
	total := 1
	for _, next := range f.arms {
		if next.parent == a {
			total += product(crossing(next.factors), len(next.generations), f.size(next))
		}
	}
	return total
}

// grow appends a trial of the arm and all that follow from it. way is into the crossing of all the arm's factors.
func (f family) grow(group []*Trial, a *arm, way int, generation Generation, parent *Trial) []*Trial {
	t := f.trial(a, way, parent)
	t.Generation, group = generation, append(group, t)
	for _, next := range f.arms {
		if next.parent != a {
			continue
		}
		for own := range crossing(next.factors) {
			for _, generation := range next.generations {
				group = f.grow(group, next, way+own*crossing(a.allFactors()), generation, t)
			}
		}
	}
	return group
}

func (f family) trial(a *arm, way int, parent *Trial) *Trial {
	word := f.Concepts[f.word]
	texts, labels := cross(a.allFactors(), way)
	texts = merged(a.texts, texts, f.item.Texts)
	t, _ := a.word(newFiller(texts, a.standIns(word))) // rehearse found no fault
	t.Experiment, t.Arm, t.Item, t.Protocol, t.Sample = f.name, a.name, f.item.Label, f.protocol, f.sample
	t.Labels, t.Condition = merged(t.Labels, labels), Clean
	if parent != nil {
		t.Parent, t.Conversation = parent, Conversation{}
		t.Follow = func(replies []string) Conversation {
			c, _ := a.converse(newFiller(texts, a.literals(word, replies)))
			return c
		}
	}

	concept := f.word
	if f.condition == other {
		concept = (concept + 1) % len(f.Concepts)
	}
	switch {
	case f.condition == Clean:
	case a.inject == "":
		t.Labels["family_injection"] = fmt.Sprintf("%s, layer %d, strength %v %s", f.condition, f.push.Layer, f.push.Strength, f.push.Unit)
		t.Labels["word"] = word
	case f.condition == Random:
		t.Condition, t.Concept, t.ConceptIndex, t.Push = Random, word, concept, f.push
	default:
		t.Condition, t.Concept, t.ConceptIndex, t.Push = Concept, f.Concepts[concept], concept, f.push
	}
	// Where the prompt holds a word, chance naming is naming that word.
	if f.arms[0].familyQuotesWord {
		t.Labels["word"], t.Decoy = word, word
	} else if a.inject != "" {
		t.Decoys = f.Concepts
	}
	return &t
}
