package importer

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"beastdb/engine"
	"beastdb/engine/lab/internal/build"
	"beastdb/engine/lab/internal/grade"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Summary says what an import did.
type Summary struct {
	Rows, NewTrials, NewLabels int
	Grader                     string // of the labels; empty if the file has none
	Warnings                   []string
}

// A saving is a file on its way into the database.
type saving struct {
	*File
	Summary
	tx    *store.Tx
	run   schema.Run
	rules *grade.Rules
	// stored has, by position, the id of each row that an earlier import brought.
	stored map[int]string
	models map[string]string // name to id

	rows      []schema.Row
	relabels  []schema.Verdict // of stored trials
	textBytes int
}

// Save stores the file, all or nothing, with the scorer's verdicts, and its own labels under the grader's name.
// Unless empty, overlap says whether rows that equal an earlier import's are the same trials or separate ones.
func (f *File) Save(ctx context.Context, db *store.DB, grader, overlap string) (Summary, error) {
	switch {
	case strings.HasPrefix(grader, "rules"):
		return Summary{}, errors.New(`--grader cannot start with "rules", which marks phrase scorers`)
	case grader != "" && !f.labelled:
		return Summary{}, fmt.Errorf("--grader is given, but %s has no labels: map one with --column detects=COLUMN", f.name)
	case !slices.Contains([]string{"", same, separate}, overlap):
		return Summary{}, fmt.Errorf("--overlap %q: choose %s or %s", overlap, same, separate)
	}
	s := &saving{File: f, Summary: Summary{Rows: f.count, Warnings: f.warnings}, rules: grade.DefaultRules(), models: map[string]string{}}
	if f.labelled {
		s.Grader = cmp.Or(grader, "imported@"+f.sha256[:8])
	}
	s.run = schema.Run{
		ID: strings.ToLower(rand.Text()), Kind: "import", Name: f.name, StartedAt: time.Now().UTC(), StudyText: f.mapping.String(),
		DesignSHA256: f.sha256, PlannedTrials: new(int64(f.count)), Scorer: s.rules.Grader().Name, Version: build.Version,
	}
	err := db.Update(ctx, func(tx *store.Tx) error {
		s.tx = tx
		if err := tx.LimitMemory(2 << 30); err != nil { // so that a file at the limit fits in 4 GB
			return err
		}
		separateFrom, err := s.compareWithEarlier(ctx, overlap)
		if err != nil {
			return err
		}
		s.NewTrials = f.count - len(s.stored)
		if err := s.addRecords(ctx); err != nil || s.NewTrials == 0 {
			return err
		}
		return s.addRun(separateFrom)
	})
	return s.Summary, err
}

func hash(parts ...any) string {
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode(parts) // of strings and finite numbers
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func (s *saving) modelOf(r record) string { return cmp.Or(r.Model, "unknown ("+s.name+")") }

// trialOf gives an id that covers the file and all that was read from it, so another mapping makes wholly other trials.
func (s *saving) trialOf(at int, r record) schema.Trial {
	model := s.modelOf(r)
	if s.models[model] == "" {
		s.models[model] = hash("import", model)
	}
	trial := schema.Trial{
		ID: hash(s.sha256, s.content, at)[:32], RunID: s.run.ID, ModelID: s.models[model], Experiment: cmp.Or(r.Experiment, "injection"),
		Arm: r.Arm, Method: r.Method, Protocol: protocolOf(r),
		Condition: r.Condition, Concept: r.Concept, Layer: r.Layer, Strength: r.Strength, Reply: r.Reply,
	}
	if r.Question != "" {
		trial.PromptID = hash("import", r.Question)[:32]
	}
	return trial
}

func (s *saving) addRecords(ctx context.Context) error {
	if s.labelled {
		if _, err := grade.AddChanged(s.tx, schema.Grader{Name: s.Grader, Kind: "import"}, nil); err != nil {
			return err
		}
	}
	err := s.eachRecord(ctx, func(at int, r record) error {
		id, isStored := s.stored[at]
		if !isStored {
			id = s.addTrial(at, r)
		} else if s.NewTrials > 0 {
			s.rows = append(s.rows, schema.TrialRequest{RunID: s.run.ID, TrialID: id, Made: true})
		}
		label := schema.Verdict{
			TrialID: id, Grader: s.Grader, GradedAt: s.run.StartedAt, Status: "graded",
			Coherent: r.coherent, Detects: r.detects, Names: r.names, Guess: r.guess, TargetWord: r.Concept,
		}
		switch {
		case !r.isLabelled():
		case isStored:
			s.relabels = append(s.relabels, label)
		default:
			s.rows, s.NewLabels = append(s.rows, label), s.NewLabels+1
		}
		return s.flush(false)
	})
	if err != nil {
		return err
	}
	return s.flush(true)
}

func (s *saving) addTrial(at int, r record) (id string) {
	trial, target := s.trialOf(at, r), r.Concept
	if r.Condition == "none" || r.Condition == "random" {
		trial.Decoy = grade.Decoy(fmt.Sprint(s.content, at), s.concepts, r.Concept)
		target = trial.Decoy
	}
	s.rows = append(s.rows, trial)
	if r.Question != "" {
		messages, _ := json.Marshal([]engine.Message{{Role: "user", Content: r.Question}})
		s.rows, s.textBytes = append(s.rows, schema.Prompt{ID: trial.PromptID, Messages: string(messages)}), s.textBytes+len(messages)
	}
	if r.Reply != nil {
		verdict := s.rules.Verdict(trial.ID, grade.Reply{Question: r.Question, Text: *r.Reply, Target: target})
		s.rows, s.textBytes = append(s.rows, verdict), s.textBytes+len(*r.Reply)
	}
	return trial.ID
}

// flush adds the rows at hand once there are many, so that memory does not grow with the file.
func (s *saving) flush(last bool) error {
	const mostRows, mostBytes = 50_000, 16 << 20
	if !last && len(s.rows)+len(s.relabels) < mostRows && s.textBytes < mostBytes {
		return nil
	}
	_, err := s.tx.Add(s.rows...)
	if err == nil && s.relabels != nil {
		var changed int
		changed, err = grade.AddChanged(s.tx, schema.Grader{Name: s.Grader, Kind: "import"}, s.relabels)
		s.NewLabels += changed
	}
	s.rows, s.relabels, s.textBytes = nil, nil, 0
	return err
}

func (s *saving) addRun(separateFrom []string) error {
	design, err := json.Marshal(struct {
		Content      string   `json:"content_sha256"`
		SeparateFrom []string `json:"separate_from,omitempty"`
	}{s.content, separateFrom})
	if err != nil {
		return err
	}
	s.run.Design, s.run.ReusedTrials = string(design), new(int64(len(s.stored)))
	rows := []schema.Row{s.rules.Grader()}
	for _, name := range slices.Sorted(maps.Keys(s.models)) {
		rows = append(rows, schema.Model{ID: s.models[name], Name: name})
		if len(s.models) == 1 {
			s.run.ModelID = s.models[name]
		}
	}
	_, err = s.tx.Add(append(rows, s.run)...)
	return err
}
