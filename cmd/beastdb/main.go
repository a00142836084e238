// Command beastdb runs introspection experiments on language models and analyses them in SQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
)

const (
	defaultDB         = "trials.duckdb"
	interruptedStatus = 130
)

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal lets finished work be saved; a second ends the process at once.
	context.AfterFunc(ctx, stop)

	err := rootCommand().ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "beastdb: interrupted")
		return interruptedStatus
	default:
		fmt.Fprintln(os.Stderr, "beastdb:", render.SafeLines(strings.ReplaceAll(err.Error(), "\t", " ")))
		return 1
	}
}

// globals holds the flag that every command takes, and the lab that it names.
type globals struct {
	db  string
	lab *lab.Lab
}

func rootCommand() *cobra.Command {
	g := &globals{}
	root := &cobra.Command{
		Use:           "beastdb",
		Short:         "Test whether a language model can report on its own internal state",
		Version:       lab.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			g.lab = lab.Open(g.db, (&display{out: os.Stderr}).show)
			return refuseEmpty(command.Flags(), "device", "shard", "kind")
		},
		PersistentPostRun: func(*cobra.Command, []string) { g.warnOfDatabase() },
	}
	root.PersistentFlags().StringVar(&g.db, "db", defaultDB, "the database `FILE`")
	addGroup(root, "Run experiments", runCommand(g), initCommand(), tryCommand(g), benchCommand(g), doctorCommand())
	addGroup(root, "Manage long runs", statusCommand(g), submitCommand(g), mergeCommand(g), replayCommand(g), excludeCommand(g))
	addGroup(root, "Grade replies", gradeCommand(g), reviewCommand(g), importCommand(g), vectorsCommand(g))
	addGroup(root, "Analyse", queryCommand(g), queriesCommand(), schemaCommand(), reportCommand(g), publishCommand(g), verifyCommand(), probeCommand(g))
	return root
}

// warnOfDatabase follows every command, so that nobody takes a file for whole while results wait beside it.
func (g *globals) warnOfDatabase() {
	for _, warning := range g.lab.Store().Warnings() {
		fmt.Fprintln(os.Stderr, "warning:", render.Safe(strings.ReplaceAll(warning, "`beastdb merge`", "`"+mergeHint(g.db)+"`")))
	}
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
