package study

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func parse(t testing.TB, text string) *Study {
	t.Helper()
	s, err := Parse(text, "test.toml")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func designOf(t *testing.T, s *Study) string {
	t.Helper()
	design, err := s.Design("model")
	if err != nil {
		t.Fatal(err)
	}
	return design
}

func TestEveryBuiltInStudyHasTrials(t *testing.T) {
	for _, name := range BuiltIns() {
		s, err := Load(name)
		if err == nil {
			_, err = s.Schedule(28)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if s.Name != name {
			t.Errorf("%s calls itself %s", name, s.Name)
		}
	}
}

func TestGivenKeysReplaceDefaults(t *testing.T) {
	s := parse(t, "seed = 0\n[generation]\ntemperature = 0\n[injection]\nlayers = [3]\nno_questions = []\nclean_trials = 0")
	in := s.Injection
	if s.Seed != 0 || s.Generation.Temperature != 0 || in.Depths != nil || len(in.NoQuestions) != 0 || in.CleanTrials != 0 {
		t.Errorf("a zero or empty value gave way to its default: %+v %+v", s, in)
	}
	if s.Name != "test" || s.Generation.MaxTokens != 100 || len(in.Baseline) != 100 || len(s.PrimaryQueries) != 0 {
		t.Errorf("wrong defaults: %+v %+v", s, in)
	}
}

func TestEditorsDoNotChangeTheDesign(t *testing.T) {
	const clean = "[injection]\nconcepts = [\"café\", \"雪\"]\nstrengths = [0, 2]\npreamble = \"\"\"\nOne. And\nTwo.\"\"\"\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := designOf(t, parse(t, clean))
	for name, text := range map[string]string{
		"byte-order mark":     "\uFEFF" + clean,
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":              utf16,
		"decomposed accent":   strings.Replace(clean, "é", "e\u0301", 1),
		"space around a word": strings.Replace(clean, `"雪"`, `" 雪 "`, 1),
		"no-break space":      strings.Replace(clean, "One. ", "One.\u00a0", 1),
		"closing line break":  strings.Replace(clean, "Two.", "Two.\n", 1),
		"other number forms":  strings.Replace(clean, "[0, 2]", "[-0.0, 2.0]", 1),
	} {
		path := filepath.Join(t.TempDir(), "test.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if s, err := Load(path); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := designOf(t, s); got != want {
			t.Errorf("%s gives\n%s\nnot\n%s", name, got, want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                             "no experiment",
		"[injektion]":                                  "line 1: unknown key injektion",
		"[injection]\n\nstrenghts = [1]":               "line 3: unknown key injection.strenghts",
		"[injection]\nSamples = 1":                     "unknown key injection.Samples",
		"[injection]\nsamples = \"two\"":               "line 2",
		"[injection]\nsamples = -1":                    "injection.samples: -1 is outside",
		"[injection]\nconcepts = []":                   "injection.concepts: the list is empty",
		"[injection]\nconcepts = ['a', 'a ']":          `injection.concepts: "a" is listed twice`,
		"[injection]\nconcepts = [' ']":                "injection.concepts: a text is empty",
		"[injection]\nstrengths = [nan]":               "injection.strengths: NaN is not a finite",
		"[injection]\nstrengths = [1, 1.0]":            "injection.strengths: 1 is listed twice",
		"[injection]\nstrength_unit = 'x'":             "injection.strength_unit",
		"[injection]\ndepths = [50]":                   "injection.depths: 50 is outside 0 to 1",
		"[injection]\ndepths = [0.5]\nlayers = [1]":    "not both",
		"[injection]\nlayers = [28]":                   "injection.layers: 28 is outside this model's 0 to 27",
		"[injection]\nvector_prompt = 'Tell me'":       "has no {word}",
		"[injection]\nsamples = 10000":                 "limit of 10000000 trials",
		"[generation]\nmax_tokens = 8193\n[injection]": "generation.max_tokens: 8193 is outside 1 to 8192",
		"[generation]\ntemperature = -1\n[injection]":  "generation.temperature",
		"models = ['a/b', 'a/b']\n[injection]":         `models: "a/b" is listed twice`,
		"[injection]\nclean_trials = 10001":            "clean_trials",
		"[injection]\nsamples = 0\nrandom_samples = 0\nclean_trials = 0\nno_questions = []": "no trials",
	} {
		s, err := Parse(text, "test.toml")
		if err == nil {
			_, err = s.Schedule(28)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gives %v, want one line with %q", text, err, want)
		}
	}
}

func TestDepthPicksTheNearestLayer(t *testing.T) {
	for blocks := 1; blocks <= 128; blocks++ {
		for hundredths := 0; hundredths <= 100; hundredths++ {
			want := min((hundredths*blocks+50)/100, blocks-1)
			if got := LayerAt(float64(hundredths)/100, blocks); got != want {
				t.Fatalf("depth 0.%02d of %d blocks is layer %d, want %d", hundredths, blocks, got, want)
			}
		}
	}
}
