package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An arrival is rows on their way in, from batches or from another file. Each table's are in the temporary view
// arriving_TABLE, with a column batch by which the earliest wins. What the table disputed lists stays out:
// a grader's verdicts on a trial or, where grader is NULL, all that belongs to the trial.
type arrival struct {
	tx     *Tx
	tables []layout
}

func (a arrival) has(table string) bool {
	return slices.ContainsFunc(a.tables, func(t layout) bool { return t.name == table })
}

func (tx *Tx) receive(sources map[string]string, work func(arrival) error) error {
	if err := tx.Exec("CREATE OR REPLACE TEMP TABLE disputed (batch VARCHAR, trial_id VARCHAR, grader VARCHAR)"); err != nil {
		return err
	}
	sources = maps.Clone(sources)
	if err := tx.tellVariantsApart(sources); err != nil {
		return err
	}
	a, leave := arrival{tx: tx}, "DROP TABLE temp.disputed; DROP TABLE IF EXISTS temp.variants; DROP TABLE IF EXISTS temp.repeats"
	for _, table := range factTables() {
		if sources[table.name] == "" {
			continue
		}
		if err := tx.Exec(fmt.Sprintf("CREATE OR REPLACE TEMP VIEW arriving_%s AS FROM %s", table.name, sources[table.name])); err != nil {
			return err
		}
		a.tables, leave = append(a.tables, table), leave+"; DROP VIEW temp.arriving_"+table.name
		delete(sources, table.name)
	}
	for table := range sources {
		return fmt.Errorf("the table %s is from a newer beastdb: upgrade beastdb", table)
	}
	if err := work(a); err != nil {
		return err
	}
	return tx.Exec(leave)
}

// variants finds the arriving vectors whose id must change. An id hashes a recipe, from which other hardware makes other
// components: the first keep the id, and others get one of their own. A published file may leave the components out.
const variants = `
	CREATE OR REPLACE TEMP TABLE variants AS
	WITH arriving AS (
		SELECT batch, vector_id, coalesce(variant_of, vector_id) AS recipe_id, hash(components) AS bits FROM %s WHERE components IS NOT NULL
	),
	originals AS (
		SELECT vector_id AS recipe_id, arg_min_null(bits, batch) AS original_bits
		FROM (
			SELECT '' AS batch, vector_id, if(components IS NULL, NULL, hash(components)) AS bits
			FROM stored_vectors WHERE vector_id IN (SELECT recipe_id FROM arriving)
			UNION ALL SELECT batch, vector_id, bits FROM arriving
		)
		GROUP BY vector_id
	)
	SELECT batch, vector_id, if(bits = original_bits, recipe_id, md5(recipe_id || bits)) AS new_id, nullif(recipe_id, new_id) AS original
	FROM arriving JOIN originals USING (recipe_id)
	WHERE original_bits IS NOT NULL AND new_id <> vector_id`

// tellVariantsApart rewrites the sources so that each row points to the components that it was made with.
func (tx *Tx) tellVariantsApart(sources map[string]string) error {
	if sources["stored_vectors"] == "" {
		return nil
	}
	found, err := Select[int](tx, fmt.Sprintf(variants, sources["stored_vectors"]))
	if err != nil || found[0] == 0 {
		return err
	}
	for _, table := range factTables() {
		replaced := "coalesce(new_id, theirs.vector_id) AS vector_id"
		if table.name == "stored_vectors" {
			replaced += ", if(new_id IS NULL, variant_of, original) AS variant_of"
		}
		if source := sources[table.name]; source != "" && table.has("vector_id") {
			sources[table.name] = fmt.Sprintf("(SELECT theirs.* REPLACE (%s) FROM %s AS theirs LEFT JOIN variants USING (batch, vector_id))", replaced, source)
		}
	}
	return nil
}

// undisputed is a table's arriving rows, less those that must stay out.
func (a arrival) undisputed(table layout) string {
	if !table.has("trial_id") || table.name == "trial_requests" {
		return "arriving_" + table.name
	}
	covers := "disputed.grader IS NULL"
	if table.has("grader") {
		covers = "coalesce(disputed.grader = theirs.grader, true)"
	}
	return fmt.Sprintf("(FROM arriving_%s AS theirs ANTI JOIN disputed ON disputed.batch = theirs.batch AND disputed.trial_id = theirs.trial_id AND %s)", table.name, covers)
}

// repeats is the query for the batch and key of each arriving row that is stored, or is in an earlier batch. It reads the
// keys alone, so that the rows themselves can stream.
func (a arrival) repeats(table layout) string {
	return fmt.Sprintf(`
		WITH keys AS MATERIALIZED (SELECT batch, %[1]s FROM %[2]s)
		FROM keys SEMI JOIN %[3]s AS stored ON %[4]s
		UNION ALL
		FROM keys QUALIFY batch > min(batch) OVER (PARTITION BY %[1]s)`,
		table.keyList(), a.undisputed(table), table.name, table.sameKey("keys", "stored"))
}

// admit adds the new rows to the tables of a schema, and counts them.
func (a arrival) admit(into string) (added map[string]int, err error) {
	added = map[string]int{}
	for _, table := range a.tables {
		if err := a.tx.Exec("CREATE OR REPLACE TEMP TABLE repeats AS " + a.repeats(table)); err != nil {
			return nil, err
		}
		rows, err := Select[int](a.tx, fmt.Sprintf(
			"INSERT INTO %s.%s BY NAME SELECT * EXCLUDE (batch) FROM %s AS fresh ANTI JOIN repeats ON fresh.batch = repeats.batch AND %s",
			into, table.name, a.undisputed(table), table.sameKey("fresh", "repeats")))
		if err != nil {
			return nil, err
		}
		added[table.name] = rows[0]
	}
	if !a.has("trials") {
		return added, nil
	}
	// Which of two runs stored a trial first must not decide what excluding one of them leaves.
	return added, a.tx.Exec(`
		INSERT INTO ` + into + `.trial_requests BY NAME
		SELECT DISTINCT run_id, trial_id, true AS made FROM arriving_trials
		ANTI JOIN trials USING (trial_id, run_id) ANTI JOIN trial_requests USING (trial_id, run_id)`)
}

func listOf(columns []string, spell func(string) string) string {
	spelt := make([]string, len(columns))
	for i, column := range columns {
		spelt[i] = spell(column)
	}
	return strings.Join(spelt, ", ")
}
