package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"beastdb/engine/lab"
	"beastdb/kernels/device"
)

const defaultStudy = "quickstart"

func studyHelp() string {
	return "STUDY is a TOML file, or a built-in study (by default " + defaultStudy + "): " + strings.Join(lab.BuiltInStudies(), ", ") + "."
}

func completeStudy(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return lab.BuiltInStudies(), cobra.ShellCompDirectiveDefault
}

// firstOr gives a command's one optional argument.
func firstOr(args []string, otherwise string) string { return append(args, otherwise)[0] }

// ifGiven is nil unless the flag was given.
func ifGiven[T any](flags *pflag.FlagSet, name string, value T) *T {
	if flags.Changed(name) {
		return &value
	}
	return nil
}

// refuseEmpty catches a script's unset variable, which the lab would take for the default.
func refuseEmpty(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

func addModelFlag(flags *pflag.FlagSet, models *[]string) {
	flags.StringArrayVar(models, "model", nil, "a hub name or a folder, in place of the study's `MODEL`s; may be repeated")
}

func addDeviceFlags(flags *pflag.FlagSet, choice *device.Choice) {
	flags.StringVar(&choice.Name, "device", "auto", "the `DEVICE` that runs the model: auto, cpu, cuda or cuda:N")
	flags.IntVar(&choice.Threads, "threads", 0, "use `N` threads on the CPU (default: every core)")
	flags.BoolVar(&choice.FP16, "fp16", false, "use fp16 on a GPU that has bf16; never falls back to the CPU")
}

func addBatchFlag(flags *pflag.FlagSet, batch *int) {
	flags.IntVar(batch, "batch", 0, "run so many `ROWS` at once, which changes speed and memory only (default: what suits the device)")
}

// addScopeFlags gives what reads the scope, once the flags are parsed.
func addScopeFlags(flags *pflag.FlagSet, byDefault string) func() lab.Scope {
	var scope lab.Scope
	flags.StringVar(&scope.Name, "scope", "", "read `WHICH` replies: flagged, all, or sample for the flagged and a share of the rest (default "+byDefault+")")
	share := flags.Float64("sample", 0, fmt.Sprintf("the `SHARE` of unflagged replies to read; implies --scope sample (default %g)", lab.DefaultSampleShare))
	flags.StringVar(&scope.FlaggedBy, "flagged-by", "", "the `GRADER` whose detections are the flags (default: the built-in scorer)")
	flags.StringSliceVar(&scope.Experiments, "experiment", nil, "read these `EXPERIMENTS` (default: those that ask about an injected thought; for rules, all)")
	return func() lab.Scope {
		scope.Sample = ifGiven(flags, "sample", *share)
		return scope
	}
}
