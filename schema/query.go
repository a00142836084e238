package schema

// RecordedQuery is the text of a query that the file has offered, or that a run named.
type RecordedQuery struct {
	Name    string   `db:"query"`
	Version int      `db:"version"`
	SHA256  string   `db:"query_sha256"`
	Text    string   `db:"text"`
	Reads   []string `db:"reads"`
}

// Table implements Row.
func (RecordedQuery) Table() (string, []string) {
	return "query_history", []string{"query", "query_sha256"}
}
