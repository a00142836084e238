package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
)

func replayCommand(g *globals) *cobra.Command {
	var options lab.ReplayOptions
	command := &cobra.Command{
		Use:   "replay [TRIAL...]",
		Short: "Run stored trials again, and say whether the tokens match",
		Long: "Run stored trials again from the database alone, and say whether the tokens match. It stores nothing, and\n" +
			"fails if any differ. TRIAL is a trial's id, or the start of one; with none, a sample is drawn.",
		Example: "  beastdb replay --sample 100\n  beastdb replay 3fa9c2 --model ~/checkpoints/tuned",
		RunE: func(command *cobra.Command, ids []string) error {
			if len(ids) > 0 && command.Flags().Changed("sample") {
				return errors.New("give trial ids or --sample, not both")
			}
			options.Trials = ids
			trials, err := g.lab.Replay(command.Context(), options)
			if err != nil {
				return err
			}
			return printReplays(command.OutOrStdout(), trials)
		},
	}
	flags := command.Flags()
	addDeviceFlags(flags, &options.Device)
	addBatchFlag(flags, &options.Batch)
	flags.StringArrayVar(&options.Models, "model", nil, "where to find a `MODEL`, such as one that was run from a folder; only the trials of those named are drawn")
	flags.IntVar(&options.Sample, "sample", 20, "draw `N` trials")
	flags.Int64Var(&options.Seed, "seed", 0, "another `SEED` draws another sample")
	return command
}

// printReplays fails if any trial differs.
func printReplays(out io.Writer, trials []lab.Replayed) error {
	table := render.Table{Columns: []string{"trial_id", "result", "drift", "model", "experiment", "condition", "stored_backend"}}
	identical, differing, elsewhere := 0, 0, 0
	for _, t := range trials {
		result := "same tokens"
		switch {
		case !t.SameTokens:
			result = fmt.Sprintf("differs at token %d", t.Agreed+1)
			differing++
			if t.StoredBackend != t.Backend {
				elsewhere++
			}
		case t.Drift == 0:
			result = "identical"
			identical++
		}
		table.Rows = append(table.Rows, []any{t.TrialID, result, t.Drift, t.Model, t.Experiment, t.Condition, t.StoredBackend})
	}
	if err := printTable(out, table); err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%d of %d trials have the same tokens, %d of them with identical numbers.\n", len(trials)-differing, len(trials), identical)
	switch {
	case elsewhere > 0:
		return fmt.Errorf("%d trials differ; %d of them first ran on another backend than %s, whose rounding can tip a draw", differing, elsewhere, trials[0].Backend)
	case differing > 0:
		return fmt.Errorf("%d trials differ", differing)
	}
	return nil
}
