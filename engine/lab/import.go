package lab

import (
	"context"
	"slices"

	"beastdb/engine/lab/internal/importer"
)

// ImportFields lists what a file's columns can be mapped to. The last four are labels.
func ImportFields() []string { return slices.Clone(importer.Fields) }

// ImportOptions say how a file is read. A column with a field's name needs no mapping.
type ImportOptions struct {
	// Columns are each FIELD=EXPR, where EXPR is a column or an SQL expression over the columns.
	Columns []string
	// Grader is the name for the file's labels: by default, imported@ and the file's hash.
	Grader string
	// Overlap says what rows are that equal those of an earlier import: the "same" trials, or "separate" ones.
	// By default the replies decide, and a file for which they cannot is refused.
	Overlap string
}

// Imported says what an import did.
type Imported struct {
	Rows, NewTrials, NewLabels int
	Grader                     string // of the labels; empty if the file has none
}

// Import adds someone else's replies and labels, all or none, from CSV, TSV, JSON, JSON Lines or Parquet.
func (l *Lab) Import(ctx context.Context, path string, options ImportOptions) (Imported, error) {
	file, err := importer.Read(ctx, path, options.Columns)
	if err != nil {
		return Imported{}, err
	}
	defer file.Close()
	summary, err := file.Save(ctx, l.db, options.Grader, options.Overlap)
	if err != nil {
		return Imported{}, err
	}
	for _, warning := range summary.Warnings {
		l.tell.Warnf("%s", warning)
	}
	return Imported{summary.Rows, summary.NewTrials, summary.NewLabels, summary.Grader}, nil
}
