package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"beastdb/engine/lab"

	"github.com/spf13/cobra"
)

func initCommand() *cobra.Command {
	var from string
	command := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented study file to edit",
		Long:  "Write a commented study file to edit: study.toml, unless FILE is given. FILE - prints it.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			text, err := lab.BuiltInStudy(from)
			if err != nil {
				return err
			}
			path := firstOr(args, "study.toml")
			if path == "-" {
				_, err := fmt.Fprint(command.OutOrStdout(), text)
				return err
			}
			if _, err := lab.BuiltInStudy(path); err == nil {
				return fmt.Errorf("%s is a built-in study; for a copy of it, use --from %[1]s", path)
			}
			if err := writeNew(path, text); err != nil {
				return err
			}
			fmt.Fprintf(command.ErrOrStderr(), "wrote %s; edit it, then see what it would do with: beastdb run %[1]s --dry-run\n", path)
			return nil
		},
	}
	command.Flags().StringVar(&from, "from", "injection", "the built-in `STUDY` to start from: "+strings.Join(lab.BuiltInStudies(), ", "))
	_ = command.RegisterFlagCompletionFunc("from", completeStudy) // fails only for a flag that does not exist
	return command
}

func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
