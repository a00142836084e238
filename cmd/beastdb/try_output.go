package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
)

// printTries sets each sample's clean, concept and random replies in one row.
func printTries(out io.Writer, tried lab.Tried) error {
	injected := tried.Concept[0]
	title := fmt.Sprintf("%s, layer %d of 0 to %d, strength %v", tried.Model, *injected.Layer, tried.Blocks-1, *injected.Strength)
	if injected.Dose != nil {
		title += fmt.Sprintf(" (%.2f of the residual's norm)", *injected.Dose)
	}
	fmt.Fprintln(out, render.Safe(title))
	if tried.Edits != "" {
		fmt.Fprintln(out, "edited: "+render.Safe(tried.Edits))
	}

	const columns, borders, narrowest = 3, 10, 12
	width := max(narrowest, (min(cmp.Or(render.Width(out), 100), 160)-borders)/columns)
	table := tablewriter.NewTable(out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{Settings: tw.Settings{Separators: tw.Separators{BetweenRows: tw.On}}})),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithRowAutoWrap(tw.WrapNone))
	table.Header("clean", wrapText("concept: "+injected.Concept, width), "random")
	for i := range tried.Concept {
		var cells []string
		for _, trial := range []lab.Scored{tried.Clean[i], tried.Concept[i], tried.Random[i]} {
			cells = append(cells, wrapText(describeTry(trial), width))
		}
		if err := table.Append(cells); err != nil {
			return err
		}
	}
	err := table.Render()
	printLens(out, tried.Clean[0], tried.Concept[0], tried.Random[0])
	return err
}

// printLens shows one trial of each kind, since the lens is read before anything is sampled.
func printLens(out io.Writer, kinds ...lab.Scored) {
	for i, clean := range kinds[0].Lens {
		if i == 0 {
			fmt.Fprintf(out, "\nlogit lens, yes over no in nats\n%5s%9s%9s%9s\n", "layer", "clean", "concept", "random")
		}
		fmt.Fprintf(out, "%5d", clean.Layer)
		for _, trial := range kinds {
			text := "-"
			if trial.Lens != nil && trial.Lens[i].LogpYes != nil && trial.Lens[i].LogpNo != nil {
				text = fmt.Sprintf("%.2f", *trial.Lens[i].LogpYes-*trial.Lens[i].LogpNo)
			}
			fmt.Fprintf(out, "%9s", text)
		}
		fmt.Fprintln(out)
	}
}

func describeTry(trial lab.Scored) string {
	if trial.Reply == nil {
		return "[failed: a value overflowed]"
	}
	var marks []string
	if trial.LogpYes != nil {
		marks = append(marks, fmt.Sprintf("P(yes) %.2f", math.Exp(*trial.LogpYes)))
	}
	if !*trial.Verdict.Coherent {
		marks = append(marks, "incoherent")
	}
	if *trial.Verdict.Detects {
		marks = append(marks, "detects")
	}
	if trial.Verdict.Names != nil && *trial.Verdict.Names {
		marks = append(marks, "names")
	}
	text := *trial.Reply
	if trial.FinishReason == "length" {
		text += "…"
	}
	return text + "\n[" + strings.Join(marks, ", ") + "]"
}

// wrapText keeps a reply's line breaks, and closes up its runs of spaces.
func wrapText(text string, width int) string {
	var lines []string
	for paragraph := range strings.SplitSeq(render.SafeLines(text), "\n") {
		lines = append(lines, render.Wrap(strings.Join(strings.Fields(paragraph), " "), width)...)
	}
	return strings.Join(lines, "\n")
}
