package lab

import (
	"context"
	"errors"
	"path/filepath"

	"beastdb/queries"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Query is a built-in query or SQL of one's own, which can only read.
type Query struct {
	// Name is that of a built-in query, as [queries.All] lists them. NAME@1 is an earlier version.
	Name string
	SQL  string
	// File is the one that SQL was read from. If a study preregistered another text under its name, that is a warning.
	File string
	// The SQL reads a parameter as getvariable('name') or $name. One that it does not read is an error.
	Parameters map[string]string
}

// Query gives the rows of the query's last statement.
func (l *Lab) Query(ctx context.Context, q Query) (store.Result, error) {
	return ask(ctx, l, q, (*store.Tx).Query)
}

// Parquet is Query with the result as the bytes of a Parquet file.
func (l *Lab) Parquet(ctx context.Context, q Query) ([]byte, error) {
	return ask(ctx, l, q, (*store.Tx).Parquet)
}

func ask[T any](ctx context.Context, l *Lab, q Query, run func(*store.Tx, string, map[string]string) (T, error)) (answer T, err error) {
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
	err = l.db.View(ctx, func(tx *store.Tx) (err error) {
		if err := l.warnIfRevised(tx, q); err != nil {
			return err
		}
		answer, err = run(tx, q.SQL, q.Parameters)
		return err
	})
	return answer, err
}

func (l *Lab) warnIfRevised(tx *store.Tx, q Query) error {
	if q.File == "" {
		return nil
	}
	own := queries.Own(filepath.Base(q.File), q.SQL)
	studies, err := store.Select[string](tx, schema.Statement("registered_otherwise"), own.Name, own.SHA256)
	for _, study := range studies {
		l.tell.Warnf("%s, or a view that it reads, has changed since the study %s preregistered it; query_history has the text as it was", own.Name, study)
	}
	return err
}
