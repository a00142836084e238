package store

import (
	"fmt"
	"slices"
)

// incidental are the columns in which two records of one thing may differ.
var incidental = map[string][]string{
	"stored_models":      {"name", "revision", "licence"},
	"trials":             {"run_id", "backend", "step_top_tokens", "step_top_logprobs"},
	"trial_requests":     {"made"},
	"stored_token_texts": {"text"},
}

// conflicts finds the arriving rows that contradict stored ones, and lists their trials as disputed.
func (a arrival) conflicts() (all []Conflict, err error) {
	for _, table := range a.tables {
		key := table.keyColumns()
		compared := slices.DeleteFunc(slices.Clone(table.columns), func(column string) bool {
			return slices.Contains(key, column) || slices.Contains(incidental[table.name], column)
		})
		searches := []string{differingRows(table.name, a.undisputed(table)+" AS theirs", key, compared)}
		if table.name == "verdict_history" {
			searches = slices.Insert(searches, 0, divergentVerdicts)
		}
		for _, query := range searches {
			found, err := a.tx.findConflicts(table.name, query)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

// A query for conflicts gives each one's key, the columns that differ, and the trial and grader
// whose incoming rows must be left out with it. A NULL grader stands for all rows of the trial.

// differingRows takes a NULL to agree with anything: a published or older file leaves some values out.
func differingRows(table, theirs string, key, compared []string) string {
	trial := "NULL"
	if table == "trials" {
		trial = "trial_id"
	}
	differing := listOf(compared, func(column string) string {
		return fmt.Sprintf("CASE WHEN ours.%s <> theirs.%[1]s THEN %s END", Identifier(column), Literal(column))
	})
	return fmt.Sprintf(`
		SELECT concat_ws(' ', %[1]s) AS key, list_distinct([%[2]s]::VARCHAR[]) AS columns, %[3]s::VARCHAR AS trial_id, NULL::VARCHAR AS grader
		FROM %[4]s JOIN %[5]s AS ours USING (%[1]s)`,
		listOf(key, Identifier), differing, trial, theirs, table)
}

// divergentVerdicts finds where a grader's latest verdicts disagree, and neither file has seen the
// other's. The history would hold both, and the later would win without anyone having chosen it.
const divergentVerdicts = `
	WITH both_sides AS (
		SELECT trial_id, grader, graded_at, status, coherent, detects, names, guess, true AS is_ours FROM verdict_history
		SEMI JOIN arriving_verdict_history USING (trial_id, grader)
		UNION ALL
		SELECT trial_id, grader, graded_at, status, coherent, detects, names, guess, false FROM arriving_verdict_history
		SEMI JOIN verdict_history USING (trial_id, grader)
	),
	latest AS (
		FROM both_sides
		WHERE status <> 'failed' AND trial_id NOT IN (SELECT trial_id FROM disputed WHERE grader IS NULL)
		QUALIFY graded_at = max(graded_at) OVER (PARTITION BY trial_id, grader, is_ours)
			AND count(*) OVER (PARTITION BY trial_id, grader, graded_at) = 1
	)
	SELECT concat_ws(' ', trial_id, grader) AS key, list_distinct([
		CASE WHEN ours.status <> theirs.status THEN 'status' END,
		CASE WHEN ours.coherent <> theirs.coherent THEN 'coherent' END,
		CASE WHEN ours.detects <> theirs.detects THEN 'detects' END,
		CASE WHEN ours.names <> theirs.names THEN 'names' END,
		CASE WHEN ours.guess <> theirs.guess THEN 'guess' END
	]) AS columns, trial_id, grader
	FROM (FROM latest WHERE is_ours) AS ours
	JOIN (FROM latest WHERE NOT is_ours) AS theirs USING (trial_id, grader)`

func (tx *Tx) findConflicts(table, query string) ([]Conflict, error) {
	err := tx.Exec(`
		CREATE OR REPLACE TEMP TABLE conflicts AS FROM (` + query + `) WHERE len(columns) > 0;
		INSERT INTO disputed SELECT 'theirs', trial_id, grader FROM conflicts WHERE trial_id IS NOT NULL`)
	if err != nil {
		return nil, err
	}
	return Select[Conflict](tx, `
		SELECT ? AS table_name, count(*) AS rows, list_sort(list_distinct(flatten(list(DISTINCT columns)))) AS columns, min(key) AS example
		FROM conflicts HAVING count(*) > 0`, table)
}
