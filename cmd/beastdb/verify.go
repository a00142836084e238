package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
	"beastdb/reports"
)

func verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify DIR",
		Short: "Check a published folder, and recompute its results from its trials",
		Long: "Check a bundle's checksums, that its Parquet tables are its database's, and that its results and report\n" +
			"follow from its trials. Nothing in the folder is changed, and none of its SQL is run.",
		Args: oneFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			checked, faults, err := reports.Verify(cmd.Context(), args[0], lab.Version())
			for _, line := range checked {
				fmt.Fprintln(cmd.OutOrStdout(), "ok    ", render.Safe(line))
			}
			for _, line := range faults {
				fmt.Fprintln(cmd.OutOrStdout(), "FAULT ", render.Safe(line))
			}
			if err == nil && len(faults) > 0 {
				return fmt.Errorf("%s does not verify", args[0])
			}
			return err
		},
	}
}
