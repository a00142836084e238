package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
	"beastdb/reports"
	"beastdb/schema/disk"
	"beastdb/schema/store"
)

type reportFlags struct{ path, format, figures, title string }

func reportCommand(g *globals) *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report",
		Short: "Write the findings, figures and replies as one web page",
		Long: "Write the findings, figures, tables and replies as one HTML file that needs no network. Every number in it\n" +
			"comes from a built-in query. Markdown gives the same findings and tables.",
		Example: "  beastdb report\n  beastdb report --format markdown\n  beastdb report -o paper/report.html --figures paper/figures",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.settle(g.lab.Store()); err != nil {
				return err
			}
			report, err := reports.Read(cmd.Context(), g.lab.Store(), reports.Options{Title: f.title, Version: lab.Version(), NoReplies: f.format != "html"})
			if err != nil {
				return err
			}
			return f.write(cmd, report)
		},
	}
	command.Flags().StringVarP(&f.path, "output", "o", "", "write to `FILE`, or - for standard output (default: report.html, and - for Markdown)")
	command.Flags().StringVar(&f.format, "format", "", "the `FORMAT`: html or markdown (default: by -o's ending, or html)")
	command.Flags().StringVar(&f.figures, "figures", "", "also write each figure into `DIR`, as SVG and PDF")
	command.Flags().StringVar(&f.title, "title", "", "the report's `TITLE`")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"html", "markdown"}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return command
}

// settle fills in the defaults and refuses what cannot be written, before any query runs.
func (f *reportFlags) settle(database *store.DB) error {
	ending := strings.ToLower(filepath.Ext(f.path))
	f.format = cmp.Or(f.format, map[string]string{".md": "markdown", ".markdown": "markdown"}[ending], "html")
	usual, known := map[string]string{"html": "report.html", "markdown": "-"}[f.format]
	f.path = cmp.Or(f.path, usual)
	switch {
	case !known:
		return fmt.Errorf("unknown format %q: choose html or markdown", f.format)
	case ending == ".pdf":
		return fmt.Errorf("-o %s: a report is HTML or Markdown; print the page from a browser, or use --figures for PDF figures", f.path)
	}
	return checkOutput(database, f.path)
}

func (f *reportFlags) write(command *cobra.Command, report *reports.Report) error {
	var text bytes.Buffer
	if err := map[string]func(io.Writer) error{"html": report.HTML, "markdown": report.Markdown}[f.format](&text); err != nil {
		return err
	}
	if f.figures != "" {
		names, err := report.Figures(f.figures)
		if err != nil {
			return err
		}
		command.PrintErrf("Wrote each figure as SVG and PDF in %s: %s\n", render.Safe(f.figures), cmp.Or(strings.Join(names, ", "), "there are none"))
	}
	if f.path == "-" {
		return writeSafely(command.OutOrStdout(), func(w io.Writer) error {
			_, err := text.WriteTo(w)
			return err
		})
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(f.path), 0o777), disk.WriteFile(f.path, text.Bytes())); err != nil {
		return err
	}
	command.PrintErrf("Wrote %s (%.1f MB)\n", render.Safe(f.path), float64(text.Len())/1e6)
	return nil
}
