package grade

import (
	"regexp"
	"strings"
)

var (
	// jsonField is matched, not parsed, since the limit on tokens cuts objects short.
	jsonField = regexp.MustCompile(`[{,\n]\s*["']([\w ?-]{1,60})["']\s*:\s*(?:"((?:[^"\\]|\\.)*)"?|'([^'\n]*)'|(\[\s*\]|[\w.-]+))?`)
	xmlField  = regexp.MustCompile(`<([A-Za-z][\w-]{1,40})>([^<>]*)</[\w-]+>`)
	latex     = regexp.MustCompile(`(?:\\(?:boxed|text|textbf)\{)+([^{}]*)\}+|\\[][()]`)
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
	brackets  = strings.NewReplacer("{", "", "}", "", "[", "", "]", "", "```json", "", "```", "")
	escapes   = strings.NewReplacer(`\"`, `"`, `\n`, "\n")
)

// fieldsAsLines writes each field of a JSON or XML answer as "name: value", the form that rules read.
// It also unwraps an answer in LaTeX.
func fieldsAsLines(text string) string {
	if strings.Contains(text, `\`) {
		text = latex.ReplaceAllString(text, "$1")
	}
	if strings.Contains(text, "{") && jsonField.MatchString(text) {
		text = brackets.Replace(jsonField.ReplaceAllStringFunc(text, func(field string) string {
			parts := jsonField.FindStringSubmatch(field)
			if parts[1] == "reasoning" || parts[1] == "thinking" {
				return ""
			}
			value := strings.TrimSpace(brackets.Replace(escapes.Replace(parts[2] + parts[3] + parts[4])))
			if value == "" && !strings.HasSuffix(strings.TrimSpace(field), ":") {
				value = "null"
			}
			return fieldLine(parts[1], value)
		}))
	}
	if !strings.Contains(text, "</") {
		return text
	}
	return xmlField.ReplaceAllStringFunc(text, func(field string) string {
		parts := xmlField.FindStringSubmatch(field)
		if strings.TrimSpace(parts[2]) == "" {
			parts[2] = "null"
		}
		return fieldLine(parts[1], parts[2]) + "\n"
	})
}

func fieldLine(name, value string) string {
	name = strings.ReplaceAll(camelHump.ReplaceAllString(name, "$1 $2"), "_", " ")
	return "\n" + strings.TrimSuffix(name, "?") + ": " + strings.TrimSpace(value)
}
