package paper

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/table"
)

// grid is the layers and strengths of a scope's injected rows, so that all its maps line up.
type grid struct{ layers, strengths []table.Row }

func newGrid(rows table.Rows) grid {
	levels := func(column string) (firsts []table.Row) {
		for _, group := range rows.Group(column) {
			firsts = append(firsts, group[0])
		}
		slices.SortFunc(firsts, func(a, b table.Row) int { return cmp.Compare(a.Number(column), b.Number(column)) })
		return firsts
	}
	return grid{levels("layer"), levels("strength")}
}

// draw maps one measure. filter gives what, beyond the row's own context, picks out a square's replies.
func (g grid) draw(title string, rows table.Rows, m measure, filter url.Values, starred func(table.Row) bool) chart.HeatMap {
	h := chart.HeatMap{Title: title, Up: "Strength", Across: []string{"Layer"}}
	hasDepth := slices.ContainsFunc(g.layers, func(r table.Row) bool { return r.Has("depth") })
	if hasDepth {
		h.Across = []string{"Depth", "Layer"}
	}
	for _, r := range g.layers {
		labels := []string{table.Decimal(r.Number("depth")), table.Plain(r.Number("layer"))}
		h.Columns = append(h.Columns, labels[2-len(h.Across):])
	}
	for _, r := range g.strengths {
		h.Rows = append(h.Rows, table.Plain(r.Number("strength")))
	}
	// From the top row down, so that the tab key reads as the eye does.
	for row, strength := range slices.Backward(g.strengths) {
		for column, layer := range g.layers {
			r := rows.Where("strength", strength.Text("strength")).Where("layer", layer.Text("layer")).First()
			if !r.Exists() {
				continue
			}
			for _, key := range []string{"model", "setup", "method", "condition", "layer", "strength"} {
				filter.Set(key, r.Text(key))
			}
			if r.Offers("steering_method") { // which is what its trials carry
				filter.Set("method", r.Text("steering_method"))
			}
			h.Squares = append(h.Squares, chart.Square{
				Column: column, Row: row, Share: r.Number(m.value), Starred: starred(r),
				Tip:  join("\n", m.tip(r, title, filter.Get("grader"), capital(setting(r))), when(starred(r), starNote)),
				Link: "#replies?" + filter.Encode(),
			})
		}
	}
	return h
}

const starNote = "Above random vectors (adjusted p < 0.05)"

func beatsRandom(r table.Row) bool { return r.Is("above_random") }

func never(table.Row) bool { return false }

// squareSizes gives a map its counts where no one can point at it.
func squareSizes(rows table.Rows) string {
	var sizes []string
	byTrials := func(a, b table.Row) int { return cmp.Compare(a.Number("trials"), b.Number("trials")) }
	for _, group := range byCondition(rows) {
		least, most := slices.MinFunc(group, byTrials).Number("trials"), slices.MaxFunc(group, byTrials).Number("trials")
		sizes = append(sizes, fmt.Sprintf("%s%s (%s)", table.Count(least), when(most > least, " to "+table.Count(most)), group[0].Text("condition")))
	}
	return "Trials in each square: " + series(sizes...) + "."
}

func (b *builder) heatMaps() {
	for _, s := range b.scopes(b.rows("detection_by_cell").Except("condition", "none"), "injection") {
		g, figure := newGrid(s.Rows), &chart.Figure{Keys: []chart.Drawing{chart.HeatKey()}, Notes: append(b.graderNotes(s.Rows), squareSizes(s.Rows))}
		for _, graded := range b.byGrader(s) {
			strip := chart.Strip{Heading: graded.heading()}
			filter := url.Values{"experiment": {"injection"}, "grader": {graded.grader.Name}, "verdict": {"graded or not"}}
			for _, rows := range byCondition(graded.Rows) {
				label, _ := describeCondition(rows[0].Text("condition"))
				strip.Panels = append(strip.Panels, g.draw(label+": % detected", rows, detection, filter, beatsRandom))
			}
			if rows := graded.Where("condition", "concept"); rows != nil {
				strip.Panels = append(strip.Panels, g.draw("Concept vector: % named", rows, naming, filter, never))
			}
			figure.Strips = append(figure.Strips, strip)
		}
		starred, open := s.Keep(beatsRandom) != nil, s.Keep(func(r table.Row) bool { return !r.Has("rate") || !r.Has("naming_rate") }) != nil
		if starred {
			figure.Keys = append(figure.Keys, chart.StarKey(starNote))
		}
		b.add("detection_by_cell", &Exhibit{
			Title: "Detection and naming by depth and strength in " + join(", ", s.model, s.variant),
			Caption: join(" ", "Each square is the percentage of replies that claim an injected thought, or that coherently name the concept.",
				when(!starred && s.Except("p_adjusted", "") != nil, "After adjustment for the number of squares, none is reliably above its random control."),
				when(open, "A question mark stands where verdicts are missing.")),
			Figure: figure,
			Table:  tabulate(b.byGrader(s), conditionColumn, settingColumns, detection.brief(), naming.brief(), count("Coherent", "coherent"), overRandom.brief(), adjustedColumn),
		})
	}
}
