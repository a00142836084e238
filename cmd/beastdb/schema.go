package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/schema/store"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema [NAME]",
		Short:   "List the database's views, macros and tables, or describe one's columns",
		Example: "  beastdb schema\n  beastdb schema trial_results",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			objects, err := store.Describe(cmd.Context())
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if len(args) == 1 {
				return describeSchemaObject(out, objects, strings.TrimSuffix(args[0], ".sql"))
			}
			table := render.Table{Columns: []string{"kind", "name", "about"}}
			for _, object := range objects {
				if object.Kind != "query" { // `beastdb queries` lists those
					table.Rows = append(table.Rows, []any{object.Kind, object.Name, strings.SplitAfter(object.About, ". ")[0]})
				}
			}
			return table.Terminal(out, render.Width(out))
		},
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			objects, _ := store.Describe(cmd.Context()) // a shell has no use for the error
			for _, object := range objects {
				names = append(names, object.Name)
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
}

func describeSchemaObject(out io.Writer, objects []store.Object, name string) error {
	for _, object := range objects {
		if object.Name != name {
			continue
		}
		fmt.Fprintf(out, "%s %s: %s\n", object.Kind, object.Signature(), object.About)
		if object.IsMacro() {
			return nil
		}
		fmt.Fprintln(out)
		return schemaColumns(object).Terminal(out, render.Width(out))
	}
	return fmt.Errorf("the schema has nothing called %q: `beastdb schema` lists all", name)
}

func schemaColumns(object store.Object) render.Table {
	table := render.Table{Columns: []string{"column", "type", "meaning"}}
	for i, name := range object.Columns {
		table.Rows = append(table.Rows, []any{name, object.Types[i], object.Meanings[i]})
	}
	return table
}
