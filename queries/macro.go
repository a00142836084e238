package queries

import (
	"regexp"
	"slices"
	"strings"

	"beastdb/schema"
)

// selfContained gives each macro's CREATE statement, by name, with its calls to other macros written out in full:
// DuckDB cannot follow them when a client calls the macro in a file that it has attached under another name.
func selfContained(scripts []schema.Script) map[string]string {
	macros := map[string]macro{}
	for _, script := range scripts {
		parts := macroParts.FindStringSubmatch(script.SQL)
		macros[script.Name] = macro{head: parts[1], parameters: strings.Split(parts[2], ", "), body: parts[3]}
	}
	statements := map[string]string{}
	for name, m := range macros {
		statements[name] = m.head + expand(m.body, macros) + ";\n"
	}
	return statements
}

type macro struct {
	head, body string
	parameters []string
}

var (
	macroParts = regexp.MustCompile(`(?s)^(.*CREATE MACRO \w+\((.*?)\) AS\s)(.*);\s*$`)
	word       = regexp.MustCompile(`\w+`)
	call       = regexp.MustCompile(`(\w+)\(`)
)

func expand(sql string, macros map[string]macro) string {
	for _, match := range call.FindAllStringSubmatchIndex(sql, -1) {
		called, ok := macros[sql[match[2]:match[3]]]
		if !ok {
			continue
		}
		arguments, rest := splitArguments(sql[match[1]:])
		body := word.ReplaceAllStringFunc(called.body, func(name string) string {
			if i := slices.Index(called.parameters, name); i >= 0 {
				return "(" + arguments[i] + ")"
			}
			return name
		})
		return sql[:match[0]] + "(" + expand(body, macros) + ")" + expand(rest, macros)
	}
	return sql
}

// splitArguments reads from just inside a call's opening bracket to just past its closing one.
func splitArguments(sql string) (arguments []string, rest string) {
	depth, start := 0, 0
	for i, c := range sql {
		switch {
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ')':
			return append(arguments, sql[start:i]), sql[i+1:]
		case c == ',' && depth == 0:
			arguments, start = append(arguments, sql[start:i]), i+1
		}
	}
	return arguments, ""
}
