package study

import (
	"fmt"
	"slices"
	"strings"

	"beastdb/engine"
)

// LensKeys ask for the logit lens: always of yes and no, and also of Words and of the Top likeliest tokens.
type LensKeys struct {
	LayerKeys
	Words []string `toml:"words,omitempty"`
	Top   int      `toml:"top,omitempty"`
}

// ProjectionKeys ask for the residual's projection on a direction.
type ProjectionKeys struct {
	Vector string `toml:"vector"`
	LayerKeys
	TokenKeys
}

// ResidualKeys ask to keep the residual.
type ResidualKeys struct {
	LayerKeys
	TokenKeys
}

// Readouts are what is recorded of a trial's residual stream. They are no part of its id.
type Readouts struct {
	Lens  *Lens
	Reads []Read
}

// Lens is LensKeys with their slots filled in. Its words are in lower case.
type Lens struct {
	Layers Layers
	Words  []string
	Top    int
}

// Read is a projection on Vector, or without one, the residual itself.
type Read struct {
	Vector *Direction
	Layers Layers
	Tokens Tokens
}

const (
	maxReads     = 64 // of each kind, in one trial
	maxLensWords = 256
)

func (s *script) readouts(f *filler) (r Readouts, err error) {
	if s.Lens != nil {
		if r.Lens, err = s.Lens.read(f); err != nil {
			return r, fmt.Errorf("lens.%w", err)
		}
	}
	projections, residuals := orDefault(s.Projections, nil), orDefault(s.Residuals, nil)
	if err := firstError(inRange("projections", len(projections), 0, maxReads), inRange("residuals", len(residuals), 0, maxReads)); err != nil {
		return r, err
	}
	for i, keys := range projections {
		read, err := keys.read(f, s.directions)
		if err != nil {
			return r, fmt.Errorf("projections[%d].%w", i+1, err)
		}
		r.Reads = append(r.Reads, read)
	}
	for i, keys := range residuals {
		read, err := keys.read(f)
		if err != nil {
			return r, fmt.Errorf("residuals[%d].%w", i+1, err)
		}
		r.Reads = append(r.Reads, read)
	}
	return r, nil
}

func (k LensKeys) read(f *filler) (*Lens, error) {
	layers, err := k.LayerKeys.read(f)
	lens := &Lens{Layers: layers, Top: k.Top}
	err = firstError(err, inRange("top", k.Top, 0, engine.MaxTopK), inRange("words", len(k.Words), 0, maxLensWords))
	for _, template := range k.Words {
		word, unfilled := f.fill("words", template, elsewhere)
		word = strings.ToLower(word)
		err = firstError(err, unfilled, tidyText("words", &word))
		if !slices.Contains(lens.Words, word) {
			lens.Words = append(lens.Words, word)
		}
	}
	return lens, err
}

func (k ProjectionKeys) read(f *filler, directions Directions) (Read, error) {
	name, errName := f.fill("vector", k.Vector, elsewhere)
	direction, errVector := directions.find("vector", name, f)
	read, err := ResidualKeys{k.LayerKeys, k.TokenKeys}.read(f)
	read.Vector = direction
	return read, firstError(errName, errVector, err)
}

func (k ResidualKeys) read(f *filler) (Read, error) {
	layers, errLayers := k.LayerKeys.read(f)
	tokens, errTokens := k.TokenKeys.read(f, LastToken)
	return Read{Layers: layers, Tokens: tokens}, firstError(errLayers, errTokens)
}

// Describe words each readout.
func (r Readouts) Describe() (texts []string) {
	if r.Lens != nil {
		text := fmt.Sprintf("the lens at %s, for %s", r.Lens.Layers, strings.Join(append([]string{"yes", "no"}, r.Lens.Words...), ", "))
		if r.Lens.Top > 0 {
			text += fmt.Sprintf(" and the top %d tokens", r.Lens.Top)
		}
		texts = append(texts, text)
	}
	for _, read := range r.Reads {
		what := "the residual"
		if read.Vector != nil {
			what = "the projection on " + read.Vector.Name
		}
		texts = append(texts, fmt.Sprintf("%s at %s, on %s", what, read.Layers, read.Tokens))
	}
	return texts
}
