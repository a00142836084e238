package main

import (
	"cmp"
	"fmt"
	"runtime"
	"text/tabwriter"

	"beastdb/engine/lab"
	"beastdb/kernels/device"

	"github.com/spf13/cobra"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "List devices and libraries, and check each device's arithmetic",
		Long: "List the CPU, the NVIDIA driver, cuBLAS and each GPU, and compare each device's kernels with the reference.\n" +
			"A missing or unusable GPU is reported, but only a failed self-check makes the exit status 1.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			out := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintf(out, "beastdb\t%s (%s, %s/%s)\n", lab.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			findings, err := device.Examine()
			for _, f := range findings {
				fmt.Fprintf(out, "%s\t%s\n", f.Subject, f.Description)
				if f.Verdict != "" {
					fmt.Fprintf(out, "\t%s\n", f.Verdict)
				}
			}
			return cmp.Or(err, out.Flush())
		},
	}
}
