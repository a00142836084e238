package tomlfile

import "testing"

func TestTOMLFaultsQuoteTheirLine(t *testing.T) {
	var file struct {
		Name     string
		Detects  struct{ Claims []string }
		Coherent struct{ Repeats int }
	}
	for text, want := range map[string]string{
		"name = 1":                      `line 1: this integer should be text in quotes, in "name = 1"`,
		"[detects]\r\nclaims = 'a'\r\n": `line 2: this string should be a list in [brackets], in "claims = 'a'"`,
		"[detects]\nclaims = [1]":       `line 2: this integer should be text in quotes, in "claims = [1]"`,
		"[coherent]\nrepeats = 1.5":     `line 2: this float should be a whole number, in "repeats = 1.5"`,
		"detects = true":                `line 1: this boolean should be a section, in "detects = true"`,
		"[name]":                        `line 1: this table should be text in quotes, in "[name]"`,
	} {
		if err := Decode([]byte(text), &file); err == nil || err.Error() != want {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
