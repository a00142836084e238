package lab

import (
	"context"
	"errors"

	"beastdb/queries"
	"beastdb/schema/store"
)

// Query is a built-in query or SQL of one's own, which can only read.
type Query struct {
	// Name is that of a built-in query, as [queries.All] lists them. NAME@1 is an earlier version.
	Name string
	SQL  string
	// The SQL reads a parameter as getvariable('name') or $name. One that it does not read is an error.
	Parameters map[string]string
}

// Query gives the rows of the query's last statement.
func (l *Lab) Query(ctx context.Context, q Query) (store.Result, error) {
	return ask(ctx, l.db, q, (*store.Tx).Query)
}

// Parquet is Query with the result as the bytes of a Parquet file.
func (l *Lab) Parquet(ctx context.Context, q Query) ([]byte, error) {
	return ask(ctx, l.db, q, (*store.Tx).Parquet)
}

func ask[T any](ctx context.Context, db *store.DB, q Query, run func(*store.Tx, string, map[string]string) (T, error)) (answer T, err error) {
	if q.Name != "" && q.SQL != "" {
		return answer, errors.New("a query has a name or SQL, not both")
	}
	if q.Name != "" {
		builtIn, err := queries.Find(q.Name)
		if err != nil {
			return answer, err
		}
		q.SQL = builtIn.Text
	}
	err = db.View(ctx, func(tx *store.Tx) (err error) {
		answer, err = run(tx, q.SQL, q.Parameters)
		return err
	})
	return answer, err
}
