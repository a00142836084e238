package store

import (
	"regexp"
	"slices"
	"strings"

	"beastdb/queries"
)

// offerDefinitions readies beastdb's own views and macros over a mounted file. Making them all would take longer than
// most queries do, so each is made when SQL first names it.
func (tx *Tx) offerDefinitions() error {
	if err := tx.Exec("DROP VIEW beastdb_definitions; CREATE TABLE beastdb_definitions AS FROM " + catalog + "_waiting.beastdb_definitions"); err != nil {
		return err
	}
	tx.mounted, tx.offered = true, append([]definition{{Name: "beastdb_definitions"}, {Name: "query_history"}}, definitions()...)
	return nil
}

// provide makes the offered views and macros that some SQL reads.
func (tx *Tx) provide(text string) error {
	if len(tx.offered) == 0 {
		return nil
	}
	named := words(text)
	var wanted, rest []definition
	for _, d := range slices.Backward(tx.offered) { // each comes after those that it reads
		if !named[d.Name] {
			rest = append(rest, d)
			continue
		}
		wanted = append(wanted, d)
		for name := range words(lineComment.ReplaceAllString(d.create, "")) {
			named[name] = true
		}
	}
	slices.Reverse(rest)
	tx.offered = nil
	defer func() { tx.offered = rest }()
	for _, d := range slices.Backward(wanted) {
		if err := tx.make(d); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) make(d definition) (err error) {
	switch d.Name {
	case "beastdb_definitions":
		_, err = tx.Add(Rows(definitions())...)
	case "query_history":
		err = tx.recordQueries()
	default:
		err = tx.Exec(d.create)
	}
	return err
}

// recordQueries adds today's queries to the history that a reader sees, as the next write will to the file's.
func (tx *Tx) recordQueries() error {
	if err := tx.Exec("CREATE TABLE history AS FROM query_history; DROP VIEW query_history; ALTER TABLE history RENAME TO query_history"); err != nil {
		return err
	}
	for _, q := range queries.All() {
		if _, err := tx.Add(q.Record()); err != nil {
			return err
		}
	}
	return nil
}

var (
	word        = regexp.MustCompile(`\w+`)
	lineComment = regexp.MustCompile(`(?m)(^|\s)-- .*`)
	// These show the catalogue, which must then be whole.
	introspection = regexp.MustCompile(`(?i)\b(show|information_schema|(duckdb|sqlite|pg)_\w+)\b`)
	intoFile      = regexp.MustCompile(`(?i)\b` + catalog + `\b`)
)

func words(text string) map[string]bool {
	found := map[string]bool{}
	for _, w := range word.FindAllString(strings.ToLower(text), -1) {
		found[w] = true
	}
	return found
}

// An addition is something in the file that beastdb did not put there, and that holds SQL.
type addition struct {
	Name   string `db:"name"`
	Create string `db:"create_view"`
}

func (a addition) isNamedIn(text string) bool {
	plain := word.FindString(a.Name) == a.Name
	unquoted := strings.NewReplacer(`"`, "", "'", "")
	return words(text)[a.Name] || !plain && strings.Contains(unquoted.Replace(strings.ToLower(text)), unquoted.Replace(a.Name))
}

// admitAdditions lets a user's SQL name the file's other tables, views and macros. They come last, so that none stands in
// for one of beastdb's or DuckDB's. The file may be a stranger's, so SQL that names one can read no other file.
func (tx *Tx) admitAdditions(text string) error {
	if !tx.mounted {
		return tx.provide(text)
	}
	additions, err := Select[addition](tx, `
		SELECT lower(name) AS name, create_view FROM (
			SELECT view_name AS name, schema_name, if(schema_name = 'main', sql, NULL) AS create_view FROM duckdb_views() WHERE database_name = $1
			UNION ALL SELECT function_name, schema_name, NULL FROM duckdb_functions() WHERE database_name = $1
			UNION ALL SELECT table_name, schema_name, NULL FROM duckdb_tables() WHERE database_name = $1 AND contains(sql, ' GENERATED ALWAYS AS')
		) WHERE schema_name <> 'main' OR NOT list_contains($2, lower(name))`, catalog, definitionNames())
	if err != nil {
		return err
	}
	if intoFile.MatchString(text) || slices.ContainsFunc(additions, func(a addition) bool { return a.isNamedIn(text) }) {
		if err := tx.seal(); err != nil {
			return err
		}
	}
	schemas, err := Select[string](tx, "SELECT schema_name FROM duckdb_schemas() WHERE database_name = ? ORDER BY schema_name <> 'main'", catalog)
	if err != nil {
		return err
	}
	path := "memory.main,system.main,system.pg_catalog," + strings.ReplaceAll(listOf(schemas, func(s string) string { return catalog + "." + Identifier(s) }), `", `, `",`)
	if err := tx.Exec("SET search_path = " + Literal(path)); err != nil {
		return err
	}
	tx.remakeViews(text, additions)
	if introspection.MatchString(text) {
		return tx.provide(strings.Join(definitionNames(), " "))
	}
	return tx.provide(text)
}

// remakeViews has the user's views read beastdb's own, and so count the results that wait. One that cannot be made again
// is read from the file.
func (tx *Tx) remakeViews(text string, additions []addition) {
	for i, a := range additions {
		if a.Create != "" && a.isNamedIn(text) {
			tx.remakeViews(a.Create, slices.Delete(slices.Clone(additions), i, i+1))
			if statements, err := tx.splitStatements(a.Create); err == nil && len(statements) == 1 && !writingFunction.MatchString(a.Create) {
				_ = tx.Exec(a.Create)
			}
		}
	}
}

// seal shuts DuckDB off from all files but those that it has open, and those in its scratch folder or in the ones given.
func (tx *Tx) seal(folders ...string) error {
	if tx.sealed {
		return nil
	}
	tx.sealed = true
	return tx.Exec("SET allowed_directories = [" + listOf(append(folders, tx.scratch), Literal) + "]; SET autoload_known_extensions = false; SET enable_external_access = false")
}

func definitionNames() (names []string) {
	for _, d := range definitions() {
		names = append(names, d.Name)
	}
	return names
}
