package queries

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Own makes a query of a user's SQL. Its hash covers the definitions that it names, and not its kind of line ending.
func Own(name, text string) Query {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	sources := current().graph
	reads := sources.closure(sources.mentioned(text))
	return Query{Name: name, Text: text, Reads: reads, SHA256: digest(text, reads)}
}

// ReadSQL reads a user's file of SQL. Its errors name the file.
func ReadSQL(name string, source io.Reader) (string, error) {
	const limit = 1 << 20
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(encoding.UTF8Validator)), limit+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return "", fmt.Errorf("%s is not UTF-8 text: it should hold SQL, and --db names the database", name)
	case len(text) > limit:
		return "", fmt.Errorf("%s is over the limit of 1 MiB of SQL", name)
	}
	return string(text), err
}
