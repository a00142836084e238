package study

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"
)

// The framing test's setting where neither the file nor an injection run gives one.
const (
	defaultDepth    = 0.67
	defaultStrength = 4.0
)

// Best is the best setting of an injection run, or the setting of a framing test that has been begun.
type Best struct {
	ModelID  string  `db:"model_id"`
	Layer    int     `db:"layer"`
	Strength float64 `db:"strength"`
	// Design is the run's, as Study.Design gave it.
	Design string `db:"design"`
	// Choosers are the concepts on which the setting was chosen, and Others the run's other ones.
	Choosers []string `db:"choosers"`
	Others   []string `db:"others"`
	// Source says which run this was, for the record.
	Source string `db:"source"`
	// Unfinished says how far an injection run has got, if not to its end.
	Unfinished string `db:"unfinished"`
	// Begun marks an unfinished run of this very study, of which only Design counts.
	Begun bool `db:"begun"`
}

// SeeksBest says whether the study leaves the framing test's setting to an earlier injection run.
// One that runs an injection itself does not: a resumed run would find another best setting.
func (s *Study) SeeksBest() bool {
	f := s.Framing
	return f != nil && f.Depth == nil && f.Layer == nil && f.Strength == nil && s.Injection == nil
}

// Pin gives a copy of the study whose framing test has its setting, and says where that came from: the file, or
// else its own unfinished run, or else the first of the injection runs that suits the file's vectors and concepts, or else the default.
func (s *Study) Pin(runs []Best) (*Study, error) {
	if s.Framing == nil {
		return s, nil
	}
	pinned, f := *s, *s.Framing
	pinned.Framing = &f
	placed := f.Depth != nil || f.Layer != nil
	switch {
	case placed && f.Strength != nil:
		f.SettingSource = cmp.Or(f.SettingSource, "the study file")
		return &pinned, nil
	case placed:
		f.SettingSource = "the study file, with the default strength"
	case f.Strength != nil:
		f.SettingSource = "the study file, with the default depth"
	case s.Injection != nil:
		f.SettingSource = "the default; to take the best setting, run [injection] first and [framing] as a study of its own"
	case len(runs) > 0 && runs[0].Begun:
		return &pinned, f.resume(runs[0].Design)
	case len(runs) == 0:
		f.SettingSource = "the default, since the database has no best setting for this model"
	default:
		f.SettingSource = "the default, since no injection run has this study's vectors and holds out any of its concepts"
		for _, run := range runs {
			taken, err := f.take(run)
			if taken && run.Unfinished != "" {
				return nil, fmt.Errorf("%s, so its best setting may change: finish or exclude it, or give framing.layer and framing.strength", run.Unfinished)
			}
			if taken || err != nil {
				return &pinned, err
			}
		}
	}
	if !placed {
		f.Depth = new(defaultDepth)
	}
	f.Strength = new(orDefault(f.Strength, defaultStrength))
	return &pinned, nil
}

// storedSection is what a setting takes from a section of a run's design.
type storedSection struct {
	Prompt   string   `json:"vector_prompt"`
	Baseline []string `json:"baseline"`
	Import   string   `json:"vectors"`
	Unit     string   `json:"strength_unit"`
	Concepts []string `json:"concepts"`
	Depth    *float64 `json:"depth"`
	Layer    *int     `json:"layer"`
	Strength *float64 `json:"strength"`
	Source   string   `json:"setting_source"`
}

// resume keeps the setting that the study was begun with, whatever has been run since.
func (f *Framing) resume(begun string) error {
	var design struct {
		Framing storedSection `json:"framing"`
	}
	if err := json.Unmarshal([]byte(begun), &design); err != nil {
		return fmt.Errorf("reading the design of the unfinished run: %w", err)
	}
	ran := design.Framing
	f.Prompt, f.Baseline, f.Import, f.StrengthUnit, f.Concepts = ran.Prompt, ran.Baseline, ran.Import, ran.Unit, ran.Concepts
	f.Depth, f.Layer, f.Strength, f.SettingSource = ran.Depth, ran.Layer, ran.Strength, ran.Source
	return nil
}

// take adopts a run's setting, if it suits. A strength means nothing without its vectors and unit, so those come
// too, but never over values that the file has changed.
func (f *Framing) take(run Best) (bool, error) {
	var design struct {
		Injection storedSection `json:"injection"`
	}
	if err := json.Unmarshal([]byte(run.Design), &design); err != nil {
		return false, fmt.Errorf("reading the design of %s: %w", run.Source, err)
	}
	builtIn, err := Load("framing")
	if err != nil {
		return false, err
	}
	ran, usual := design.Injection, builtIn.Framing
	recipe := func(v Vectors, unit string) string { return Hash(v.Prompt, v.Baseline, v.Import, unit) }
	vectors, own := Vectors{Prompt: ran.Prompt, Baseline: ran.Baseline, Import: ran.Import}, recipe(f.Vectors, f.StrengthUnit)
	if own == recipe(vectors, ran.Unit) {
		vectors = f.Vectors
	} else if own != recipe(usual.Vectors, usual.StrengthUnit) || ran.Import != "" && ran.Import != Stored {
		return false, nil // a file of vectors lies beside the other study, wherever that was
	}

	offered := f.Concepts
	if slices.Equal(offered, usual.Concepts) {
		offered = run.Others
	}
	var concepts []string
	for _, word := range offered {
		if !slices.Contains(run.Choosers, word) && !slices.Contains(concepts, word) {
			concepts = append(concepts, word)
		}
	}
	if len(concepts) == 0 {
		return false, nil
	}
	f.Concepts, f.Vectors, f.StrengthUnit = concepts, vectors, ran.Unit
	f.Layer, f.Strength, f.SettingSource = &run.Layer, &run.Strength, run.Source
	return true, nil
}

// Setting words the pinned setting and its source.
func (f *Framing) Setting() string {
	place := fmt.Sprintf("depth %v", orDefault(f.Depth, defaultDepth))
	if f.Layer != nil {
		place = fmt.Sprintf("layer %d", *f.Layer)
	}
	return fmt.Sprintf("%s, strength %v (%s), %d concepts, from %s",
		place, orDefault(f.Strength, defaultStrength), f.StrengthUnit, len(f.Concepts), f.SettingSource)
}

// PinnedText is the study file with what Pin decided written in, so that it runs alike beside any database.
func (s *Study) PinnedText() (string, error) {
	if s.Framing == nil {
		return s.Text, nil
	}
	section, err := toml.Marshal(Study{Framing: s.Framing})
	if err != nil {
		return "", err
	}
	var keys, pinned map[string]any
	if err := firstError(toml.Unmarshal([]byte(s.Text), &keys), toml.Unmarshal(section, &pinned)); err != nil {
		return "", err
	}
	maps.Copy(keys, map[string]any{"name": s.Name, "framing": pinned["framing"]})
	text, err := toml.Marshal(keys)
	return string(text), err
}
