package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
)

func vectorsCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "vectors",
		Short: "Export or import steering vectors as safetensors, npy or GGUF",
		Long:  "Export or import steering vectors as safetensors, npy or GGUF.\nIn all, " + lab.LayerConvention + ".",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(exportVectorsCommand(g), importVectorsCommand(g))
	return command
}

func exportVectorsCommand(g *globals) *cobra.Command {
	var filter lab.VectorFilter
	command := &cobra.Command{
		Use:   "export FILE",
		Short: "Write one model's vectors to FILE.safetensors, FILE.npy or FILE.gguf",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			model, count, err := g.lab.ExportVectors(command.Context(), args[0], filter)
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "vectors of %s written to %s: %d; %s\n", render.Safe(model), args[0], count, lab.LayerConvention)
			}
			return err
		},
	}
	set := command.Flags()
	set.StringVar(&filter.Model, "model", "", "the `MODEL`, as the database names it; needed if it has several")
	set.StringVar(&filter.Kind, "kind", "concept", "the `KIND` of vector: concept, random, imported, or a direction's, such as mean_difference")
	set.StringVar(&filter.Method, "method", "", "only those that trials of this `METHOD` used")
	set.StringVar(&filter.Concept, "concept", "", "only this `WORD`, or the direction of this name")
	set.IntSliceVar(&filter.Layers, "layer", nil, "only these `LAYERS`")
	return command
}

func importVectorsCommand(g *globals) *cobra.Command {
	var layer int
	var origin lab.VectorOrigin
	command := &cobra.Command{
		Use:   "import FILE --model MODEL",
		Short: `Store a file's vectors, for a study with vectors = "imported"`,
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			origin.Layer = ifGiven(command.Flags(), "layer", layer)
			read, added, err := g.lab.ImportVectors(command.Context(), args[0], origin)
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "vectors read: %d; new: %d; %s\n", read, added, lab.LayerConvention)
			}
			return err
		},
	}
	command.Flags().StringVar(&origin.Model, "model", "", "the `MODEL` that they belong to: a hub name or a folder")
	command.Flags().StringVar(&origin.Concept, "concept", "", "the `WORD`, for a file of one concept")
	command.Flags().IntVar(&layer, "layer", 0, "the `LAYER` of vectors whose names give none")
	return command
}
