package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/engine/lab/internal/vectorfile"
	"beastdb/schema"
	"beastdb/schema/store"
)

// A course is a direction on one model. Concept directions are in banks, and random ones are drawn for each trial.
type course struct {
	*study.Direction
	// layers are those that the plan needs, and wanted those that its missing trials do.
	layers, wanted map[int]bool
	// identity hashes all that goes into its vectors: the tokens that are read, or the components that are given.
	identity string
	vectors  map[int]*schema.Vector
}

func (c *course) isGiven() bool { return c.Kind == study.File || c.Kind == study.Probe }

// source gives the direction that a random one is like, and any other as it is.
func source(d *study.Direction) *study.Direction { return cmp.Or(d.Liked, d) }

func (t *task) wordOf(d *study.Direction) string {
	if d.Name == study.OtherWord {
		return t.Words.Other
	}
	return t.Words.Own
}

// planDirections notes the vectors that a task needs.
func (p *Plan) planDirections(t *task) error {
	for _, s := range t.sites() {
		if s.direction == nil {
			continue
		}
		d, layer := source(s.direction), s.direction.SourceLayer(s.layer, p.Checkpoint.Layers)
		switch {
		case layer < 0 || layer >= p.Checkpoint.Layers:
			return fmt.Errorf("directions.%s.layer: %d is outside this model's 0 to %d", d.Name, layer, p.Checkpoint.Layers-1)
		case d.Kind == study.Concept:
			p.need(t.Words.Vectors, slot{t.wordOf(d), layer})
		case p.courses[d.Key] == nil:
			p.courses[d.Key] = &course{Direction: d, layers: map[int]bool{layer: true}}
		default:
			p.courses[d.Key].layers[layer] = true
		}
	}
	return nil
}

// checkCourse finds what faults it can without the weights or the database.
func (p *Plan) checkCourse(c *course) error {
	tokens, err := p.prompts.tokensOf(c.Direction)
	for _, prompt := range tokens[:min(len(tokens), len(c.Prompts))] {
		p.positions = max(p.positions, len(prompt))
	}
	if c.Kind == study.File {
		err = c.readFile(p.Checkpoint, "")
	}
	if err != nil {
		return fmt.Errorf("directions.%s: %w", c.Name, err)
	}
	return nil
}

// tokensOf gives the tokens of each of a direction's prompts, or the first of each of its words.
func (p *prompts) tokensOf(d *study.Direction) (all [][]int32, err error) {
	for _, conversation := range d.Prompts {
		read, _, err := p.read(conversation)
		if err != nil {
			return nil, err
		}
		all = append(all, read.Tokens)
	}
	if d.Kind != study.LensDirection {
		return all, nil
	}
	for _, word := range slices.Concat(d.Positive, d.Negative) {
		token, _, err := p.firstToken(word)
		if err != nil {
			return nil, err
		}
		all = append(all, []int32{token})
	}
	return all, nil
}

func (r *run) openCourse(ctx context.Context, c *course) error {
	c.wanted, c.vectors = map[int]bool{}, map[int]*schema.Vector{}
	tokens, err := r.prompts.tokensOf(c.Direction)
	c.identity = study.Hash(r.ModelID, c.Kind, tokens, len(c.Positive))
	switch c.Kind {
	case study.File:
		err = c.readFile(r.Checkpoint, r.ModelID)
	case study.Probe:
		err = r.readProbe(ctx, c)
	}
	if err != nil {
		return fmt.Errorf("directions.%s: %w", c.Name, err)
	}
	return nil
}

func (c *course) readFile(checkpoint *engine.Checkpoint, modelID string) error {
	records, err := vectorfile.Read(c.Path, vectorfile.Options{Layers: checkpoint.Layers, Width: checkpoint.Width, Unnamed: c.Name})
	if err != nil {
		return err
	}
	byConcept := map[string][]vectorfile.Record{}
	for _, record := range records {
		byConcept[record.Concept] = append(byConcept[record.Concept], record)
	}
	if c.Concept != "" || len(byConcept) > 1 {
		records = byConcept[c.Concept]
	}
	if records == nil {
		names := slices.Sorted(maps.Keys(byConcept))
		return fmt.Errorf("set concept to one of the %d in %s, such as %q", len(names), c.File, names[:min(len(names), 8)])
	}
	return c.adopt(records, modelID)
}

func (r *run) readProbe(ctx context.Context, c *course) error {
	var records []vectorfile.Record
	err := r.view(ctx, func(tx *store.Tx) (err error) {
		if len(records) == 0 {
			records, err = store.Select[vectorfile.Record](tx, schema.Statement("probe_directions"), r.ModelID, c.Probe)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case len(records) == 0:
		return fmt.Errorf("the database has no %s probe for this model: run the sentience study in it first", c.Probe)
	case slices.ContainsFunc(records, func(record vectorfile.Record) bool { return record.Concept != records[0].Concept }):
		return fmt.Errorf("the database has %s probes from several sentience studies of this model: exclude all but one", c.Probe)
	}
	return c.adopt(records, r.ModelID)
}

// adopt takes vectors that are given, and so go by their content.
func (c *course) adopt(records []vectorfile.Record, modelID string) error {
	c.vectors = map[int]*schema.Vector{}
	contents := map[int]string{}
	for _, record := range records {
		contents[record.Layer] = record.SHA256()
		recipe := asJSON(map[string]string{"kind": c.Kind, "probe": c.Probe, "sha256": contents[record.Layer]})
		c.vectors[record.Layer] = c.row(study.Hash(modelID, c.Name, recipe, record.Layer), modelID, record.Layer, recipe, record.Components)
	}
	c.identity = study.Hash(contents)
	for _, layer := range slices.Sorted(maps.Keys(c.layers)) {
		if c.vectors[layer] == nil {
			return fmt.Errorf("it is needed at layer %d, and has only layers %v; name those, or give it a layer whose vector serves at all",
				layer, slices.Sorted(maps.Keys(c.vectors)))
		}
		if c.vectors[layer].Norm == 0 {
			return fmt.Errorf("it is zero at layer %d", layer)
		}
	}
	return nil
}

func (c *course) row(id, modelID string, layer int, recipe string, components []float32) *schema.Vector {
	return &schema.Vector{
		ID: id, ModelID: modelID, Kind: c.Kind, Concept: c.Name, Layer: layer, Recipe: recipe, Norm: engine.Norm(components), Components: components,
	}
}

func (c *course) id(layer int) string {
	if c.isGiven() {
		return c.vectors[layer].ID
	}
	return study.Hash(c.identity, c.Name, layer)
}

// directionID names the vector that serves at a layer. A random one is fresh for each word, item and sample, and is the
// same under every condition, wording and dose, so that those can be compared in pairs.
func (r *run) directionID(t *task, d *study.Direction, layer int) (string, error) {
	layer = d.SourceLayer(layer, r.Checkpoint.Layers)
	switch d.Kind {
	case study.Concept:
		return r.banks[t.Words.Vectors].conceptID(slot{t.wordOf(d), layer})
	case study.Random:
		liked, err := r.directionID(t, d.Liked, layer)
		return study.Hash(study.Random, d.Name, liked, r.study.Seed, cmp.Or(t.Labels["word"], t.Concept), t.Item, t.Sample), err
	}
	return r.courses[d.Key].id(layer), nil
}

// directionIdentity says how a direction is made. It is the same for every trial, and for every model that it can serve.
func (r *run) directionIdentity(t *task, d *study.Direction) string {
	switch d.Kind {
	case study.Concept:
		return r.banks[t.Words.Vectors].identity
	case study.Random:
		return study.Random + r.directionIdentity(t, d.Liked)
	case study.File, study.Probe:
		return d.Recipe + r.courses[d.Key].identity
	}
	return d.Recipe
}

func (r *run) wantDirections(t *task) {
	for _, s := range t.sites() {
		if s.direction == nil {
			continue
		}
		d, layer := source(s.direction), s.direction.SourceLayer(s.layer, r.Checkpoint.Layers)
		if d.Kind == study.Concept {
			r.wanted[r.banks[t.Words.Vectors]][slot{t.wordOf(d), layer}] = true
		} else {
			r.courses[d.Key].wanted[layer] = true
		}
	}
}

// siteVectors has one for each of the task's sites, nil for a kept residual.
func (r *run) siteVectors(t *task) (vectors []*schema.Vector) {
	drawn := map[string]*schema.Vector{}
	for _, s := range t.sites() {
		var vector *schema.Vector
		if s.direction != nil {
			vector = r.madeVector(t, source(s.direction), s.direction.SourceLayer(s.layer, r.Checkpoint.Layers))
		}
		if s.direction != nil && s.direction.Kind == study.Random {
			id, _ := r.directionID(t, s.direction, s.layer) // identify has had it
			if drawn[id] == nil {
				drawn[id] = randomLike(vector, id)
			}
			vector = drawn[id]
		}
		vectors = append(vectors, vector)
	}
	return vectors
}

func (r *run) madeVector(t *task, d *study.Direction, layer int) *schema.Vector {
	if d.Kind == study.Concept {
		return r.banks[t.Words.Vectors].vectors[slot{t.wordOf(d), layer}]
	}
	return r.courses[d.Key].vectors[layer]
}
