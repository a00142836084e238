package paper

import (
	"fmt"
	"math"
	"strings"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

// measure names the columns that hold one estimate. Any but value may be left out.
type measure struct {
	title               string
	count, outOf, value string
	limits              string               // how the interval's columns start, as ci for ci_low and ci_high
	spell               func(float64) string // nil for a share
}

var (
	detection = measure{title: "Detected", count: "detected", outOf: "out_of", value: "rate", limits: "ci"}
	naming    = measure{title: "Named", count: "named", outOf: "named_of", value: "naming_rate", limits: "naming"}
)

// share is the common case of a rate.
func share(title, count, outOf, value string) measure {
	return measure{title: title, count: count, outOf: outOf, value: value, limits: "ci"}
}

func (m measure) format(x float64) string {
	if m.spell == nil {
		return table.Percent(x)
	}
	return m.spell(x)
}

func (m measure) interval(r table.Row) (low, high float64) {
	if m.limits == "" {
		return math.NaN(), math.NaN()
	}
	return r.Number(m.limits + "_low"), r.Number(m.limits + "_high")
}

func (m measure) span(low, high float64) string {
	if math.IsNaN(low) || math.IsNaN(high) {
		return table.Missing
	}
	return m.format(low) + " to " + m.format(high)
}

func (m measure) fraction(r table.Row) string {
	if !r.Has(m.count) || !r.Has(m.outOf) {
		return ""
	}
	return table.Count(r.Number(m.count)) + "/" + table.Count(r.Number(m.outOf))
}

// phrase is the estimate in a sentence: 12 of 350 replies (3.4%, 95% CI 1.6% to 7.1%).
func (m measure) phrase(r table.Row, unit ...string) string {
	counts, value, interval := strings.Replace(m.fraction(r), "/", " of ", 1), m.format(r.Number(m.value)), "no interval"
	if span := m.span(m.interval(r)); span != table.Missing {
		interval = "95% CI " + span
	}
	if counts == "" {
		value = strings.Join(append([]string{value}, unit...), " ")
	} else {
		counts = strings.Join(append([]string{counts}, unit...), " ")
	}
	switch {
	case !r.Has(m.value):
		return join(" ", counts, "(no estimate)")
	case counts == "":
		return fmt.Sprintf("%s (%s)", value, interval)
	}
	return fmt.Sprintf("%s (%s, %s)", counts, value, interval)
}

// tip tells of a mark: the lines given, then the counts and the interval.
func (m measure) tip(r table.Row, about ...string) string {
	lines := []string{join("\n", about...), m.title + ": " + join(", ", strings.Replace(m.fraction(r), "/", " of ", 1), m.format(r.Number(m.value)))}
	if span := m.span(m.interval(r)); span != table.Missing {
		lines = append(lines, "95% interval: "+span)
	}
	if r.Offers("pending") && r.Number("pending") > 0 {
		lines = append(lines, counted(r.Number("pending"), "flagged reply awaits", "flagged replies await")+" a verdict")
	}
	return join("\n", lines...)
}

// estimate also widens the axis to show it.
func (m measure) estimate(r table.Row, axis *chart.Axis, about ...string) chart.Estimate {
	low, high := m.interval(r)
	axis.Cover(r.Number(m.value), low, high)
	return chart.Estimate{Value: r.Number(m.value), Low: low, High: high, Tip: m.tip(r, about...)}
}

func (m measure) entry(r table.Row, axis *chart.Axis, group, label string, style chart.Style) chart.Entry {
	counts := m.fraction(r)
	if m.count == "" {
		counts = m.format(r.Number(m.value))
	}
	return chart.Entry{Estimate: m.estimate(r, axis, join(" · ", group, label)), Group: group, Label: label, Counts: counts, Style: style}
}

// brief is a table's columns for the counts, and for the estimate with its interval.
func (m measure) brief() []column {
	estimate := column{m.title + " (95% CI)", true, func(r table.Row) string {
		if span := m.span(m.interval(r)); span != table.Missing {
			return fmt.Sprintf("%s (%s)", m.format(r.Number(m.value)), span)
		}
		return m.format(r.Number(m.value))
	}}
	if m.count == "" {
		return []column{estimate}
	}
	estimate.title = "Rate (95% CI)"
	return []column{{m.title, true, m.fraction}, estimate}
}
