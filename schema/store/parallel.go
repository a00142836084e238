package store

import (
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"beastdb/queries"
)

// Builtins runs built-in queries with their default parameters, and returns the results by name. It runs several at
// once, since DuckDB plans each on one thread. They see only what is committed, so it is not for use inside Update.
func (tx *Tx) Builtins(all []queries.Query) (map[string]Result, error) {
	for _, q := range all { // other connections cannot make them
		if err := tx.provide(q.Text); err != nil {
			return nil, err
		}
	}
	paths, err := Select[string](tx, "SELECT current_setting('search_path')")
	if err != nil {
		return nil, err
	}
	// Half of the queries start from this view, so it is worked out once, and put where they look first.
	if err := tx.Exec("CREATE SCHEMA memory.shared; CREATE TABLE memory.shared.verdict_counts AS FROM verdict_counts"); err != nil {
		return nil, err
	}
	defer tx.Exec("DROP SCHEMA memory.shared CASCADE") //nolint:errcheck // fails only where all that follows would
	path := "memory.shared"
	if paths[0] != "" {
		path += "," + paths[0]
	}

	results := make([]Result, len(all))
	group, ctx := errgroup.WithContext(tx.ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, q := range all {
		group.Go(func() error {
			conn, err := tx.db.Conn(ctx)
			if err != nil {
				return err
			}
			defer conn.Close()
			own := &Tx{ctx: ctx, conn: conn}
			if err = own.Exec("SET search_path = " + Literal(path)); err == nil {
				results[i], err = own.Query(q.Text, nil)
			}
			if err != nil {
				return fmt.Errorf("run %s: %w", q.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	named := map[string]Result{}
	for i, q := range all {
		named[q.Name] = results[i]
	}
	return named, nil
}
