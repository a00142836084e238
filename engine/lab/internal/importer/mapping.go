// Package importer brings the replies and labels of other people's experiments into the database.
//
// A file is parsed once, into a scratch folder. Every later step streams its rows from there.
package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"beastdb/engine/lab/internal/sheet"
)

// Fields are what a file's columns can be mapped to.
var Fields = []string{"model", "condition", "concept", "layer", "strength", "question", "reply", "coherent", "detects", "names", "guess"}

// carried are the columns that keep unlike trials apart in an export of beastdb's own.
var carried = []string{"experiment", "setup", "method", "arm"}

// A mapping gives the column or the expression that fills each field.
type mapping map[string]string

// parseMapping reads flags of the form FIELD=EXPR.
func parseMapping(flags []string) (mapping, error) {
	m := mapping{}
	for _, flag := range flags {
		field, expression, _ := strings.Cut(flag, "=")
		field, expression = strings.ToLower(strings.TrimSpace(field)), strings.TrimSpace(expression)
		switch {
		case !slices.Contains(Fields, field) || expression == "":
			return nil, fmt.Errorf("--column %q must be FIELD=EXPR, where FIELD is one of %s", flag, strings.Join(Fields, ", "))
		case m[field] != "":
			return nil, fmt.Errorf("--column gives %s twice", field)
		}
		m[field] = expression
	}
	return m, nil
}

var identifier = regexp.MustCompile(`"(?:[^"]|"")+"|[\pL_][\pL\d_]*`)

// namesIn lists all that could be the name of a column or a key in the expressions.
func namesIn(expressions ...string) (names []string) {
	for _, expression := range expressions {
		for _, name := range append(identifier.FindAllString(expression, -1), expression) {
			names = append(names, strings.ReplaceAll(strings.Trim(name, `"`), `""`, `"`))
		}
	}
	return names
}

// expected lists the names by which a header, or a list of records, is recognised.
func (m mapping) expected() []string {
	names := slices.Clone(Fields)
	for _, field := range Fields {
		if m[field] != "" {
			names = append(names, namesIn(m[field])...)
		}
	}
	return names
}

// complete maps each column that has a field's name.
func (m mapping) complete(columns []string) error {
	for _, field := range slices.Concat(Fields, carried) {
		if m[field] == "" && sheet.Index(columns, field) >= 0 {
			m[field] = field
		}
		if m[field] == "" && (field == "condition" || field == "reply") {
			return fmt.Errorf("no column is called %s: name one with --column %[1]s=COLUMN (the columns are %.300s)", field, strings.Join(columns, ", "))
		}
	}
	return nil
}

func (m mapping) flag(field string) string {
	return "--column " + field + "=" + strings.Join(strings.Fields(m[field]), " ")
}

func (m mapping) String() string {
	var text strings.Builder
	for _, field := range Fields {
		if m[field] != "" {
			fmt.Fprintf(&text, "%s=%s\n", field, m[field])
		}
	}
	return text.String()
}
