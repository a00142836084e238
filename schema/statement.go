package schema

import (
	"strings"
	"sync"
)

// Statement gives the SQL that follows "-- name: NAME" in a file of statements/. These are the product's own
// reads; unlike views, they are not stored in the database.
func Statement(name string) string {
	text, found := statements()[name]
	if !found {
		panic("no statement is called " + name)
	}
	return text
}

var statements = sync.OnceValue(func() map[string]string {
	named := map[string]string{}
	for _, script := range Scripts(files, "statements") {
		for _, block := range strings.Split(script.SQL, "-- name: ")[1:] {
			name, text, _ := strings.Cut(block, "\n")
			named[name] = strings.TrimSpace(text)
		}
	}
	return named
})
