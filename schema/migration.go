package schema

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

//go:embed migrations/*.sql macros/*.sql views/*.sql statements/*.sql glossary.txt
var files embed.FS

// Files holds the folders migrations, macros and views.
func Files() fs.FS { return files }

// Script is one SQL file of the schema.
type Script struct {
	Name string // the file's, without .sql
	SQL  string
}

// Migrations returns the steps that build the tables, oldest first. A file's format is the number that it has had.
// A migration only adds tables and nullable columns, which lets an older file be read as a current one.
func Migrations() []Script { return Scripts(files, "migrations") }

var comment = regexp.MustCompile(`(?m)(^|\s)--( .*)?$`)

// Checksum hashes the statements, so that a comment can be reworded without making a new format.
func (s Script) Checksum() string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(comment.ReplaceAllString(s.SQL, "")), " ")))
	return hex.EncodeToString(sum[:])
}

// Scripts reads a folder's SQL files from embedded sources, by name.
func Scripts(sources fs.FS, folder string) []Script {
	names, _ := fs.Glob(sources, path.Join(folder, "*.sql")) // the pattern is valid
	all := make([]Script, len(names))
	for i, name := range names {
		text, _ := fs.ReadFile(sources, name) // embedded
		all[i] = Script{Name: strings.TrimSuffix(path.Base(name), ".sql"), SQL: string(text)}
	}
	return all
}
