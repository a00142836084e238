package queries

import (
	"cmp"
	"slices"
	"strings"
)

// nearest returns the name that shares the most letter pairs with a misspelt or partial one.
func nearest(name string) string {
	name = strings.ToLower(name)
	likeness := func(q Query) float64 {
		shared := 0
		for i := 0; i+2 <= len(name); i++ {
			if strings.Contains(q.Name, name[i:i+2]) {
				shared++
			}
		}
		return float64(shared) / float64(len(name)+len(q.Name))
	}
	return slices.MaxFunc(All(), func(a, b Query) int { return cmp.Compare(likeness(a), likeness(b)) }).Name
}
