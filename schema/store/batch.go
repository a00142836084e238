package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"beastdb/schema"
	"beastdb/schema/disk"
)

// The pending folder has a folder TIME-RANDOM.WRITE.batch for each Save, with a Parquet file for each table. WRITE is the
// version of the file that the rows belong to. A batch appears whole, never changes, and goes once the file holds it.
const (
	pendingEnding = ".pending"
	batchEnding   = ".batch"
	tableEnding   = ".parquet"
)

type batch struct {
	path, write string
	tables      []string
	bytes       int64
	savedAt     time.Time
}

func (db *DB) pendingFolder() string { return db.path + pendingEnding }

func (db *DB) pendingName() string {
	if linked, _ := os.Readlink(db.name); linked != "" {
		return db.pendingFolder()
	}
	return db.name + pendingEnding
}

// Pending names the folder in which results wait beside the file, or gives "" if none do.
func (db *DB) Pending() string {
	if batches, err := db.batches(); len(batches) == 0 && err == nil {
		return ""
	}
	return db.pendingName()
}

// batches lists those that wait, oldest first.
func (db *DB) batches() (batches []batch, err error) {
	entries, err := os.ReadDir(db.pendingFolder())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		b := batch{path: filepath.Join(db.pendingFolder(), entry.Name())}
		if info, err := entry.Info(); err == nil {
			b.savedAt = info.ModTime()
		}
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case strings.HasSuffix(b.path, releasedBatchEnding):
			batches = append(batches, b)
		case strings.HasSuffix(b.path, batchEnding):
			if err := b.list(); err == nil {
				batches = append(batches, b)
			} else if !errors.Is(err, fs.ErrNotExist) { // or else the file holds it by now
				return nil, err
			}
		}
	}
	return batches, err
}

func (b *batch) list() error {
	b.write = strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(b.path, batchEnding)), ".")
	files, err := os.ReadDir(b.path)
	for _, file := range files {
		table, isTable := strings.CutSuffix(file.Name(), tableEnding)
		if info, err := file.Info(); err == nil && isTable && !strings.HasPrefix(table, ".") {
			b.tables, b.bytes = append(b.tables, table), b.bytes+info.Size()
		}
	}
	return err
}

func (db *DB) checkBatches(batches []batch, l lineage) error {
	if slices.ContainsFunc(batches, func(b batch) bool { return b.write != "" && !slices.Contains(l.writes, b.write) }) {
		return db.strayResults()
	}
	return nil
}

func (db *DB) strayResults() error {
	return fmt.Errorf("%s holds results of a database that had this name: move the folder beside that database, or delete it", db.pendingName())
}

// hold puts rows in an empty DuckDB, and gives the query for each table that has some.
func (tx *Tx) hold(rows []schema.Row) (tables map[string]string, err error) {
	if err := tx.createTables(); err != nil {
		return nil, err
	}
	tables = map[string]string{}
	for _, row := range rows {
		if table, _ := row.Table(); tables[table] == "" {
			tables[table] = "FROM " + table
		}
	}
	_, err = tx.Add(rows...)
	return tables, err
}

// spool adds a batch with each table's query's rows.
func (db *DB) spool(tx *Tx, write string, tables map[string]string) error {
	var scratch string
	var remove func()
	for remove == nil {
		err := os.Mkdir(db.pendingFolder(), 0o777)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		// Whoever folds the last batch removes the folder, perhaps just now.
		scratch, remove, err = disk.Scratch(db.pendingFolder())
		if linked, _ := os.Readlink(db.pendingFolder()); err != nil && (!errors.Is(err, fs.ErrNotExist) || linked != "") {
			return err
		}
	}
	defer remove()
	name := fmt.Sprintf("%s-%s.%s%s", time.Now().UTC().Format("20060102T150405.000000"), rand.Text()[:8], write, batchEnding)
	if written, err := tx.writeBatch(filepath.Join(scratch, name), tables); err != nil || written.tables == nil {
		return err
	}
	return disk.Move(filepath.Join(scratch, name), filepath.Join(db.pendingFolder(), name))
}

func (tx *Tx) writeBatch(path string, tables map[string]string) (batch, error) {
	b := batch{path: path}
	if err := os.Mkdir(path, 0o777); err != nil {
		return b, err
	}
	for table, query := range tables {
		file := filepath.Join(path, table+tableEnding)
		rows, err := Select[int](tx, fmt.Sprintf("COPY (SELECT *, %s AS batch FROM (%s)) TO %s (FORMAT parquet)", Literal(filepath.Base(path)), query, Literal(file)))
		if err != nil {
			return b, err
		}
		if rows[0] == 0 {
			os.Remove(file)
		} else {
			b.tables = append(b.tables, table)
		}
	}
	return b, nil
}

var wildcards = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// ReadParquet is SQL that reads files as one table, whatever DuckDB would make of their folders' names.
func ReadParquet(paths ...string) string {
	files := listOf(paths, func(path string) string { return Literal(wildcards.Replace(path)) })
	return "read_parquet([" + files + "], hive_partitioning = false, union_by_name = true)"
}

// addBatches adds to the tables of a schema what the batches hold and the database lacks. A trial that is already there,
// or in an earlier batch, is left out with all that came with it. Otherwise one run's verdict could stand on another's reply.
func (tx *Tx) addBatches(batches []batch, into string) error {
	if len(batches) == 0 {
		return nil
	}
	files := map[string][]string{}
	for _, b := range batches {
		b, err := tx.convertReleased(b)
		if err != nil {
			return err
		}
		for _, table := range b.tables {
			files[table] = append(files[table], filepath.Join(b.path, table+tableEnding))
		}
	}
	sources := map[string]string{}
	for table, paths := range files {
		sources[table] = ReadParquet(paths...)
	}
	err := tx.receive(sources, func(a arrival) error {
		if a.has("trials") {
			if err := tx.Exec("INSERT INTO disputed SELECT batch, trial_id, NULL FROM (" + a.repeats(layoutFor(schema.Trial{})) + ")"); err != nil {
				return err
			}
		}
		_, err := a.admit(into)
		return err
	})
	if err != nil {
		return fmt.Errorf("add the results in %s: %w", filepath.Dir(batches[0].path), err)
	}
	return nil
}
