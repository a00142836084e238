package main

import (
	"context"

	"github.com/rogpeppe/go-internal/testscript"

	"beastdb/schema/store"
)

// `alter SQL` makes trials.duckdb look as another device or checkpoint would have left it.
func init() {
	scriptCommands["alter"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(store.Open(ts.MkAbs("trials.duckdb")).Update(context.Background(), func(tx *store.Tx) error { return tx.Exec(args[0]) }))
	}
}
