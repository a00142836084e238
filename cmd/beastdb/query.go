package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
	"beastdb/queries"
)

func queryCommand(g *globals) *cobra.Command {
	var (
		inline string
		pairs  []string
		output queryOutput
	)
	command := &cobra.Command{
		Use:   "query NAME|FILE|-",
		Short: "Run a built-in query or your own SQL",
		Long: "Run a built-in query, a file of SQL, or SQL from standard input. A file wins over a built-in query of the\n" +
			"same name. NAME@1 is an earlier version. The SQL can only read, so it cannot change the database.",
		Example: "  beastdb query detection_by_layer\n" +
			"  beastdb query apple_frequency --param top=5 -o guesses.csv\n" +
			"  beastdb query -c \"SELECT concept, reply FROM trial_results LIMIT 5\"",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeQueryName,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("command") == (len(args) == 1) {
				return errors.New("give one query: a name from `beastdb queries`, a file, - for standard input, or -c SQL")
			}
			if err := output.settle(g.lab.Store(), cmd.OutOrStdout()); err != nil {
				return err
			}
			parameters, err := parseQueryParameters(pairs)
			if err != nil {
				return err
			}
			query := lab.Query{SQL: inline}
			if len(args) == 1 {
				if query, err = readQuery(args[0], cmd.InOrStdin()); err != nil {
					return err
				}
			}
			query.Parameters = parameters
			write, err := output.prepare(cmd.Context(), g.lab, query)
			if err != nil && cmd.Context().Err() == nil {
				return errors.New(render.Safe(err.Error())) // DuckDB's messages quote the data
			} else if err != nil {
				return err
			}
			// The file is closed by now, so a slow pager does not hold up a run.
			return output.deliver(cmd.OutOrStdout(), write)
		},
	}
	command.Flags().StringVarP(&inline, "command", "c", "", "run this `SQL`")
	command.Flags().StringArrayVar(&pairs, "param", nil, "set a parameter, as `KEY=VALUE`; repeat for more")
	output.addFlags(command)
	return command
}

func readQuery(name string, stdin io.Reader) (query lab.Query, err error) {
	if name == "-" {
		query.SQL, err = queries.ReadSQL(name, stdin)
		return query, err
	}
	if info, err := os.Stat(name); err != nil || info.IsDir() {
		switch {
		case strings.ContainsRune(name, os.PathSeparator):
			return query, fmt.Errorf("there is no file %s", name)
		case strings.Contains(name, " ") && !strings.HasSuffix(name, ".sql"):
			return query, fmt.Errorf("no query or file is called %q: to run SQL, put -c before it", name)
		}
		return lab.Query{Name: name}, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return query, err
	}
	defer file.Close()
	query.File = name
	query.SQL, err = queries.ReadSQL(name, file)
	return query, err
}

func parseQueryParameters(pairs []string) (map[string]string, error) {
	parameters := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if _, repeated := parameters[key]; !ok || repeated {
			return nil, fmt.Errorf("--param %q: write each parameter once, as KEY=VALUE", pair)
		}
		parameters[key] = value
	}
	return parameters, nil
}

func completeQueryName(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, q := range queries.All() {
		if strings.HasPrefix(q.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(q.Name, q.Question))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
