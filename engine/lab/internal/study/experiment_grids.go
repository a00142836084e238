package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

func (all Experiments) grids(p *planning) (grids []grid, err error) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		more, err := all[name].grids(p)
		if err != nil {
			return nil, fmt.Errorf("%s.%w", name, err)
		}
		grids = append(grids, more...)
	}
	return grids, nil
}

// grids has one for each family, condition and temperature.
func (e *Experiment) grids(p *planning) (grids []grid, err error) {
	var layers []int
	for _, family := range e.families {
		root := family[0]
		if layers == nil && !slices.Equal(root.conditions, []string{Clean}) {
			if layers, err = p.layers(&e.Sweep); err != nil {
				return nil, err
			}
		}
		for _, condition := range root.conditions {
			for _, generation := range root.generations {
				g := grid{arms: family[:1], items: root.items, generation: generation, sweep: &e.Sweep, layers: layers}
				grids = append(grids, g.under(condition, e.rotation(root, condition), samplesOf(family, condition, generation, p.study.Thinking())))
			}
		}
	}
	return grids, nil
}

func (e *Experiment) rotation(root *arm, condition string) rotation {
	if condition == Clean && !root.familyQuotesWord {
		return rotation{perItem: 1}
	}
	return rotation{perItem: min(len(e.Concepts), cmp.Or(e.ConceptsPerItem, len(e.Concepts)))}
}

func (a *arm) drawsDirection() bool {
	for name, d := range a.directions {
		if d.Kind == Random && a.used[usedDirection(name)] {
			return true
		}
	}
	return false
}

// samplesOf is 1 where samples would be copies, since nothing is drawn: no token, and no direction.
func samplesOf(family []*arm, condition string, generation, thinking Generation) int {
	draws := func(g Generation) bool { return g.Temperature > 0 }
	followUpDraws := slices.ContainsFunc(family[1:], func(a *arm) bool { return slices.ContainsFunc(a.generations, draws) })
	reasoningDraws := draws(thinking) && len(family[0].turns) > 0
	switch {
	case !draws(generation) && !reasoningDraws && !followUpDraws && condition != Random && !slices.ContainsFunc(family, (*arm).drawsDirection):
		return 1
	case condition == Clean:
		return family[0].cleanSamples
	}
	return family[0].samples
}
