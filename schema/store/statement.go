package store

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// Opening the file read-only is not enough to protect it: COPY TO, for one, would overwrite it.
// So SQL from users runs a statement at a time, and only if it is of a kind that writes no file.

type statement struct {
	text    string   // after as many newlines as came before it, so that errors give the right line
	opening []string // its first few tokens
	line    int      // of the first token
}

// endsInCode asks DuckDB's parser whether what follows a statement's start is outside every string and comment.
// Only there is a stray brace an error.
func (tx *Tx) endsInCode(start string) bool {
	var message string
	err := tx.conn.QueryRowContext(tx.ctx, "SELECT coalesce(json_serialize_sql(?::VARCHAR) ->> 'error_message', '')", start+"}").Scan(&message)
	return err == nil && message == `syntax error at or near "}"`
}

// inCode gives the first matches of a pattern that are outside strings and comments, each as its place and its first group.
func (tx *Tx) inCode(text string, pattern *regexp.Regexp, most int) (places []int, found []string) {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if len(found) != most && match[2] >= 0 && tx.endsInCode(text[:match[0]]) {
			places, found = append(places, match[0]), append(found, text[match[2]:match[3]])
		}
	}
	return places, found
}

var (
	semicolon   = regexp.MustCompile(`(;)`)
	token       = regexp.MustCompile(`([\pL\w]+|[^\s\pZ\p{Cf}/-])`)
	placeholder = regexp.MustCompile(`\$\$|\B\$([a-zA-Z_]\w*\$?)`)
)

func (tx *Tx) splitStatements(text string) (all []statement, err error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("the SQL holds a NUL byte")
	}
	for start := 0; start < len(text); {
		ends, _ := tx.inCode(text[start:], semicolon, 1)
		end := start + append(ends, len(text)-start)[0]
		s := statement{text: strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:end]}
		if places, opening := tx.inCode(s.text, token, 5); opening != nil {
			s.opening, s.line = opening, 1+strings.Count(s.text[:places[0]], "\n")
			all = append(all, s)
		}
		start = end + 1
	}
	if len(all) == 0 {
		return nil, errors.Join(tx.ctx.Err(), errors.New("there is no SQL to run"))
	}
	return all, nil
}

func (tx *Tx) placeholders(s statement) []string {
	_, names := tx.inCode(s.text, placeholder, -1)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return strings.HasSuffix(name, "$") }) // which opens a string
}

var (
	// EXPLAIN ANALYZE runs its statement, so it is let through only before a query.
	readingStart = regexp.MustCompile(`^((explain (analy[sz]e )?)?(select|from|with)|\(|values|table|describe|desc|show|summarize|pivot|unpivot|` +
		`set variable|reset variable|create (or replace )?temp(orary)? (view|table|macro|function)) `)
	// These are called from a SELECT, but write files or run SQL that we have not seen.
	writingFunction = regexp.MustCompile(`(?i)"?\b(enable_logging|enable_profiling|query|query_table|json_execute_serialized_sql)"?` +
		`(?:[\s\pZ\p{Cf}]|--.*[\r\n]|/\*(?s:.*?)\*/)*\(`)
)

func (tx *Tx) checkReadOnly(s statement) error {
	if _, called := tx.inCode(s.text, writingFunction, 1); called != nil {
		return fmt.Errorf("query only reads, so it does not call %s()", strings.ToLower(called[0]))
	}
	if !readingStart.MatchString(strings.ToLower(strings.Join(s.opening, " ")) + " ") {
		return fmt.Errorf("line %d: query only reads, so it does not run a statement that starts with %q: "+
			"it takes SELECT and its kin, SET VARIABLE and CREATE TEMP, and -o writes a result to a file", s.line, s.opening[0])
	}
	// Unlike PrepareContext, Prepare runs nothing.
	return tx.conn.Raw(func(conn any) error {
		prepared, err := conn.(*duckdb.Conn).Prepare(s.text)
		if _, inSQL := errors.AsType[*duckdb.Error](err); inSQL {
			return err
		} else if err != nil {
			return nil // a PIVOT, which DuckDB turns into several statements
		}
		defer prepared.Close()
		kind, err := prepared.(*duckdb.Stmt).StatementType()
		if err == nil && !slices.Contains(readingKinds, kind) {
			return errors.New("query only reads, and this statement writes")
		}
		return err
	})
}

var readingKinds = []duckdb.StmtType{
	duckdb.STATEMENT_TYPE_SELECT, duckdb.STATEMENT_TYPE_EXPLAIN, duckdb.STATEMENT_TYPE_SET, duckdb.STATEMENT_TYPE_CREATE,
}
