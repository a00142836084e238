package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"beastdb/engine/lab"
)

// commitInterval is the lab's own, unless a test shortens it.
var commitInterval time.Duration

// Past this many trials a model, the analysis would take more memory than the run was given.
var mostTrialsToConclude = 100_000

func runCommand(g *globals) *cobra.Command {
	var models []string
	var frozen string
	var dryRun bool
	options := lab.RunOptions{CommitInterval: commitInterval}
	command := &cobra.Command{
		Use:   "run [STUDY]",
		Short: "Run the trials of a study that the database lacks",
		Long:  "Run the trials of a study that the database lacks, and print its findings. The same command resumes a run\nthat was stopped.\n" + studyHelp(),
		Example: "  beastdb run\n  beastdb run injection --model Qwen/Qwen3-1.7B --dry-run\n" +
			"  beastdb init && beastdb run study.toml",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeStudy,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := loadStudy(firstOr(args, defaultStudy), frozen, models)
			if err != nil {
				return err
			}
			if dryRun {
				plans, err := g.lab.Plan(command.Context(), s, options)
				printPlans(command.OutOrStdout(), plans)
				return err
			}
			tallies, err := g.lab.Run(command.Context(), s, options)
			if err != nil || options.IsPart() {
				return err
			}
			if slices.ContainsFunc(tallies, func(t lab.Tally) bool { return t.Planned > mostTrialsToConclude }) {
				fmt.Fprintln(command.ErrOrStderr(), "`beastdb query findings` gives the findings")
				return nil
			}
			findings, err := g.lab.Findings(command.Context(), s)
			printFindings(command.OutOrStdout(), findings)
			return err
		},
	}
	flags := command.Flags()
	addModelFlag(flags, &models)
	addDeviceFlags(flags, &options.Device)
	addBatchFlag(flags, &options.Batch)
	flags.StringVar(&options.Shard, "shard", "0/1", "run only part `I/N` of the study, counting from 0")
	flags.StringVar(&options.Base, "base", "", "skip the trials, and use the vectors and settings, of the database `FILE` that this one will be merged into")
	flags.StringVar(&frozen, "frozen", "", "read the study's text from `FILE`, but its name and paths as if STUDY held it")
	_ = flags.MarkHidden("frozen") // for the scripts of submit; the flag exists
	flags.BoolVar(&dryRun, "dry-run", false, "show the prompts, the trial count and the memory needed, and run nothing")
	flags.BoolVar(&options.MixPrecision, "mix-precision", false, "finish a study that was begun in another precision")
	return command
}

func loadStudy(name, frozen string, models []string) (*lab.Study, error) {
	if frozen == "" {
		return lab.LoadStudy(name, models...)
	}
	text, err := os.ReadFile(frozen)
	if err != nil {
		return nil, err
	}
	return lab.ParseStudy(string(text), name, models...)
}
