package main

import (
	"github.com/spf13/cobra"

	"beastdb/engine/lab"
)

func excludeCommand(g *globals) *cobra.Command {
	var options lab.ExcludeOptions
	command := &cobra.Command{
		Use:   "exclude RUN... --reason TEXT",
		Short: "Leave runs out of the analysis, deleting nothing",
		Long: "Leave the trials of runs out of every view and query. They stay in the file, with each decision and its reason.\n" +
			"RUN is a run's id, or the start of one, as `beastdb status` lists them.",
		Example: "  beastdb exclude k3xq --reason 'the preamble had a typo'\n  beastdb exclude k3xq --undo --reason 'the typo was harmless'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, runs []string) error {
			return g.lab.Exclude(command.Context(), runs, options)
		},
	}
	command.Flags().StringVar(&options.Reason, "reason", "", "the `TEXT` that says why")
	command.Flags().BoolVar(&options.Undo, "undo", false, "take the runs back into the analysis")
	return command
}
