package bundle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"beastdb/schema"
	"beastdb/schema/store"
)

// export is what went into the bundle's tables.
type export struct {
	rows       map[string]int64 // of each table
	redactions []redaction
	ownTables  []string // the user's, which are left out
}

// redaction counts the different values of one column that were changed.
type redaction struct {
	Column string
	Values int
}

// factTables are those that a new file does not fill for itself.
func factTables() []string {
	tables := slices.Sorted(maps.Keys(schema.TableComments(schema.Migrations())))
	return slices.DeleteFunc(tables, func(table string) bool { return strings.HasPrefix(table, "beastdb_") })
}

// No query reads activations or probe weights, so leaving them out changes no result.
var layerFilters = map[string]map[string]string{
	"all": {},
	"chosen": {
		"activations":   "SEMI JOIN (SELECT trial_id, layer FROM (SELECT trial_id, model_id FROM trials) JOIN probe_chosen_layers USING (model_id)) USING (trial_id, layer)",
		"probe_weights": chosenWeights,
	},
	"none": {"activations": "WHERE false", "probe_weights": chosenWeights},
}

const chosenWeights = "SEMI JOIN (FROM probe_layers WHERE chosen) USING (fit_id, probe, layer)"

// Tokens would spell out what was taken from these texts.
var tokensOf = map[string][]string{"trials.reply": {"reply_tokens", "step_top_tokens"}, "prompts.messages": {"tokens"}}

func exportTables(tx *store.Tx, draft string, m Manifest) (export, error) {
	e := export{rows: map[string]int64{}}
	concepts, err := store.Select[string](tx, "SELECT DISTINCT concept FROM trials")
	if err != nil {
		return e, err
	}
	if len(concepts) == 0 {
		return e, errors.New("the database holds no trials to publish")
	}
	s := newScrubber(localSecrets(), concepts)
	if err := tx.Exec("CREATE TEMP TABLE redacted (place VARCHAR, before VARCHAR, after VARCHAR)"); err != nil {
		return e, err
	}
	for _, table := range factTables() {
		replacements, err := e.redact(tx, s, table)
		if err != nil {
			return e, fmt.Errorf("publish %s: %w", table, err)
		}
		if table == "stored_vectors" && m.DropRandomVectors {
			replacements = append(replacements, "CASE WHEN kind <> 'random' THEN components END AS components")
		}
		source, columns := "FROM "+table+" "+layerFilters[m.Activations][table], "*"
		if replacements != nil {
			columns += " REPLACE (" + strings.Join(replacements, ", ") + ")"
		}
		if e.rows[table], err = countRows(tx, source); err != nil {
			return e, err
		}
		if err := copyTo(tx, "SELECT "+columns+" "+source, draft, tableFile(table)); err != nil {
			return e, fmt.Errorf("publish %s: %w", table, err)
		}
	}
	e.ownTables, err = store.Select[string](tx, "SELECT DISTINCT table_name FROM duckdb_tables() WHERE NOT temporary AND NOT starts_with(table_name, 'beastdb_') ORDER BY 1")
	e.ownTables = slices.DeleteFunc(e.ownTables, func(table string) bool { return slices.Contains(factTables(), table) })
	return e, err
}

func countRows(tx *store.Tx, source string) (int64, error) {
	counts, err := store.Select[int64](tx, "SELECT count(*) "+source)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// redact scrubs each text column of a table, and returns the expressions that give the columns that changed.
func (e *export) redact(tx *store.Tx, s *scrubber, table string) (replacements []string, err error) {
	empty, err := tx.Query("FROM "+table+" LIMIT 0", nil)
	if err != nil {
		return nil, err
	}
	for _, column := range empty.Columns {
		place, name := table+"."+column.Name, store.Identifier(column.Name)
		text, restore := name, ""
		if column.Type == "VARCHAR[]" {
			text, restore = "to_json("+name+")::VARCHAR", "::JSON::VARCHAR[]"
		}
		if !strings.HasPrefix(column.Type, "VARCHAR") || strings.HasSuffix(column.Name, "_id") || strings.HasSuffix(column.Name, "sha256") || table == "query_history" {
			continue
		}
		suspects, err := store.Select[string](tx, fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE regexp_matches(%[1]s, ?) ORDER BY 1", text, table), s.suspect(column.Name))
		if err != nil {
			return nil, err
		}
		var before, after []string
		for _, value := range suspects {
			if clean := s.scrub(column.Name, value); clean != value {
				before, after = append(before, value), append(after, clean)
			}
		}
		if before == nil {
			continue
		}
		if err := tx.Exec("INSERT INTO redacted SELECT ?, unnest(?::VARCHAR[]), unnest(?::VARCHAR[])", place, before, after); err != nil {
			return nil, err
		}
		e.redactions = append(e.redactions, redaction{place, len(before)})
		changed := fmt.Sprintf("(SELECT after FROM redacted WHERE place = '%s' AND before = %s)", place, text)
		replacements = append(replacements, fmt.Sprintf("coalesce(%s%s, %s) AS %[3]s", changed, restore, name))
		for _, tokens := range tokensOf[place] {
			replacements = append(replacements, fmt.Sprintf("CASE WHEN %s IS NULL THEN %s END AS %[2]s", strings.Replace(changed, name, table+"."+name, 1), tokens))
		}
	}
	return replacements, nil
}

// load makes the bundle's database from its Parquet files. Being new, it holds no trace of what was left out.
func (e export) load(ctx context.Context, draft string) error {
	return store.Open(filepath.Join(draft, databaseFile)).Update(ctx, func(tx *store.Tx) error {
		for _, table := range factTables() {
			if err := tx.Exec(fmt.Sprintf("DELETE FROM %s; INSERT INTO %[1]s BY NAME FROM %s", table, parquet(draft, tableFile(table)))); err != nil {
				return fmt.Errorf("publish %s: %w", table, err)
			}
			rows, err := countRows(tx, "FROM "+table)
			if err != nil {
				return err
			}
			if rows != e.rows[table] {
				return fmt.Errorf("publish %s: %d of its %d rows were written", table, rows, e.rows[table])
			}
		}
		return nil
	})

}

func (e export) notices() (notices []string) {
	for _, r := range e.redactions {
		notices = append(notices, fmt.Sprintf("took keys, paths or host names out of %s (%d changed)", r.Column, r.Values))
	}
	if len(e.ownTables) > 0 {
		notices = append(notices, "left out your own tables: "+strings.Join(e.ownTables, ", "))
	}
	return notices
}
