// Package tomlfile decodes the TOML that users write.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Decode reads a file that users write. A fault, or an unknown key, is named with its line.
func Decode(text []byte, into any) error {
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if unknown, is := errors.AsType[*toml.StrictMissingError](err); is {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %s", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, is := errors.AsType[*toml.DecodeError](err); is {
		line, _ := malformed.Position()
		lines := strings.Split(string(text), "\n")
		written := strings.TrimSpace(lines[max(0, min(line, len(lines))-1)])
		return fmt.Errorf("line %d: %s, in %.60q", line, withoutGoTypes(malformed.Error()), written)
	}
	return err
}

var wrongType = regexp.MustCompile(`^cannot (?:decode TOML (.+?) into|store an? (.+?) in a) .*?(\S+)$`)

func withoutGoTypes(message string) string {
	message = strings.TrimPrefix(message, "toml: ")
	match := wrongType.FindStringSubmatch(message)
	if match == nil {
		return message
	}
	wanted := "a section"
	switch goType := strings.TrimPrefix(match[3], "*"); {
	case strings.HasPrefix(goType, "[]") || goType == "slice":
		wanted = "a list in [brackets]"
	case goType == "string":
		wanted = "text in quotes"
	case goType == "bool":
		wanted = "true or false"
	case strings.HasPrefix(goType, "float"):
		wanted = "a number"
	case strings.HasPrefix(goType, "int") || strings.HasPrefix(goType, "uint"):
		wanted = "a whole number"
	}
	return fmt.Sprintf("this %s should be %s", match[1]+match[2], wanted)
}
