package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/cmd/internal/slurm"
	"beastdb/engine/lab"
	"beastdb/schema/store"
)

func mergeCommand(g *globals) *cobra.Command {
	var options lab.MergeOptions
	command := &cobra.Command{
		Use:   "merge [FILE...]",
		Short: "Add what other databases hold, such as the shards of a study",
		Long: "Add all that the FILEs hold and the database lacks, all or nothing, then fit any probes that are due.\n" +
			"If two files disagree on a trial or a verdict, nothing is merged. Merging again changes nothing.\n" +
			"With no FILE, put in the file the results that wait beside it, as after a kill.",
		Example: "  beastdb merge shard-*.duckdb",
		RunE: func(command *cobra.Command, files []string) error {
			results, err := g.lab.Merge(command.Context(), files, options)
			if len(results) == 0 {
				return err
			}
			return errors.Join(err, printTable(command.OutOrStdout(), mergedTable(results)))
		},
	}
	command.Flags().BoolVar(&options.KeepFirst, "keep-first", false, "settle each conflict for the database, or else for the earlier FILE")
	return command
}

func mergeHint(db string, files ...string) string {
	words := []string{"beastdb merge"}
	if db != defaultDB {
		words = append(words, "--db", slurm.Quote(db))
	}
	return strings.Join(append(words, files...), " ")
}

func mergedTable(results []store.Merged) render.Table {
	table := render.Table{Columns: []string{"file", "trials", "new_trials", "new_verdicts", "conflicts"}}
	for _, result := range results {
		conflicts := 0
		for _, c := range result.Conflicts {
			conflicts += c.Rows
		}
		table.Rows = append(table.Rows, []any{
			result.File, int64(result.Trials), int64(result.Added["trials"]), int64(result.Added["verdict_history"]), int64(conflicts),
		})
	}
	return table
}
