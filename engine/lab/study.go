package lab

import (
	"fmt"

	"beastdb/engine/lab/internal/study"
)

// Study is a study file that has been read and checked.
type Study struct{ parsed *study.Study }

// Name is the study's own, or else its file's.
func (s *Study) Name() string { return s.parsed.Name }

// BuiltInStudies lists the names of the built-in studies.
func BuiltInStudies() []string { return study.BuiltIns() }

// BuiltInStudy gives the commented text of a built-in study.
func BuiltInStudy(name string) (string, error) { return study.BuiltIn(name) }

// LoadStudy reads a built-in study by its name, or else a TOML file. Any models take the place of the study's own:
// each is a hub name, a folder, or random:SHAPE for random weights.
func LoadStudy(name string, models ...string) (*Study, error) {
	parsed, err := study.Load(name)
	if err != nil {
		return nil, err
	}
	return onModels(parsed, name, models)
}

// ParseStudy is LoadStudy for a study's text. Its default name, and the paths in it, are those of a file at path.
func ParseStudy(text, path string, models ...string) (*Study, error) {
	parsed, err := study.Parse(text, path)
	if err != nil {
		return nil, fmt.Errorf("study %s: %w", path, err)
	}
	return onModels(parsed, path, models)
}

func onModels(s *study.Study, name string, models []string) (*Study, error) {
	if len(models) > 0 {
		s.Models = models
	}
	if len(s.Models) == 0 {
		return nil, fmt.Errorf("study %s names no model; give one with --model", name)
	}
	if err := s.ReadPrimary(); err != nil {
		return nil, fmt.Errorf("study %s: primary_queries: %w", name, err)
	}
	return &Study{s}, nil
}
