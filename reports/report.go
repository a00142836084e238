// Package reports lays the built-in queries out as a report, and publishes a database as a bundle that others can check.
package reports

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"beastdb/queries"
	"beastdb/reports/internal/page"
	"beastdb/reports/internal/paper"
	"beastdb/reports/internal/table"
	"beastdb/schema/disk"
	"beastdb/schema/store"
)

// Options say how a report is headed, and what it holds.
type Options struct {
	Title     string // a general one if empty
	Version   string // of beastdb
	NoReplies bool   // spares packing them, which only HTML needs
}

// Report is a database's results, laid out. It no longer needs the file.
type Report struct {
	paper   paper.Paper
	replies page.Replies
}

// Read runs every built-in query on the database, including any results that wait to be committed to it.
func Read(ctx context.Context, database *store.DB, options Options) (*Report, error) {
	report := &Report{}
	err := database.View(ctx, func(tx *store.Tx) error {
		results, err := tx.Builtins(queries.All())
		if err != nil {
			return err
		}
		report.paper, err = paper.Compose(tx, results, options.Title, options.Version)
		if err == nil && !options.NoReplies {
			report.replies, err = page.ReadReplies(tx)
		}
		return err
	})
	return report, err
}

// Findings puts rows of the findings query into the report's own sentences: under each model, a claim and its evidence.
func Findings(result store.Result) []paper.Findings { return paper.Word(table.From(result)) }

// HTML writes one page that needs no other file and no network.
func (r *Report) HTML(w io.Writer) error { return page.HTML(w, r.paper, r.replies) }

// Markdown writes the same findings and tables.
func (r *Report) Markdown(w io.Writer) error { return page.Markdown(w, r.paper) }

// Figures writes each figure into the folder as NAME.svg and NAME.pdf, and returns the names.
func (r *Report) Figures(folder string) (names []string, err error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	for _, section := range r.paper.Sections {
		for _, e := range section.Exhibits {
			if e.Figure == nil {
				continue
			}
			var svg, pdf bytes.Buffer
			if err := errors.Join(e.Figure.SVG(&svg, e.Title), e.Figure.PDF(&pdf, e.Title)); err != nil {
				return names, fmt.Errorf("draw %s: %w", e.ID, err)
			}
			path := filepath.Join(folder, e.ID)
			if err := cmp.Or(disk.WriteFile(path+".svg", svg.Bytes()), disk.WriteFile(path+".pdf", pdf.Bytes())); err != nil {
				return names, err
			}
			names = append(names, e.ID)
		}
	}
	return names, nil
}
