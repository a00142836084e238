package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
	"beastdb/reports"
)

func publishCommand(g *globals) *cobra.Command {
	options := reports.PublishOptions{Version: lab.Version()}
	command := &cobra.Command{
		Use:   "publish DIR",
		Short: "Write the data, results and report as a folder to publish",
		Long: "Write a fresh copy of the database, its tables and results as Parquet, the queries, the report, a data card,\n" +
			"CITATION.cff and checksums. Keys, paths, host names and reviewers' names are taken out. DIR must be new,\n" +
			"empty, or an earlier bundle that has not been changed.",
		Example: "  beastdb publish release --title \"Injection in small models\" --author \"Family, Given\"\n" +
			"  beastdb publish small --activations none --drop-random-vectors",
		Args: oneFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			notices, err := reports.Publish(cmd.Context(), g.lab.Store(), args[0], options)
			if err != nil {
				return err
			}
			if len(options.Authors) == 0 {
				notices = append(notices, "CITATION.cff names no author: give each with --author")
			}
			for _, notice := range notices {
				cmd.PrintErrln("note:", render.Safe(notice))
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Published %s. Read its README.md before you share it.\n", render.Safe(args[0]))
			return nil
		},
	}
	command.Flags().StringVar(&options.Title, "title", "", "the `TITLE` of the report and the data card")
	command.Flags().StringArrayVar(&options.Authors, "author", nil, "an author, as `\"Family, Given\"` or a group's name; repeat for more")
	command.Flags().StringVar(&options.Licence, "licence", "CC-BY-4.0", "the data's licence, as an SPDX `ID`")
	command.Flags().StringVar(&options.Activations, "activations", "all", "the `LAYERS` whose activations to keep: all, chosen (by the probes) or none")
	command.Flags().BoolVar(&options.DropRandomVectors, "drop-random-vectors", false, "leave out random vectors' components")
	command.Flags().BoolVar(&options.KeepReviewers, "keep-reviewers", false, "keep reviewers' names, which are otherwise replaced by numbers")
	command.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "license" {
			name = "licence"
		}
		return pflag.NormalizedName(name)
	})
	return command
}

func oneFolder(_ *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return errors.New("name one folder")
	}
	return nil
}
