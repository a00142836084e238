package main

import (
	"errors"

	"beastdb/engine/lab"

	"github.com/spf13/cobra"
)

func probeCommand(g *globals) *cobra.Command {
	var options lab.ProbeOptions
	command := &cobra.Command{
		Use:   "probe",
		Short: "Fit the sentience study's truth probes again, without the model",
		Long: "Fit the truth probes to the activations that the sentience study stored, and show their accuracy.\n" +
			"run and merge do this by themselves for split 0. Earlier fits are kept.",
		Example: "  beastdb probe --split 1\n  beastdb query probe_vs_speech --param split=1",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			accuracy, err := g.lab.Probe(command.Context(), options)
			if accuracy.Columns == nil {
				return err
			}
			return errors.Join(err, printTable(command.OutOrStdout(), resultTable(accuracy)))
		},
	}
	command.Flags().StringArrayVar(&options.Models, "model", nil, "fit only this `MODEL`, named as in the database; may be repeated")
	command.Flags().IntVar(&options.Split, "split", 0, "use random split `N` of the base facts, which queries then show with --param split=N")
	return command
}
