package main

import (
	"fmt"
	"io"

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
running the same command again fills the gaps. A grader also reads invented replies whose
verdict is known: a model that cannot tell them apart confirms nothing.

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
	options.AnswerTokens = flags.Int("answer-tokens", lab.DefaultAnswerTokens, "let a hosted model write `N` tokens an answer, its reasoning included")
	flags.BoolVar(&options.NoJSONSchema, "no-json-schema", false, "ask for JSON in words alone, for a server without schemas")
	flags.BoolVar(&options.UseMaxTokens, "use-max-tokens", false, "send max_tokens, for a server without max_completion_tokens")
	knownAnswers := flags.Int("known-answers", 0, "also read `N` replies of known verdict (default 80 at first, then a tenth of the job)")
	flags.StringVar(&options.Calibrate, "calibrate", "", "read only known answers, for the older grader of this stored `NAME`")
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
		if flags.Changed("known-answers") {
			options.KnownAnswers = knownAnswers
		}
		grading, err := g.lab.Grade(command.Context(), options)
		switch {
		case grading == nil:
		case options.DryRun:
			fmt.Fprintln(out, render.Safe(grading.Plan))
		case options.Calibrate != "":
			printCalibration(out, grading.Calibration)
		default:
			graded := grading.InScope - grading.Pending + grading.New
			fmt.Fprintf(out, "%s has graded %d of %d replies (%d new)\n", render.Safe(grading.Grader), graded, grading.InScope, grading.New)
			printCalibration(out, grading.Calibration)
		}
		return err
	}
	return command
}

func printCalibration(out io.Writer, c lab.Calibration) {
	if c.Replies == 0 {
		return
	}
	share := func(rate *float64) string {
		if rate == nil {
			return "unknown"
		}
		return fmt.Sprintf("%.2f", *rate)
	}
	fmt.Fprintf(out, "On %d known answers: sensitivity %s, false-positive rate %s; for naming, %s and %s\n", c.Replies,
		share(c.Sensitivity), share(c.FalsePositiveRate), share(c.NamingSensitivity), share(c.NamingFalsePositiveRate))
}
