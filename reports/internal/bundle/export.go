package bundle

import (
	"cmp"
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
	dropped    map[string]int64 // rows, of each table that lost some
	additions  []string         // the user's own tables, columns and views, which are left out
	reviewers  int              // whose names were replaced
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
var tokensOf = map[string][]string{
	"trials.reply": {"reply_tokens", "step_top_tokens"}, "trials.reasoning": {"reasoning_tokens"}, "prompts.messages": {"tokens"},
}

// tokenTexts would hold the pieces of what was taken, so it comes last, and is empty if anything was.
const tokenTexts = "stored_token_texts"

func exportTables(tx *store.Tx, draft string, m Manifest) (export, error) {
	e := export{rows: map[string]int64{}, dropped: map[string]int64{}}
	concepts, err := store.Select[string](tx, schema.Statement("published_concepts"))
	if err != nil {
		return e, err
	}
	if len(concepts) == 0 {
		return e, errors.New("the database holds no trials to publish")
	}
	s := newScrubber(localSecrets(), concepts)
	if !m.KeepReviewers {
		reviewers, err := store.Select[string](tx, schema.Statement("reviewers"))
		if err != nil {
			return e, err
		}
		e.reviewers = s.hideReviewers(reviewers)
	}
	additions, err := store.Select[string](tx, schema.Statement("additions"))
	if err != nil {
		return e, err
	}
	for _, name := range additions {
		e.additions = append(e.additions, apply(s.records, name))
	}
	if err := tx.Exec("CREATE TEMP TABLE redacted (place VARCHAR, before VARCHAR, after VARCHAR)"); err != nil {
		return e, err
	}
	tables := slices.DeleteFunc(factTables(), func(table string) bool { return table == tokenTexts })
	for _, table := range append(tables, tokenTexts) {
		own := slices.Collect(maps.Keys(schema.TableComments(schema.Migrations())[table].Columns))
		replacements, columns, err := e.redact(tx, s, table, own)
		if err != nil {
			return e, fmt.Errorf("publish %s: %w", table, err)
		}
		if table == "stored_vectors" && m.DropRandomVectors {
			replacements["components"] = "CASE WHEN kind <> 'random' THEN components END"
		}
		for i, name := range columns {
			columns[i] = cmp.Or(replacements[name], store.Identifier(name)) + " AS " + store.Identifier(name)
		}
		source := "FROM " + table + " " + layerFilters[m.Activations][table]
		if table == tokenTexts && slices.ContainsFunc(e.redactions, func(r redaction) bool { return tokensOf[r.Column] != nil }) {
			source += "WHERE false"
		}
		all, err := countRows(tx, "FROM "+table)
		if err != nil {
			return e, err
		}
		if e.rows[table], err = countRows(tx, source); err != nil {
			return e, err
		}
		if all > e.rows[table] {
			e.dropped[table] = all - e.rows[table]
		}
		if err := copyTo(tx, "SELECT "+strings.Join(columns, ", ")+" "+source, draft, tableFile(table)); err != nil {
			return e, fmt.Errorf("publish %s: %w", table, err)
		}
	}
	return e, nil
}

func countRows(tx *store.Tx, source string) (int64, error) {
	counts, err := store.Select[int64](tx, "SELECT count(*) "+source)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// redact scrubs each text column of a table. It gives the expressions for those that changed, and the order of beastdb's own columns.
func (e *export) redact(tx *store.Tx, s *scrubber, table string, own []string) (replacements map[string]string, columns []string, err error) {
	all, err := tx.ColumnsOf("FROM " + table)
	if err != nil {
		return nil, nil, err
	}
	replacements = map[string]string{}
	for _, column := range all {
		if !slices.Contains(own, column.Name) {
			continue
		}
		columns = append(columns, column.Name)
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
			return nil, nil, err
		}
		var before, after []string
		private := 0
		for _, value := range suspects {
			if err := s.checkPlainKeys(place, value); err != nil {
				return nil, nil, err
			}
			unnamed := s.withoutReviewers(column.Name, value)
			clean := s.scrub(column.Name, unnamed)
			if clean != value {
				before, after = append(before, value), append(after, clean)
			}
			if clean != unnamed {
				private++
			}
		}
		if before == nil {
			continue
		}
		if err := tx.Exec("INSERT INTO redacted SELECT ?, unnest(?::VARCHAR[]), unnest(?::VARCHAR[])", place, before, after); err != nil {
			return nil, nil, err
		}
		if private > 0 {
			e.redactions = append(e.redactions, redaction{place, private})
		}
		changed := fmt.Sprintf("(SELECT after FROM redacted WHERE place = '%s' AND before = %s)", place, text)
		replacements[column.Name] = fmt.Sprintf("coalesce(%s%s, %s)", changed, restore, table+"."+name)
		for _, tokens := range tokensOf[place] {
			replacements[tokens] = fmt.Sprintf("CASE WHEN %s IS NULL THEN %s END", strings.Replace(changed, name, table+"."+name, 1), tokens)
		}
	}
	return replacements, columns, nil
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
	if e.reviewers > 0 {
		notices = append(notices, fmt.Sprintf("replaced reviewers' names by numbers (%d changed); --keep-reviewers keeps them", e.reviewers))
	}
	if len(e.additions) > 0 {
		notices = append(notices, "left out your own tables, columns and views: "+strings.Join(e.additions, ", "))
	}
	return notices
}
