package queries

import "beastdb/schema"

// Record is the query's row of query_history.
func (q Query) Record() schema.RecordedQuery {
	record := schema.RecordedQuery{Name: q.Name, Version: q.Version, SHA256: q.SHA256, Text: q.Text}
	if q.Version == 0 {
		for _, d := range q.Reads {
			record.Reads = append(record.Reads, d.SHA256)
		}
	}
	return record
}

// Preregister returns the rows that name a run's primary queries. Store them with the run, before its first trial.
func Preregister(runID string, primary []Query) (rows []schema.Row) {
	for _, q := range primary {
		rows = append(rows, q.Record(), schema.Preregistration{RunID: runID, Query: q.Name, Version: q.Version, QuerySHA256: q.SHA256})
	}
	return rows
}
