package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
)

func benchCommand(g *globals) *cobra.Command {
	var models []string
	var format string
	var options lab.RunOptions
	command := &cobra.Command{
		Use:   "bench [STUDY]",
		Short: "Measure speed and memory on this machine",
		Long: "Time a study, by default the 256 trials of the built-in `bench`, and say where the time goes. The trials go to a\n" +
			"temporary database. random:SHAPE is a model with random weights and no download: qwen3-0.6b (the default),\n" +
			"qwen3-1.7b, qwen3-4b or phi-3.5-mini.",
		Example: "  beastdb bench\n  beastdb bench --model random:qwen3-4b --shard 0/4\n" +
			"  beastdb bench --model HuggingFaceTB/SmolLM2-360M-Instruct --format json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeStudy,
		RunE: func(command *cobra.Command, args []string) error {
			if format != "table" && format != "json" {
				return fmt.Errorf("--format must be table or json, not %q", format)
			}
			s, err := lab.LoadStudy(firstOr(args, "bench"), models...)
			if err != nil {
				return err
			}
			benchmark, err := g.lab.Bench(command.Context(), s, options)
			if err != nil {
				return err
			}
			if format == "json" {
				return json.NewEncoder(command.OutOrStdout()).Encode(benchmark)
			}
			return printBenchmark(command.OutOrStdout(), benchmark)
		},
	}
	flags := command.Flags()
	addDeviceFlags(flags, &options.Device)
	addBatchFlag(flags, &options.Batch)
	flags.StringArrayVar(&models, "model", nil, "a hub name, a folder or random:SHAPE, in place of the study's `MODEL`")
	flags.StringVar(&options.Shard, "shard", "0/1", "time only part `I/N` of the study, counting from 0")
	flags.StringVar(&format, "format", "table", "the `FORMAT` of the result: table or json")
	return command
}

func printBenchmark(w io.Writer, r *lab.Benchmark) error {
	peak := gigabytes(r.PeakBytes)
	if r.PeakDeviceBytes > 0 {
		peak = fmt.Sprintf("%s on the GPU and %s on the host", gigabytes(r.PeakDeviceBytes), peak)
	}
	fmt.Fprintf(w, "model:      %s\n", render.Safe(r.Model))
	fmt.Fprintf(w, "workload:   %d trials, %d tokens, in %.1f s\n", r.Trials, r.Tokens, r.Seconds)
	fmt.Fprintf(w, "speed:      %.2f trials/s, %.1f tokens/s\n", r.TrialsPerSecond, r.TokensPerSecond)
	fmt.Fprintf(w, "arithmetic: %.0f GFLOP/s, %.0f%% of the ceiling of %.0f\n", r.GFLOPS, 100*r.Share, r.CeilingGFLOPS)
	fmt.Fprintf(w, "batch:      %d, of which %.1f advance in the mean step\n", r.Batch, r.MeanBatch)
	fmt.Fprintf(w, "memory:     %s at the peak (weights %s, planned cache %s)\n\n", peak, gigabytes(r.WeightBytes), gigabytes(r.CacheBytes))

	table := render.Table{Columns: []string{"operation", "seconds", "share", "GFLOP/s"}}
	for _, op := range r.Operations {
		var rate any
		if op.GFLOPS > 0 {
			rate = math.Round(op.GFLOPS)
		}
		table.Rows = append(table.Rows, []any{op.Name, op.Seconds, op.Share, rate})
	}
	return printTable(w, table)
}
