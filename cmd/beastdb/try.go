package main

import (
	"errors"

	"github.com/spf13/cobra"

	"beastdb/engine/lab"
)

func tryCommand(g *globals) *cobra.Command {
	var models []string
	var options lab.TryOptions
	command := &cobra.Command{
		Use:   "try WORD",
		Short: "Show clean, concept and random replies side by side, and store nothing",
		Example: "  beastdb try ocean --layer 20 --strength 4\n" +
			`  beastdb try ocean --layer 20 --lens --edit 'op = "project_out", vector = "word", layers = "24 to 29"'`,
		Args: cobra.ExactArgs(1),
	}
	flags := command.Flags()
	addModelFlag(flags, &models)
	addDeviceFlags(flags, &options.Device)
	study := flags.String("study", defaultStudy, "the `STUDY` whose wording, model and sampling are used")
	layer := flags.Int("layer", 0, "inject at this `LAYER`, from 0, in place of --depth")
	flags.Float64Var(&options.Depth, "depth", 0.67, "inject at this `SHARE` of the model's blocks")
	flags.Float64Var(&options.Strength, "strength", 2, "multiply the vector by this `NUMBER`")
	flags.IntVar(&options.Samples, "samples", 3, "show `N` replies of each kind")
	flags.IntVar(&options.MaxTokens, "max-tokens", 0, "cut replies at `N` tokens (default: the study's)")
	flags.StringArrayVar(&options.Edits, "edit", nil, "also make the edit with these `KEYS`, as in a study file, in all three kinds; repeatable")
	flags.BoolVar(&options.Lens, "lens", false, "show the logit lens's yes over no at every layer")
	temperature := flags.Float64("temperature", 0, "sample at this `TEMPERATURE` (default: the study's)")
	seed := flags.Int64("seed", 0, "draw other samples with this `NUMBER` (default: the study's)")
	command.MarkFlagsMutuallyExclusive("layer", "depth")
	command.RunE = func(command *cobra.Command, args []string) error {
		s, err := lab.LoadStudy(*study, models...)
		if err != nil {
			return err
		}
		options.Word, options.Layer = args[0], ifGiven(flags, "layer", *layer)
		options.Temperature, options.Seed = ifGiven(flags, "temperature", *temperature), ifGiven(flags, "seed", *seed)
		all, err := g.lab.Try(command.Context(), s, options)
		for _, tried := range all {
			err = errors.Join(err, printTries(command.OutOrStdout(), tried))
		}
		return err
	}
	return command
}
