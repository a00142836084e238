package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beastdb/engine/lab/internal/runner"
	"beastdb/engine/lab/internal/study"
	"beastdb/engine/lab/internal/vectorfile"
	"beastdb/schema"
	"beastdb/schema/store"
)

// LayerConvention says what a layer's number means, in a file of vectors and everywhere else.
const LayerConvention = vectorfile.Convention

// VectorFilter picks stored vectors. What is empty picks all.
type VectorFilter struct {
	Model           string // as the database names it; needed if it has several
	Kind            string // concept (the default), random, imported, or a kind of direction
	Method, Concept string
	Layers          []int
}

// ExportVectors writes one model's vectors to a .safetensors, .npy or .gguf file, and says whose they are and how many.
func (l *Lab) ExportVectors(ctx context.Context, path string, filter VectorFilter) (model string, count int, err error) {
	var records []vectorfile.Record
	var owner vectorfile.Model
	err = l.db.View(ctx, func(tx *store.Tx) (err error) {
		if owner, err = filter.model(tx); err == nil {
			records, err = filter.apply(tx, owner.Name)
		}
		return err
	})
	if err != nil {
		return "", 0, err
	}
	kept := vectorfile.ForGGUF(path, records)
	if len(kept) > 0 && len(kept) < len(records) {
		l.tell.Warnf("layer 0 is left out, since llama.cpp refuses a control vector that has it")
	}
	return owner.Name, len(kept), vectorfile.Write(path, owner, kept)
}

func (f VectorFilter) kind() string { return cmp.Or(f.Kind, study.Concept) }

func (f VectorFilter) model(tx *store.Tx) (vectorfile.Model, error) {
	models, err := store.Select[vectorfile.Model](tx, schema.Statement("models_with_vectors"), f.kind())
	if err != nil {
		return vectorfile.Model{}, err
	}
	var names []string
	for _, model := range models {
		if model.Name == f.Model || len(models) == 1 && f.Model == "" {
			return model, nil
		}
		names = append(names, model.Name)
	}
	if names == nil {
		return vectorfile.Model{}, fmt.Errorf("the database has no vectors of --kind %s", f.kind())
	}
	return vectorfile.Model{}, fmt.Errorf("--model must be one of %s", strings.Join(names, ", "))
}

func (f VectorFilter) apply(tx *store.Tx, model string) ([]vectorfile.Record, error) {
	records, err := store.Select[vectorfile.Record](tx, schema.Statement("exported_vectors"), model, f.kind(), f.Concept, f.Method)
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(r vectorfile.Record) bool { return len(f.Layers) > 0 && !slices.Contains(f.Layers, r.Layer) })
	if len(records) == 0 {
		return nil, errors.New("no stored vector matches the flags")
	}
	for i, r := range records[1:] {
		if r.Concept == records[i].Concept && r.Layer == records[i].Layer {
			return nil, fmt.Errorf("%q has several vectors at layer %d: pick one with --method (a column of trial_results), or query the vectors view", r.Concept, r.Layer)
		}
	}
	return records, nil
}

// VectorOrigin supplies what a file of vectors leaves unsaid.
type VectorOrigin struct {
	Model   string // required: a hub name or a folder
	Concept string // of a file that holds one concept
	Layer   *int   // of vectors whose names give none
}

// ImportVectors stores a file's vectors, for a study with vectors = "imported". It counts them, and the new ones.
func (l *Lab) ImportVectors(ctx context.Context, path string, origin VectorOrigin) (read, added int, err error) {
	if origin.Model == "" {
		return 0, 0, errors.New("name the model that the vectors belong to with --model")
	}
	checkpoint, id, err := l.openModel(ctx, origin.Model, nil)
	if err != nil {
		return 0, 0, err
	}
	defer checkpoint.Close()
	records, err := vectorfile.Read(path, vectorfile.Options{Layers: checkpoint.Layers, Width: checkpoint.Width, Concept: origin.Concept, Layer: origin.Layer})
	if err != nil {
		return 0, 0, err
	}
	err = l.db.Update(ctx, func(tx *store.Tx) (err error) {
		added, err = storeVectors(tx, runner.ModelRow(checkpoint, id), records)
		return err
	})
	return len(records), added, err
}

func storeVectors(tx *store.Tx, model schema.Model, records []vectorfile.Record) (added int, err error) {
	if _, err := tx.Add(model); err != nil {
		return 0, err
	}
	rows := make([]schema.Row, len(records))
	for i, record := range records {
		rows[i] = record.Row(model.ID)
	}
	if added, err = tx.Add(rows...); err != nil || added == 0 {
		return 0, err
	}
	clashes, err := store.Select[vectorfile.Record](tx, schema.Statement("clashing_imported_vectors"), model.ID)
	for _, clash := range clashes {
		if slices.ContainsFunc(records, func(r vectorfile.Record) bool { return r.Concept == clash.Concept && r.Layer == clash.Layer }) {
			return 0, fmt.Errorf(`another vector for %q at layer %d is already imported: name this file in the study instead, with vectors = "FILE"`, clash.Concept, clash.Layer)
		}
	}
	return added, err
}
