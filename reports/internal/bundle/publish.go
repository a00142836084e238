// Package bundle writes a database, its results and their description into a folder, and checks such a folder.
package bundle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"beastdb/queries"
	"beastdb/reports/internal/page"
	"beastdb/reports/internal/paper"
	"beastdb/schema/store"
)

// The files of a bundle.
const (
	databaseFile = "trials.duckdb"
	manifestFile = "bundle.json"
	sumsFile     = "SHA256SUMS"
	cardFile     = "README.md"
	citationFile = "CITATION.cff"
	htmlFile     = "report.html"
	markdownFile = "report.md"
)

func tableFile(table string) string  { return "tables/" + table + ".parquet" }
func resultFile(query string) string { return "results/" + query + ".parquet" }
func queryFile(query string) string  { return "queries/" + query + ".sql" }

// Manifest is what a bundle was made with.
type Manifest struct {
	Version           string   `json:"beastdb_version"`
	Title             string   `json:"title"`
	Authors           []string `json:"authors"`
	Licence           string   `json:"licence"`
	Activations       string   `json:"activations"`
	DropRandomVectors bool     `json:"drop_random_vectors"`
	KeepReviewers     bool     `json:"keep_reviewers"`
}

// Publish writes the bundle, and returns what its maker should know about it.
func Publish(ctx context.Context, database *store.DB, folder string, m Manifest) (notices []string, err error) {
	if err := m.settle(); err != nil {
		return nil, err
	}
	if database.Owns(filepath.Join(folder, databaseFile)) {
		return nil, fmt.Errorf("%s holds the database that is to be published: name another folder", folder)
	}
	err = replaceBundle(folder, func(draft string) error {
		var exported export
		err := database.View(ctx, func(tx *store.Tx) (err error) {
			exported, err = exportTables(tx, draft, m)
			return err
		})
		if err != nil {
			return err
		}
		if err := exported.load(ctx, draft); err != nil {
			return err
		}
		notices = exported.notices()
		return store.Open(filepath.Join(draft, databaseFile)).View(ctx, func(tx *store.Tx) error {
			return describe(tx, draft, m, exported)
		})

	})
	return notices, err
}

// describe writes all that is derived from the published database.
func describe(tx *store.Tx, draft string, m Manifest, exported export) error {
	files := map[string][]byte{}
	for _, q := range queries.All() {
		files[queryFile(q.Name)] = []byte(q.Text)
		if err := copyTo(tx, statement(q), draft, resultFile(q.Name)); err != nil {
			return fmt.Errorf("run %s: %w", q.Name, err)
		}
	}
	for _, d := range queries.Definitions() {
		if d.Kind != queries.Builtin {
			files[queryFile("definitions/"+d.Name)] = []byte(d.Create)
		}
	}
	p, err := render(tx, draft, m, files)
	if err != nil {
		return err
	}
	if files[cardFile], err = dataCard(tx, m, p, exported); err != nil {
		return err
	}
	files[citationFile] = citation(m, p)
	manifest, err := json.MarshalIndent(m, "", "  ")
	files[manifestFile] = append(manifest, '\n')
	for name, content := range files {
		path := filepath.Join(draft, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666))
	}
	return err
}

// render adds the report to files. It is laid out from the published results, so that it comes out the same whoever checks it.
func render(tx *store.Tx, folder string, m Manifest, files map[string][]byte) (p paper.Paper, err error) {
	results := map[string]store.Result{}
	for _, q := range queries.All() {
		if results[q.Name], err = readResult(tx, folder, q.Name); err != nil {
			return p, err
		}
	}
	if p, err = paper.Compose(tx, results, m.Title, m.Version); err != nil {
		return p, err
	}
	replies, err := page.ReadReplies(tx)
	var html, markdown bytes.Buffer
	err = cmp.Or(err, page.HTML(&html, p, replies), page.Markdown(&markdown, p))
	files[htmlFile], files[markdownFile] = html.Bytes(), markdown.Bytes()
	return p, err
}

func statement(q queries.Query) string { return strings.TrimSuffix(strings.TrimSpace(q.Text), ";") }

func copyTo(tx *store.Tx, query, folder, name string) error {
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return tx.Exec(fmt.Sprintf("COPY (%s\n) TO %s (FORMAT parquet, COMPRESSION zstd)", query, store.Literal(path)))
}

func parquet(folder, name string) string { return store.ReadParquet(filepath.Join(folder, name)) }

func readResult(tx *store.Tx, folder, query string) (store.Result, error) {
	// A view, since Query would look for parameters in the folder's name.
	if err := tx.Exec("CREATE OR REPLACE TEMP VIEW published_result AS FROM " + parquet(folder, resultFile(query))); err != nil {
		return store.Result{}, fmt.Errorf("read %s: %w", resultFile(query), err)
	}
	return tx.Query("FROM published_result", nil)
}
