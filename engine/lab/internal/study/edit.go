package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"beastdb/engine"
	"beastdb/engine/lab/internal/tomlfile"
)

// Instruments are what a conversation does to the residual stream, and reads from it, beside its injection. Their
// texts are templates, so that a factor can vary any of them. Sections embed it for its keys.
type Instruments struct {
	Edits       *[]EditKeys       `toml:"edits,omitempty"`
	Lens        *LensKeys         `toml:"lens,omitempty"`
	Projections *[]ProjectionKeys `toml:"projections,omitempty"`
	Residuals   *[]ResidualKeys   `toml:"residuals,omitempty"`
}

func (i Instruments) over(shared Instruments) Instruments {
	return Instruments{cmp.Or(i.Edits, shared.Edits), cmp.Or(i.Lens, shared.Lens), cmp.Or(i.Projections, shared.Projections), cmp.Or(i.Residuals, shared.Residuals)}
}

// EditKeys are an edit as a study file states it.
type EditKeys struct {
	Op     string `toml:"op"`
	Vector string `toml:"vector"`
	Scale  any    `toml:"scale,omitempty"`
	LayerKeys
	TokenKeys
}

// Edit is one of a trial's edits, at one layer or several.
type Edit struct {
	Op     string // a key of Ops
	Vector *Direction
	Scale  float64
	Layers Layers
	Tokens Tokens
}

// Ops are the operations, by the names that study files and the database use.
var Ops = map[string]engine.Op{"add": engine.Add, "project_out": engine.ProjectOut, "cap": engine.Cap, "replace": engine.Replace}

// noEdit as an edit's op or vector leaves the edit out, which gives a factor its control.
const noEdit = "none"

const maxEdits = 64 // of one trial

// String is part of the edit's protocol, so it never changes.
func (e Edit) String() string {
	return fmt.Sprintf("%s %s, scale %v, at %s, on %s", e.Op, e.Vector.Name, e.Scale, e.Layers, e.Tokens)
}

// equip gives a trial the script's edits and readouts.
func (s *script) equip(t *Trial, f *filler) (err error) {
	edits := orDefault(s.Edits, nil)
	if err := inRange("edits", len(edits), 0, maxEdits); err != nil {
		return err
	}
	for i, keys := range edits {
		edit, err := keys.read(f, s.directions)
		if err != nil {
			return fmt.Errorf("edits[%d].%w", i+1, err)
		}
		if edit.Vector != nil {
			t.Edits = append(t.Edits, edit)
		}
	}
	t.Readouts, err = s.readouts(f)
	return err
}

// read gives no vector for an edit that is left out.
func (k EditKeys) read(f *filler, directions Directions) (Edit, error) {
	op, errOp := f.fill("op", k.Op, elsewhere)
	vector, errVector := f.fill("vector", k.Vector, elsewhere)
	if err := firstError(errOp, errVector); err != nil || op == noEdit || vector == noEdit {
		return Edit{}, err
	}
	switch _, known := Ops[op]; {
	case !known:
		return Edit{}, fmt.Errorf("op: %q is not add, project_out, cap, replace or none", op)
	case k.Layers == nil && k.Depths == nil:
		return Edit{}, errors.New(`layers: give it or depths; "all" is every layer`)
	case k.Scale == nil && op == "cap":
		return Edit{}, errors.New("scale: a cap needs one, the most of the projection that it leaves")
	}
	direction, errVector := directions.find("vector", vector, f)
	scale, errScale := readScale(k.Scale, f)
	layers, errLayers := k.LayerKeys.read(f)
	tokens, errTokens := k.TokenKeys.read(f, AllTokens)
	return Edit{op, direction, scale, layers, tokens}, firstError(errVector, errScale, errLayers, errTokens)
}

func readScale(given any, f *filler) (float64, error) {
	if given == nil {
		return 1, nil
	}
	text, err := f.fill("scale", fmt.Sprint(given), elsewhere)
	if err != nil {
		return 0, err
	}
	scale, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(scale) <= math.MaxFloat32) {
		return 0, fmt.Errorf("scale: %.40q is not a finite number", text)
	}
	return cmp.Or(scale, 0), nil // -0 would hash as another trial
}

// spanKeys lists all that names a span.
func (i Instruments) spanKeys() (all []TokenKeys) {
	add := func(keys TokenKeys) {
		if keys.Span != "" {
			all = append(all, keys)
		}
	}
	for _, edit := range orDefault(i.Edits, nil) {
		add(edit.TokenKeys)
	}
	for _, projection := range orDefault(i.Projections, nil) {
		add(projection.TokenKeys)
	}
	for _, residual := range orDefault(i.Residuals, nil) {
		add(residual.TokenKeys)
	}
	return all
}

// Describe words a trial's edits.
func Describe(edits []Edit) string {
	texts := make([]string, len(edits))
	for i, edit := range edits {
		texts[i] = edit.String()
	}
	return strings.Join(texts, "; ")
}

// AddEdit takes the inside of an inline table, and leaves any copy of i as it was.
func (i *Instruments) AddEdit(keys string) error {
	var one struct {
		Edit EditKeys `toml:"edit"`
	}
	err := tomlfile.Decode([]byte("edit = {"+strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(keys), "{"), "}")+"}"), &one)
	i.Edits = new(append(slices.Clone(orDefault(i.Edits, nil)), one.Edit))
	return err
}
