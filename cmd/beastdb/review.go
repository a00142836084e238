package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"beastdb/cmd/internal/render"
	"beastdb/cmd/internal/review"
	"beastdb/engine/lab"
	"beastdb/schema/disk"
)

func reviewCommand(g *globals) *cobra.Command {
	var reviewer, exportTo, importFrom string
	command := &cobra.Command{
		Use:   "review --reviewer NAME",
		Short: "Grade replies yourself, blind and in random order",
		Long: "Grade replies yourself, blind and in random order, with one key per verdict.\n" +
			"Each verdict is saved as you give it; the same command resumes.",
		Example: "  beastdb review --reviewer ada\n  beastdb review --reviewer ada --export todo.csv\n  beastdb review --reviewer ada --import todo.csv",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&reviewer, "reviewer", "", "your `NAME`; the verdicts stand under human:NAME")
	command.Flags().StringVar(&exportTo, "export", "", "write the ungraded replies to a new CSV `FILE`, to fill in with a spreadsheet")
	command.Flags().StringVar(&importFrom, "import", "", "store the verdicts of a filled-in `FILE`")
	scope := addScopeFlags(command.Flags(), "flagged")
	for _, other := range []string{"export", "scope", "sample", "flagged-by", "experiment"} {
		command.MarkFlagsMutuallyExclusive("import", other)
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, out := command.Context(), command.OutOrStdout()
		if importFrom != "" {
			grader, filled, added, err := g.lab.ImportSheet(ctx, importFrom, reviewer)
			if err == nil {
				fmt.Fprintf(out, "%s: rows filled in: %d; new or changed: %d\n", render.Safe(grader), filled, added)
			}
			return err
		}
		work, err := g.lab.Review(ctx, reviewer, scope())
		if err != nil {
			return err
		}
		given := 0
		switch {
		case len(work.Pending) == 0:
			err = work.Begin(ctx)
		case exportTo != "":
			return exportSheet(ctx, out, work, exportTo)
		default:
			given, err = interact(ctx, work)
		}
		if err == nil {
			fmt.Fprintf(out, "%s has graded %d of %d replies (scope: %s)\n", render.Safe(work.Grader), work.InScope-len(work.Pending)+given, work.InScope, work.Scope)
		}
		return err
	}
	return command
}

func exportSheet(ctx context.Context, out io.Writer, work *lab.Review, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and may hold verdicts: name a new file", path)
	}
	if err := disk.Write(path, func(w io.Writer) error { return review.WriteSheet(w, work.Sheet()) }); err != nil {
		return err
	}
	if err := work.Begin(ctx); err != nil {
		os.Remove(path)
		return err
	}
	fmt.Fprintf(out, "replies written to %s: %d. Fill in coherent, detects and names with yes or no.\n", path, len(work.Pending))
	return nil
}

func interact(ctx context.Context, work *lab.Review) (given int, err error) {
	terminal := int(os.Stdin.Fd())
	if !term.IsTerminal(terminal) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return 0, errors.New("review needs a terminal; without one, use --export FILE and --import FILE")
	}
	if err := work.Begin(ctx); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, work.End(ctx)) }()
	before, err := term.MakeRaw(terminal)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, term.Restore(terminal, before)) }()
	defer fmt.Fprint(os.Stderr, "\r\n")
	session := review.Session{Work: work, Keys: os.Stdin, Screen: os.Stderr, Save: work.Save}
	return session.Run(ctx)
}
