package main

import (
	"fmt"
	"io"
	"strings"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
)

const spanOpens, spanCloses = "⟦", "⟧"

func printPlans(out io.Writer, plans []lab.Plan) {
	for i, plan := range plans {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "model:  %s (%s, %d blocks, %d wide)\n", render.Safe(plan.Model), plan.Family, plan.Blocks, plan.Width)
		fmt.Fprintf(out, "trials: %d\n", plan.Trials)
		if len(plan.Layers) > 0 {
			fmt.Fprintf(out, "layers: %s\n", strings.Trim(fmt.Sprint(plan.Layers), "[]"))
		}
		memory := plan.Memory
		fmt.Fprintf(out, "memory: %s (weights %s, cache %s, working %s) at a batch of %d; %s is free\n", gigabytes(memory.Total()),
			gigabytes(memory.Weights), gigabytes(memory.Cache), gigabytes(memory.Working), memory.Batch, gigabytes(memory.Free))
		if plan.Findable != nil {
			printFindable(out, *plan.Findable)
		}
		if plan.ReadoutBytes > 0 {
			fmt.Fprintf(out, "readouts: up to %.1f MB, of the %s allowed\n", float64(plan.ReadoutBytes)/1e6, gigabytes(lab.MaxReadoutBytes))
		}
		for _, part := range plan.Parts {
			printPart(out, part)
		}
	}
}

func printFindable(out io.Writer, findable lab.Findable) {
	spell := func(effect *float64) string {
		if effect == nil {
			return "none"
		}
		return fmt.Sprintf("%.1f points", 100**effect)
	}
	fmt.Fprintf(out, "smallest effect that it can find: %s over all cells, %s in one cell\n", spell(findable.OverAllCells), spell(findable.InOneCell))
	fmt.Fprintln(out, "        (a rise in detection, found 4 times in 5, with 5% false alarms)")
}

func printPart(out io.Writer, part lab.Part) {
	var counts []string
	for _, condition := range []string{"concept", "random", "none"} {
		if trials := part.Trials[condition]; trials > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", trials, condition))
		}
	}
	fmt.Fprintf(out, "\n%s: %s. A prompt, of %d tokens", render.Safe(strings.TrimSpace(part.Experiment+" "+part.Arm)), strings.Join(counts, ", "), part.Tokens)
	text := part.Before
	if part.Injected != "" {
		fmt.Fprintf(out, "; %sthis%s is injected", spanOpens, spanCloses)
		text += spanOpens + part.Injected
		if part.ThroughReply {
			text += "[the reply]"
		}
		text += spanCloses + part.After
	}
	fmt.Fprintln(out, ":")
	for line := range strings.Lines(render.SafeLines(text)) {
		fmt.Fprintln(out, "  | "+strings.TrimSuffix(line, "\n"))
	}
	if len(part.Options) > 0 {
		fmt.Fprintf(out, "  scored: %q\n", part.Options)
	}
	for _, edits := range part.Edits {
		fmt.Fprintln(out, "  edited: "+render.Safe(edits))
	}
	for _, readout := range part.Readouts {
		fmt.Fprintln(out, "  read:   "+render.Safe(readout))
	}
}

func gigabytes(bytes int64) string { return fmt.Sprintf("%.2f GB", float64(bytes)/1e9) }
