package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
	"beastdb/schema/disk"
	"beastdb/schema/store"
)

var (
	queryFormats     = []string{"table", "csv", "tsv", "json", "jsonl", "markdown", "latex", "parquet"}
	queryFormatByExt = map[string]string{
		"": "table", ".txt": "table", ".log": "table", ".out": "table", ".csv": "csv", ".tsv": "tsv", ".json": "json", ".jsonl": "jsonl",
		".ndjson": "jsonl", ".md": "markdown", ".markdown": "markdown", ".tex": "latex", ".parquet": "parquet",
	}
)

// queryOutput holds the flags that say how and where a result is written.
type queryOutput struct {
	format, path string
	raw          bool
}

func (o *queryOutput) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&o.format, "format", "", "the `FORMAT`: "+strings.Join(queryFormats, ", ")+" (default: by -o's ending, or table)")
	command.Flags().StringVarP(&o.path, "output", "o", "", "write to `FILE`")
	command.Flags().BoolVar(&o.raw, "raw", false, "in CSV and TSV, put no apostrophe before text that starts with = + - or @")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(queryFormats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// settle picks the format and refuses what cannot be written, before the query runs.
func (o *queryOutput) settle(database *store.DB, stdout io.Writer) error {
	ending := strings.ToLower(filepath.Ext(o.path))
	o.format = cmp.Or(o.format, queryFormatByExt[ending])
	if err := checkOutput(database, o.path); err != nil {
		return err
	}
	switch {
	case o.format == "":
		return fmt.Errorf("-o %s: no format has the ending %s; choose from %s, with --format or by the ending", o.path, ending, strings.Join(queryFormats, ", "))
	case !slices.Contains(queryFormats, o.format):
		return fmt.Errorf("unknown format %q: choose from %s", o.format, strings.Join(queryFormats, ", "))
	case o.format == "parquet" && o.path == "" && render.IsTerminal(stdout):
		return errors.New("parquet is not text: name a file with -o")
	}
	return nil
}

// checkOutput refuses a file for -o that is, or is named like, this database or any other.
func checkOutput(database *store.DB, path string) error {
	if path == "" {
		return nil
	}
	if database.Owns(path) {
		return fmt.Errorf("-o %s would overwrite the database", path)
	}
	if err := disk.CheckOutput(path); err != nil {
		return fmt.Errorf("-o %w", err)
	}
	return nil
}

// prepare runs the query, and returns what writes its result.
func (o *queryOutput) prepare(ctx context.Context, l *lab.Lab, query lab.Query) (func(io.Writer) error, error) {
	if o.format == "parquet" {
		data, err := l.Parquet(ctx, query)
		return func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		}, err
	}
	result, err := l.Query(ctx, query)
	table := resultTable(result)
	delimited := func(delimiter rune) func(io.Writer) error {
		return func(w io.Writer) error {
			return writeSafely(w, func(w io.Writer) error { return table.Delimited(w, delimiter, o.raw) })
		}
	}
	return map[string]func(io.Writer) error{
		"table":    func(w io.Writer) error { return table.Terminal(w, render.Width(w)) },
		"csv":      delimited(','),
		"tsv":      delimited('\t'),
		"jsonl":    table.JSONLines,
		"json":     table.JSON,
		"markdown": table.Markdown,
		"latex":    table.LaTeX,
	}[o.format], err
}

func (o *queryOutput) deliver(stdout io.Writer, write func(io.Writer) error) error {
	if o.path == "" {
		return write(stdout)
	}
	return disk.Write(o.path, write)
}

// writeSafely spells out control characters if w is a terminal. A file or a pipe gets the exact text.
func writeSafely(w io.Writer, write func(io.Writer) error) error {
	if !render.IsTerminal(w) {
		return write(w)
	}
	var text strings.Builder
	if err := write(&text); err != nil {
		return err
	}
	_, err := io.WriteString(w, render.SafeLines(text.String()))
	return err
}

func resultTable(result store.Result) render.Table {
	table := render.Table{Rows: result.Rows}
	for _, column := range result.Columns {
		table.Columns = append(table.Columns, column.Name)
	}
	return table
}
