package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
)

func gradeCommand(g *globals) *cobra.Command {
	var show string
	var options lab.GradeOptions
	command := &cobra.Command{
		Use:   "grade --grader KIND:NAME",
		Short: "Have phrase rules or a language model grade the stored replies",
		Long: `Have phrase rules or a language model grade the stored replies. Verdicts are only added;
running the same command again fills the gaps.

  rules:FILE         a rules file, or the built-in rules:default or rules:plain
  anthropic[:MODEL]  Claude Haiku unless named; the key is $ANTHROPIC_API_KEY
  openai:MODEL       OpenAI, or a compatible server at --base-url; the key is $OPENAI_API_KEY
  local:MODEL        a hub name or a folder, run on this machine`,
		Example: "  beastdb grade --grader anthropic --sample 0.1\n  beastdb grade --show default > mine.toml && beastdb grade --grader rules:mine.toml",
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	flags.StringVar(&options.Grader, "grader", "", "who grades: `KIND:NAME`, as above")
	flags.StringVar(&options.Rubric, "rubric", "", "what a model grader is told, as a TOML `FILE`")
	flags.StringVar(&show, "show", "", "print a built-in file to copy, by `NAME`: the default or plain rules, or the rubric")
	flags.StringVar(&options.BaseURL, "base-url", "", "the server's `URL`, such as http://localhost:8000/v1")
	options.Concurrency = flags.Int("concurrency", lab.DefaultConcurrency, "have at most `N` requests open at once")
	options.MaxRequests = flags.Int("max-requests", lab.DefaultMaxRequests, "stop after `N` requests, not counting retries")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only count the replies and estimate the tokens")
	scope := addScopeFlags(flags, "flagged, or all for rules")
	addDeviceFlags(flags, &options.Device)
	command.MarkFlagsMutuallyExclusive("grader", "show")
	command.RunE = func(command *cobra.Command, _ []string) error {
		out := command.OutOrStdout()
		if show != "" {
			text, err := lab.BuiltInGrader(show)
			fmt.Fprint(out, text)
			return err
		}
		options.Scope = scope()
		grading, err := g.lab.Grade(command.Context(), options)
		switch {
		case grading == nil:
		case options.DryRun:
			fmt.Fprintln(out, render.Safe(grading.Plan))
		default:
			graded := grading.InScope - grading.Pending + grading.New
			fmt.Fprintf(out, "%s has graded %d of %d replies (%d new)\n", render.Safe(grading.Grader), graded, grading.InScope, grading.New)
		}
		return err
	}
	return command
}
