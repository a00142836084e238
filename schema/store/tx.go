package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"beastdb/schema/disk"
)

// Tx is an open database. It lasts for the call that handed it out, and serves one goroutine.
type Tx struct {
	ctx  context.Context
	conn *sql.Conn
	db   *sql.DB
	// scratch is a folder for files that last as long as the Tx.
	scratch string
	// offered are the views and macros that a reader makes when its SQL first names them.
	offered         []definition
	mounted, sealed bool
}

func connect(ctx context.Context) (tx *Tx, closeTx func(), err error) {
	scratch, remove, err := disk.Scratch(os.TempDir())
	if err != nil { // most work needs no such folder, and what does will say that it cannot write there
		scratch, remove = filepath.Join(os.TempDir(), "beastdb-"+rand.Text(), "missing"), func() {}
	}
	settings := url.Values{
		"autoinstall_known_extensions": {"false"},
		"temp_directory":               {filepath.Join(scratch, "spill")},
	}
	connector, err := duckdb.NewConnector("?"+settings.Encode(), nil)
	if err != nil {
		remove()
		return nil, nil, err
	}
	db := sql.OpenDB(connector)
	conn, err := db.Conn(ctx)
	if err != nil {
		db.Close()
		remove()
		return nil, nil, err
	}
	return &Tx{ctx: ctx, conn: conn, db: db, scratch: scratch}, func() { conn.Close(); db.Close(); remove() }, nil
}

// Exec runs one statement or several. The arguments belong to the last.
func (tx *Tx) Exec(statements string, args ...any) error {
	if err := tx.provide(statements); err != nil {
		return err
	}
	_, err := tx.conn.ExecContext(tx.ctx, statements, args...)
	return tx.explain(err)
}

// LimitMemory has DuckDB go to the disk for what does not fit in so many bytes.
func (tx *Tx) LimitMemory(bytes int64) error {
	return tx.Exec(fmt.Sprintf("SET memory_limit = '%d B'; SET enable_external_file_cache = false", bytes))
}

func isFromDuckDB(err error) bool {
	_, found := errors.AsType[*duckdb.Error](err)
	return found
}

// Literal quotes text for the places in SQL that take no argument.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Identifier quotes the name of a table or column.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// explain gives the context's error for an interrupted statement, and otherwise DuckDB's words without the driver's.
func (tx *Tx) explain(err error) error {
	if err != nil && tx.ctx.Err() != nil {
		return tx.ctx.Err()
	}
	if cause, ok := errors.AsType[*duckdb.Error](err); ok {
		return cause
	}
	return err
}
