package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"beastdb/cmd/internal/render"
	"beastdb/cmd/internal/slurm"
	"beastdb/engine/lab"
)

type submitFlags struct {
	models  []string
	options lab.RunOptions
	job     slurm.Submission
	print   bool
}

// passedOn are the flags that each shard's run gets as they were given.
var passedOn = []string{"device", "threads", "fp16", "batch", "mix-precision"}

func submitCommand(g *globals) *cobra.Command {
	var submit submitFlags
	command := &cobra.Command{
		Use:   "submit [STUDY] --shards N",
		Short: "Run a study on Slurm, as a job array with a merge job after it",
		Long: "Run a study on Slurm, as a job array with a merge job after it. The study is checked and frozen, and its\n" +
			"models are downloaded, first. The same command resumes shards that did not finish.\n" + studyHelp(),
		Example: "  beastdb submit paper --shards 8 --device cuda --sbatch=--time=1:00:00 --sbatch=--mem=32G --shard-sbatch=--gres=gpu:1",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeStudy,
		RunE: func(command *cobra.Command, args []string) error {
			return submit.run(command, g, firstOr(args, defaultStudy))
		},
	}
	addModelFlag(command.Flags(), &submit.models)
	addDeviceFlags(command.Flags(), &submit.options.Device)
	addBatchFlag(command.Flags(), &submit.options.Batch)
	command.Flags().Bool("mix-precision", false, "finish a study that was begun in another precision")
	command.Flags().IntVar(&submit.job.Shards, "shards", 0, "cut the study in `N` parts")
	command.Flags().StringArrayVar(&submit.job.Options, "sbatch", nil, "an `OPTION` of sbatch for both jobs; may be repeated")
	command.Flags().StringArrayVar(&submit.job.ShardOptions, "shard-sbatch", nil, "an `OPTION` of sbatch for the shards alone; may be repeated")
	command.Flags().BoolVar(&submit.print, "print", false, "show the script, and submit nothing")
	return command
}

func (f *submitFlags) check() error {
	if f.job.Shards < 1 || f.job.Shards > lab.MaxShards {
		return fmt.Errorf("--shards must be from 1 to %d", lab.MaxShards)
	}
	for _, option := range slices.Concat(f.job.Options, f.job.ShardOptions) {
		// sbatch would take a bare word for the script to run.
		if !strings.HasPrefix(option, "-") || strings.Contains(option, " -") {
			return fmt.Errorf("%q is not one option of sbatch; write each as in --sbatch=--time=1:00:00", option)
		}
	}
	if _, err := exec.LookPath("sbatch"); err != nil && !f.print {
		return errors.New("sbatch is not on the PATH: submit from a Slurm login node, or see the script with --print")
	}
	return f.options.Check()
}

func (f *submitFlags) run(command *cobra.Command, g *globals, name string) error {
	if err := f.check(); err != nil {
		return err
	}
	s, err := lab.LoadStudy(name, f.models...)
	if err != nil {
		return err
	}
	job, err := f.submission(command.Flags(), g.db)
	if err != nil {
		return err
	}
	// Compute nodes often cannot reach the hub, and a damaged model should not wait in the queue to be found out.
	frozen, err := g.lab.Freeze(command.Context(), s, !f.print)
	if err != nil {
		return err
	}
	job.Study, job.Name = name, s.Name()
	for _, one := range frozen {
		job.Models = append(job.Models, slurm.Model{Name: one.Model, Text: one.Text})
	}
	if f.print {
		_, err := fmt.Fprint(command.OutOrStdout(), job.Script())
		return err
	}
	shell := exec.CommandContext(command.Context(), "/bin/sh")
	shell.Stdin, shell.Stdout, shell.Stderr = strings.NewReader(job.Script()), command.OutOrStdout(), command.ErrOrStderr()
	if err := shell.Run(); err != nil {
		return fmt.Errorf("nothing was submitted: %w", err)
	}
	fmt.Fprintf(command.ErrOrStderr(), "shards and logs go in %s; `beastdb status` follows them\n", render.Safe(job.Folder()))
	return nil
}

func (f *submitFlags) submission(flags *pflag.FlagSet, db string) (job slurm.Submission, err error) {
	job = f.job
	job.Threads = f.options.Device.Threads
	if job.Program, err = os.Executable(); err != nil {
		return job, err
	}
	if job.Dir, err = os.Getwd(); err != nil {
		return job, err
	}
	if job.DB, err = filepath.Abs(db); err != nil {
		return job, err
	}
	if strings.Contains(job.DB, `\`) {
		return job, fmt.Errorf("%s has a backslash, which Slurm would drop from the path of a log", job.DB)
	}
	if _, err := os.Stat(db); err == nil {
		job.RunFlags = []string{"--base", job.DB}
	}
	flags.Visit(func(flag *pflag.Flag) {
		if slices.Contains(passedOn, flag.Name) {
			job.RunFlags = append(job.RunFlags, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return job, nil
}
