package main

import (
	"fmt"
	"strings"

	"beastdb/engine/lab"

	"github.com/spf13/cobra"
)

func importCommand(g *globals) *cobra.Command {
	var options lab.ImportOptions
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Add someone else's replies and labels from CSV, TSV, JSON, JSON Lines or Parquet",
		Long: "Add someone else's replies and labels from CSV, TSV, JSON, JSON Lines or Parquet.\n\n" +
			"The fields are " + strings.Join(lab.ImportFields(), ", ") + ".\n" +
			"The last four are labels, stored under --grader. A column with a field's name needs no flag.",
		Example: `  beastdb import theirs.csv --column "model='Llama-3.1-8B'" --column reply=response --column detects=affirmative --grader their-judge`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			summary, err := g.lab.Import(command.Context(), args[0], options)
			if err != nil {
				return err
			}
			line := fmt.Sprintf("rows read: %d; new trials: %d", summary.Rows, summary.NewTrials)
			if summary.Grader != "" {
				line += fmt.Sprintf("; new verdicts of %s: %d", summary.Grader, summary.NewLabels)
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), line)
			return err
		},
	}
	command.Flags().StringArrayVar(&options.Columns, "column", nil, "`FIELD=EXPR` fills a field from a column, or from an SQL expression over the columns")
	command.Flags().StringVar(&options.Grader, "grader", "", "store the file's labels under this `NAME` (default: imported@ and the file's hash)")
	command.Flags().StringVar(&options.Overlap, "overlap", "", "`WHAT` rows are that equal an earlier import's: the same trials, or separate ones")
	return command
}
