// Package render writes results as tables and data files, and keeps text from models and users as text in each.
package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Safe spells out whatever could move the cursor, recolour or reorder a terminal's text. The result is one line.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// SafeLines is Safe for text whose line breaks should stay.
func SafeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Safe(line)
	}
	return strings.Join(lines, "\n")
}

// exact writes a value without losing anything. NULL is empty.
func exact(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case time.Time:
		return v.UTC().Format("2006-01-02 15:04:05.999999")
	case []byte:
		return fmt.Sprintf("%x", v)
	case float32, float64, []any, map[string]any:
		if name, ok := nonFinite(v); ok {
			return name
		}
		return string(encode(v))
	default:
		return fmt.Sprint(v)
	}
}

func isNumber(value any) bool {
	switch value.(type) {
	case int, int32, int64, float32, float64, *big.Int, json.Number:
		return true
	}
	return false
}

func asFloat(value any) (float64, bool) {
	if x, ok := value.(float32); ok {
		return float64(x), true
	}
	x, ok := value.(float64)
	return x, ok
}

func nonFinite(value any) (name string, ok bool) {
	switch x, _ := asFloat(value); {
	case math.IsNaN(x):
		return "NaN", true
	case math.IsInf(x, 1):
		return "Infinity", true
	case math.IsInf(x, -1):
		return "-Infinity", true
	}
	return "", false
}

// encode writes JSON in which every control character is escaped, so that it is safe on a terminal too.
func encode(value any) []byte {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(encodable(value)) != nil {
		return encode(fmt.Sprint(value))
	}
	escaped := make([]byte, 0, plain.Len())
	for _, r := range strings.TrimSuffix(plain.String(), "\n") {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}

// encodable turns what JSON has no form for into text.
func encodable(value any) any {
	switch v := value.(type) {
	case time.Time, []byte:
		return exact(v)
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = encodable(v[i])
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key := range v {
			object[key] = encodable(v[key])
		}
		return object
	}
	if name, ok := nonFinite(value); ok {
		return name
	}
	return value
}
