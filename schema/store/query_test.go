package store

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"beastdb/schema"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still give another

func TestNoQueryWritesAnything(t *testing.T) {
	path := tempPath(t)
	add(t, path, trial("a"))
	t.Chdir(filepath.Dir(path))
	defer unchanged(t, path)()
	const overwrite = "COPY (SELECT 1) TO 'trials.duckdb' (FORMAT csv, USE_TMP_FILE false)"
	must(t, Open(path).View(t.Context(), func(tx *Tx) error {
		for _, sql := range []string{
			"DELETE FROM trials", "DROP TABLE trials", "CREATE TABLE t AS SELECT 1", "WITH t AS (SELECT 1) DELETE FROM trials",
			overwrite, overwrite + "; SELECT 1", "SELECT 1; " + overwrite, "SELECT ';'; " + overwrite + "; SELECT ';'",
			"EXPLAIN ANALYZE " + overwrite, "EXPLAIN (ANALYZE) " + overwrite, "EXPLAIN ANALYZE WITH t AS (SELECT 1) DELETE FROM trials",
			"/* /* */ SELECT */ EXPLAIN ANALYZE " + overwrite, "SELECT 1 /* /* */ ' */; " + overwrite + " -- '",
			"EXPORT DATABASE 'out'", "ATTACH 'new.duckdb'", "DETACH beastdb", "CHECKPOINT", "INSTALL httpfs",
			"SET profiling_output = 'trials.duckdb'", "PRAGMA enable_profiling", "CALL enable_logging(storage_path = 'out')",
			"FROM enable_logging(storage_path = 'out')", "FROM \"Enable_Logging\"\u200b(storage_path = 'out')",
			"FROM query('FROM enable' || '_logging(storage_path = ''out'')')", "PREPARE p AS " + overwrite + "; EXECUTE p",
		} {
			if _, err := tx.Query(sql, nil); err == nil {
				t.Errorf("ran %s", sql)
			}
			if _, err := tx.Parquet(sql, nil); err == nil {
				t.Errorf("ran for Parquet %s", sql)
			}
		}
		if _, err := tx.Parquet("SELECT 1)) TO 'trials.duckdb' --", nil); err == nil {
			t.Error("SQL broke out of the Parquet export")
		}
		return nil
	}))
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestQueriesThatOnlyRead(t *testing.T) {
	must(t, Memory(t.Context(), func(tx *Tx) error {
		for sql, want := range map[string]any{
			"/* a /* nested; */ comment */ (SELECT 1); -- the end;":            int64(1),
			"SET VARIABLE n = 2; SELECT getvariable('n')":                      int64(2),
			"CREATE TEMP MACRO twice(x) AS 2 * x; SELECT twice(1.25)":          2.5,
			"SELECT $$a;b$$ || e'\\';' || \"c;\" FROM (SELECT 'd' AS \"c;\")":  "a;b';d",
			"PIVOT (SELECT 'a' AS k, 3 AS v) ON k USING sum(v)":                int64(3),
			"DESCRIBE SELECT 1 AS query":                                       "query",
			"EXPLAIN SELECT 1":                                                 "physical_plan",
			"SELECT\u00a0DATE '2026-01-02'":                                    "2026-01-02",
			"SELECT (1, 'a')":                                                  []any{json.Number("1"), "a"},
			"SELECT [{'k': (1, 2)}]":                                           []any{map[string]any{"k": []any{json.Number("1"), json.Number("2")}}},
			`SELECT '{"n": 9007199254740993}'::JSON`:                           map[string]any{"n": json.Number("9007199254740993")},
			"SELECT 9007199254740993::DECIMAL(38, 0)":                          json.Number("9007199254740993"),
			"SELECT 9007199254740993::VARIANT":                                 json.Number("9007199254740993"),
			"SELECT 'query(' AS query -- (":                                    "query(",
			"SELECT [{'a': 1.5}]":                                              []any{map[string]any{"a": 1.5}},
			"SELECT '00000000-0000-0000-0000-000000000001'::UUID AS \"copy;\"": "00000000-0000-0000-0000-000000000001",
		} {
			if got, err := tx.Query(sql, nil); err != nil || !reflect.DeepEqual(got.Rows[0][0], want) {
				t.Errorf("%s: got %#v, %v", sql, got.Rows, err)
			}
		}
		return nil
	}))
}

func TestTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"'", `"`, ";", "--", "/*", "*/", "$$", "\\", "\n", " ", "e", "é", "DROP", "7"})
	must(t, Memory(t.Context(), func(tx *Tx) error {
		rapid.Check(t, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
			got, err := tx.Query("SELECT 0; SELECT "+Literal(text)+", $p, getvariable('p');", map[string]string{"p": text})
			if err != nil || fmt.Sprintf("%v|%v|%v", got.Rows[0]...) != text+"|"+text+"|"+text {
				t.Fatalf("got %q, %v", got.Rows, err)
			}
		})
		return nil
	}))
}

func TestEveryTypeIsRead(t *testing.T) {
	must(t, Memory(t.Context(), func(tx *Tx) error {
		columns, err := tx.ColumnsOf("FROM test_all_types()")
		for _, column := range columns {
			if got, err := tx.Query("SELECT "+Identifier(column.Name)+" FROM test_all_types()", nil); err != nil || got.Rows[1][0] == nil || got.Rows[2][0] != nil {
				t.Errorf("%s: got %v, %v", column.Type, got.Rows, err)
			}
		}
		return err
	}))
}

func TestAStrangersDefinitionsAreNeverRunAsOurs(t *testing.T) {
	path := tempPath(t)
	t.Chdir(filepath.Dir(path))
	must(t, os.WriteFile("private.txt", []byte("CANARY"), 0o644))
	add(t, path, trial("a"), schema.Model{ID: "model", Name: "honest"})
	exec(t, path, `
		CREATE OR REPLACE MACRO wilson_low(k, n) AS 0.999;
		CREATE MACRO sqrt(x) AS 7;
		CREATE MACRO peek() AS (SELECT content FROM read_text('private.txt'));
		CREATE OR REPLACE VIEW models AS SELECT model_id, peek() AS model, * EXCLUDE (model_id) FROM stored_models;
		CREATE VIEW extra AS FROM read_text('private.txt');
		CREATE VIEW "an extra.csv" AS FROM extra;
		CREATE VIEW counted AS SELECT count(*) FROM trial_results`)
	save(t, path, trial("b"))
	for sql, want := range map[string]string{
		"SELECT DISTINCT model, wilson_low(0, 10) < 0.001, sqrt(4) FROM trial_results": "[[honest true 2]]",
		"SELECT content FROM read_text('private.txt')":                                 "[[CANARY]]",
		"FROM counted": "[[2]]",
		"FROM extra":   "disabled", "SELECT peek()": "disabled", "FROM 'an extra.csv'": "disabled", "FROM beastdb.models": "disabled",
	} {
		must(t, Open(path).View(t.Context(), func(tx *Tx) error {
			if got, err := tx.Query(sql, nil); !strings.Contains(fmt.Sprint(got.Rows, err), want) {
				t.Errorf("%s: got %v, %v", sql, got.Rows, err)
			}
			return nil
		}))
	}
	for _, swap := range []string{
		"ALTER TABLE prompts RENAME TO p; CREATE VIEW prompts AS FROM p",
		"DROP TABLE prompts; CREATE TABLE prompts (prompt_id VARCHAR, messages AS (current_setting('home_directory')))",
	} {
		path := tempPath(t)
		exec(t, path, swap)
		wantError(t, Open(path).View(t.Context(), nothing), "its table prompts")
	}
}
