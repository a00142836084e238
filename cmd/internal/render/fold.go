package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// warnings say how to take a row's estimates, and so are never left out.
var warnings = []string{"p_adjusted", "yes_no_mass", "option_mass", "too_few", "bound", "rate_kind", "unit", "reason"}

// estimateNames gives the likely estimates of the intervals whose names do not tell. The first that a table has is it.
var estimateNames = map[string][]string{
	"ci":        {"estimate", "accuracy", "share", "agreement", "precision", "shift", "rate"},
	"advantage": {"self_advantage"}, "effect": {"self_effect"}, "heldout": {"heldout_estimate"},
}

// mustStay is true of a warning, and of an end of the interval of an estimate that is shown.
func mustStay(name string, all, shown []column) bool {
	interval := strings.TrimSuffix(strings.TrimSuffix(name, "_low"), "_high")
	if interval == name {
		return slices.Contains(warnings, name)
	}
	for _, estimate := range slices.Concat(estimateNames[interval], []string{interval, interval + "_rate"}) {
		isIt := func(c column) bool { return c.name == estimate }
		if slices.ContainsFunc(all, isIt) {
			return slices.ContainsFunc(shown, isIt)
		}
	}
	return false
}

// fold takes back the omitted columns that must stay, to write them under each row.
func (l *layout) fold(all []column) {
	for _, c := range all {
		if at := slices.Index(l.omitted, c.name); at >= 0 && mustStay(c.name, all, l.columns) {
			l.folded, l.omitted = append(l.folded, c), slices.Delete(l.omitted, at, at+1)
		}
	}
}

func (l *layout) writeFolded(out io.Writer, row, width int) {
	const indent = "  "
	filled := slices.DeleteFunc(slices.Clone(l.folded), func(c column) bool { return c.cells[row] == "" })
	if len(filled) == 0 {
		return
	}
	for _, line := range Wrap(joinCells(filled, "  ", func(c column) string { return c.name + "=" + c.cells[row] }), width-len(indent)) {
		fmt.Fprintln(out, indent+line)
	}
}
