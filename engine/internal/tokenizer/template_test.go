package tokenizer

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
)

var recording = flag.String("recording", "testdata/rendered.jsonl", "what testdata/render.py wrote")

func render(source string, turns []Turn, thinking bool) (string, error) {
	template, err := NewTemplate(AsJinjaReads(source), map[string]string{"bos_token": "<s>", "eos_token": "</s>"})
	if err != nil {
		return "", err
	}
	return template.Render(turns, thinking)
}

func TestTemplatesGiveJinjasTextOrAnError(t *testing.T) {
	data, err := os.ReadFile(*recording)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	var conversations [][]Turn
	if err := json.Unmarshal([]byte(lines[0]), &conversations); err != nil {
		t.Fatal(err)
	}
	rendered, refused, beyond := 0, 0, 0
	for _, line := range lines[1:] {
		var c struct {
			Name, Template string
			Conversation   int
			Thinking       bool
			Text           *string // nil where jinja2 fails
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		got, err := render(c.Template, conversations[c.Conversation], c.Thinking)
		switch {
		case c.Text == nil && err == nil:
			beyond++
		case c.Text == nil:
		case err != nil:
			refused++
			t.Logf("%s is refused: %v", c.Name, err)
		case got != *c.Text:
			t.Errorf("%s: %.600q\n got %.600q\nwant %.600q", c.Name, c.Template, got, *c.Text)
		default:
			rendered++
		}
	}
	t.Logf("%d as in jinja2, %d refused, %d rendered where jinja2 fails", rendered, refused, beyond)
	if rendered == 0 || refused*10 > rendered {
		t.Error("too many are refused")
	}
}

func TestTemplatesThatOtherLibrariesGetWrong(t *testing.T) {
	for source, want := range map[string]string{
		"{%- if true -%}Style: {{ 'brief' }}{%- endif -%};":           "Style: brief;",
		"{% if true -%}{{ 'one' }} two{% endif %};":                   "one two;",
		"{{ 'head' }}\n{{ 'body' }}{%- if true %};{% endif %}":        "head\nbody;",
		"{{ strftime_now('%F %I %p') }}":                              "2024-07-26 12 AM",
		"{{ 'a b c'.split(' ', 1)[-1] }} {{ 'caf\\u00e9' }}":          "b c café",
		"{% generation %}{{ '{% generation %}' }}{% endgeneration %}": "{% generation %}",
	} {
		if got, err := render(source, nil, false); got != want {
			t.Errorf("%q gives %q and %v, want %q", source, got, err, want)
		}
	}
}

func TestTemplatesThatWouldDifferOrNeverEndAreRefused(t *testing.T) {
	for _, source := range []string{
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
		"{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
		"{% raw %}\n{% endraw %}", "{% for a in [] %}{% else %}{% set b = 1 %}{% endfor %}{{ b }}", "{{ 1e20 }}",
		"{% set ns = namespace() %}{% set ns.me = ns %}{{ ns }}",
		"{{ 'a' * 99999999999 }}", "\xff",
	} {
		if text, err := render(source, nil, false); err == nil {
			t.Errorf("%q gives %.40q", source, text)
		}
	}
}
