package main

import (
	"fmt"
	"io"

	"beastdb/cmd/internal/render"
	"beastdb/reports"
	"beastdb/schema/store"
)

func printFindings(out io.Writer, findings store.Result) {
	width := render.Width(out)
	paragraph := func(indent, text string) {
		lines := []string{render.Safe(text)}
		if width > 0 {
			lines = render.Wrap(lines[0], min(width, 100)-len(indent))
		}
		for _, line := range lines {
			fmt.Fprintln(out, indent+line)
		}
	}
	for i, model := range reports.Findings(findings) {
		if i > 0 {
			fmt.Fprintln(out)
		}
		paragraph("", "Findings for "+model.Model)
		for _, item := range model.Items {
			fmt.Fprintln(out)
			paragraph("", item.Claim)
			for _, evidence := range item.Evidence {
				paragraph("  ", evidence)
			}
		}
	}
}
