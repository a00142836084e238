package runner

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/engine/lab/internal/vectorfile"
	"beastdb/schema"
)

// A bank holds one model's concept vectors from one source, and draws their random controls.
type bank struct {
	source  *study.Vectors
	modelID string
	// identity names the source, and is the same for every model that it can serve.
	identity string
	// recipes hashes, for each concept, all that goes into its vectors. Imported ones have none.
	recipes map[string]string
	vectors map[slot]*schema.Vector
	// directions has a concept's vector of every layer, where there is one for each.
	directions map[string][][]float32
}

type slot struct {
	concept string
	layer   int
}

func conceptsOf(slots map[slot]bool) (concepts []string) {
	for at := range slots {
		concepts = append(concepts, at.concept)
	}
	slices.Sort(concepts)
	return slices.Compact(concepts)
}

func (p *Plan) openBank(source *study.Vectors, modelID string, imported []vectorfile.Record) (*bank, error) {
	b := &bank{
		source: source, modelID: modelID,
		recipes: map[string]string{}, vectors: map[slot]*schema.Vector{}, directions: map[string][][]float32{},
	}
	switch source.Import {
	case "":
		return b, b.describe(&p.prompts, conceptsOf(p.slots[source]))
	case study.Stored:
		// A database has one imported vector for a concept and layer, so importing more changes no trial.
		b.adopt(imported, p.Checkpoint.Layers)
		b.identity = study.Stored
		return b, nil
	default:
		records, err := vectorfile.Read(source.Path, vectorfile.Options{Layers: p.Checkpoint.Layers, Width: p.Checkpoint.Width})
		b.adopt(records, p.Checkpoint.Layers)
		return b, err
	}
}

// baseline is sorted, so that the order of the list changes neither an id nor a bit of the mean.
func (b *bank) baseline() []string { return slices.Sorted(slices.Values(b.source.Baseline)) }

func (b *bank) describe(p *prompts, concepts []string) error {
	b.identity = study.Hash(b.source.Prompt, b.baseline())
	var baseline [][]int32
	for _, word := range b.baseline() {
		read, _, err := p.read(b.source.Conversation(word))
		if err != nil {
			return err
		}
		baseline = append(baseline, read.Tokens)
	}
	shared := study.Hash(b.modelID, baseline)
	for _, concept := range concepts {
		read, _, err := p.read(b.source.Conversation(concept))
		if err != nil {
			return err
		}
		b.recipes[concept] = study.Hash(shared, concept, read.Tokens)
	}
	return nil
}

func (b *bank) adopt(records []vectorfile.Record, layers int) {
	var ids []string
	for _, record := range records {
		row := record.Row(b.modelID)
		b.vectors[slot{record.Concept, record.Layer}], ids = &row, append(ids, row.ID)
		if b.directions[record.Concept] == nil {
			b.directions[record.Concept] = make([][]float32, layers)
		}
		b.directions[record.Concept][record.Layer] = record.Components
	}
	maps.DeleteFunc(b.directions, func(_ string, byLayer [][]float32) bool {
		return slices.ContainsFunc(byLayer, func(vector []float32) bool { return vector == nil })
	})
	slices.Sort(ids)
	b.identity = study.Hash(ids)
}

func (b *bank) conceptID(at slot) (string, error) {
	if b.source.Import == "" {
		return study.Hash(study.Concept, b.recipes[at.concept], at.layer), nil
	}
	if vector := b.vectors[at]; vector != nil {
		return vector.ID, nil
	}
	concepts, layers := map[string]bool{}, map[int]bool{}
	for held := range b.vectors {
		concepts[held.concept], layers[held.layer] = true, true
	}
	words := slices.Sorted(maps.Keys(concepts))
	return "", fmt.Errorf("vectors = %q has none for %q at layer %d; set concepts and layers to what it has for this model: %d concepts %q at layers %v",
		b.source.Import, at.concept, at.layer, len(words), words[:min(len(words), 8)], slices.Sorted(maps.Keys(layers)))
}

// vectorID hashes a recipe, so it needs no model run. A random vector is the same in every arm and
// experiment, so that only the wording differs between them.
func (b *bank) vectorID(t *task, seed int64) (string, error) {
	id, err := b.conceptID(slot{t.Concept, t.Push.Layer})
	if t.Condition == study.Random {
		id = study.Hash(study.Random, id, seed, t.Push.Strength, t.Sample)
	}
	return id, err
}

func (b *bank) vector(t *task) *schema.Vector {
	concept := b.vectors[slot{t.Concept, t.Push.Layer}]
	if t.Condition != study.Random {
		return concept
	}
	return randomLike(concept, t.vectorID)
}

// randomLike draws a Gaussian direction with the norm of another vector.
func randomLike(concept *schema.Vector, id string) *schema.Vector {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(id))))
	components := make([]float32, len(concept.Components))
	for i := range components {
		components[i] = float32(random.NormFloat64())
	}
	scale := concept.Norm / engine.Norm(components)
	for i := range components {
		components[i] = float32(float64(components[i]) * scale)
	}
	return &schema.Vector{
		ID: id, ModelID: concept.ModelID, Kind: study.Random, Concept: concept.Concept, Layer: concept.Layer,
		Recipe: asJSON(map[string]string{"direction": "gaussian", "norm_of": concept.ID}),
		Norm:   engine.Norm(components), Components: components,
	}
}

// asJSON is for values that hold only text, which always encodes.
func asJSON[T map[string]string | map[string]any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
