package study

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"beastdb/engine/lab/internal/tomlfile"
)

//go:embed builtin/*.toml
var builtIns embed.FS

// BuiltIns lists the names of the built-in studies.
func BuiltIns() (names []string) {
	files, _ := builtIns.ReadDir("builtin") // embedded, so it is there
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	return names
}

// BuiltIn gives the commented text of a built-in study.
func BuiltIn(name string) (string, error) {
	text, err := builtIns.ReadFile("builtin/" + name + ".toml")
	if err != nil {
		return "", fmt.Errorf("no built-in study is called %q; they are %s", name, strings.Join(BuiltIns(), ", "))
	}
	return string(text), nil
}

// Load reads a built-in study by its name, or else a TOML file.
func Load(name string) (*Study, error) {
	text, err := BuiltIn(name)
	if err != nil {
		text, err = readText(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("study %s is neither a file nor built in (%s)", name, strings.Join(BuiltIns(), ", "))
	}
	var s *Study
	if err == nil {
		s, err = Parse(text, name)
	}
	if err != nil {
		return nil, fmt.Errorf("study %s: %w", name, err)
	}
	return s, nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator)), maxFileBytes+1))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return "", errors.New("it is not UTF-8; save it with that encoding")
	}
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("it is over the limit of %d MB", maxFileBytes>>20)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// Parse reads the text of the study file at path.
func Parse(text, path string) (*Study, error) {
	// Decoded alone first, so that a fault's line is one of the user's.
	if err := tomlfile.Decode([]byte(text), &Study{}); err != nil {
		return nil, err
	}
	var keys map[string]any
	if err := toml.Unmarshal([]byte(text), &keys); err != nil {
		return nil, err
	}
	if err := fillDefaults(keys); err != nil {
		return nil, err
	}
	filled, err := toml.Marshal(keys)
	if err != nil {
		return nil, err
	}
	s := &Study{Name: strings.TrimSuffix(filepath.Base(path), ".toml"), Text: text, folder: filepath.Dir(path)}
	if err := toml.Unmarshal(filled, s); err != nil {
		return nil, err
	}
	for i, model := range s.Models {
		if info, err := os.Stat(s.path(model)); err == nil && info.IsDir() && model != "" {
			s.Models[i] = s.path(model)
		}
	}
	return s, s.Validate()
}

// path finds a file that the study names.
func (s *Study) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.folder, name)
}

// rivals are pairs of keys that say the same thing. Giving one drops the other's default.
var rivals = map[string]string{"depths": "layers", "layers": "depths", "depth": "layer", "layer": "depth"}

func fillDefaults(keys map[string]any) error {
	common := builtInKeys("injection")
	top := map[string]any{"seed": common["seed"], "models": common["models"], "generation": map[string]any{}}
	if err := fillTable("", keys, top); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		table, isTable := keys[key].(map[string]any)
		if !isTable {
			continue
		}
		defaults, found := builtInKeys(key)[key].(map[string]any)
		if !found {
			defaults, _ = common[key].(map[string]any)
		}
		if key == "framing" {
			defaults = merged(borrow("no_questions"), defaults)
		}
		if err := fillTable(key+".", table, defaults); err != nil {
			return err
		}
	}
	experiments, _ := keys["experiments"].(map[string]any)
	return fillExperiments(experiments)
}

// borrow gives the defaults of [injection] that every injecting section shares, and those of any more keys.
func borrow(more ...string) map[string]any {
	defaults, _ := builtInKeys("injection")["injection"].(map[string]any)
	shared := append([]string{"concepts", "baseline", "vector_prompt", "strength_unit"}, more...)
	maps.DeleteFunc(defaults, func(key string, _ any) bool { return !slices.Contains(shared, key) })
	return defaults
}

func fillTable(prefix string, table, defaults map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		// The decoder ignores case, which would leave the key and its default to compete.
		if key != strings.ToLower(key) {
			return fmt.Errorf("unknown key %s%s; keys are in lower case", prefix, key)
		}
		if rival, has := rivals[key]; has && table[rival] != nil {
			return fmt.Errorf("%s%s: give it or %s, not both", prefix, key, rival)
		}
	}
	for key, value := range defaults {
		if rival, has := rivals[key]; table[key] == nil && (!has || table[rival] == nil) {
			table[key] = value
		}
	}
	return nil
}

// builtInKeys is empty if there is no such study. A test holds that every built-in study parses.
func builtInKeys(name string) (keys map[string]any) {
	text, _ := BuiltIn(name)
	_ = toml.Unmarshal([]byte(text), &keys)
	return keys
}
