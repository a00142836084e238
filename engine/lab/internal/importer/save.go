package importer

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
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

// batch is a file as rows of the database.
type batch struct {
	run            schema.Run
	trials         []schema.Trial
	scores, labels []schema.Verdict
	shared         []schema.Row // models and prompts
	modelIDs       []string
}

// Save stores the file in one transaction, with the scorer's verdicts, and its own labels under the grader's name.
func (f *File) Save(ctx context.Context, db *store.DB, grader string) (Summary, error) {
	if strings.HasPrefix(grader, "rules") {
		return Summary{}, errors.New(`--grader cannot start with "rules", which marks phrase scorers`)
	}
	b := f.batch(cmp.Or(grader, "imported@"+f.sha256[:8]))
	summary := Summary{Rows: len(f.records), Warnings: f.warnings()}
	if len(b.labels) > 0 {
		summary.Grader = b.labels[0].Grader
	} else if grader != "" {
		return summary, fmt.Errorf("--grader is given, but %s has no labels: map one with --column detects=COLUMN", f.name)
	}
	err := db.Update(ctx, func(tx *store.Tx) (err error) {
		warnings, err := b.compareWithEarlier(tx)
		if err != nil {
			return err
		}
		summary.Warnings = append(summary.Warnings, warnings...)
		if summary.NewTrials, err = tx.Add(store.Rows(b.trials)...); err != nil {
			return err
		}
		if summary.NewTrials > 0 {
			if _, err := tx.Add(slices.Concat(b.shared, store.Rows(b.scores), []schema.Row{b.run, grade.DefaultRules().Grader()})...); err != nil {
				return err
			}
		}
		if len(b.labels) > 0 {
			summary.NewLabels, err = grade.AddChanged(tx, schema.Grader{Name: summary.Grader, Kind: "import"}, b.labels)
		}
		return err
	})
	return summary, err
}

func hash(parts ...any) string {
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode(parts) // of strings and finite numbers
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func (f *File) batch(grader string) batch {
	// A trial's id covers the file and all that was read from it, so another mapping makes wholly other trials.
	all, concepts := make([]facts, len(f.records)), make([]string, len(f.records))
	for i, r := range f.records {
		all[i], concepts[i] = r.facts, r.Concept
	}
	content := hash(all)
	slices.Sort(concepts)
	concepts = slices.DeleteFunc(slices.Compact(concepts), func(concept string) bool { return concept == "" })

	rules, now := grade.DefaultRules(), time.Now().UTC()
	b := batch{run: schema.Run{
		ID: strings.ToLower(rand.Text()), Kind: "import", Name: f.name, StartedAt: now, StudyText: f.mappingText(),
		Design: fmt.Sprintf(`{"content_sha256":%q}`, content), DesignSHA256: f.sha256,
		PlannedTrials: new(int64(len(f.records))), Scorer: rules.Grader().Name, Version: build.Version,
	}}
	for i, r := range f.records {
		model := cmp.Or(r.Model, "unknown ("+f.name+")")
		trial := schema.Trial{
			ID: hash(f.sha256, content, i)[:32], RunID: b.run.ID, ModelID: hash("import", model), Experiment: "injection",
			Condition: r.Condition, Concept: r.Concept, Layer: r.Layer, Strength: r.Strength, Reply: r.Reply,
		}
		if !slices.Contains(b.modelIDs, trial.ModelID) {
			b.modelIDs, b.shared = append(b.modelIDs, trial.ModelID), append(b.shared, schema.Model{ID: trial.ModelID, Name: model})
		}
		if r.Question != "" {
			messages, _ := json.Marshal([]engine.Message{{Role: "user", Content: r.Question}})
			trial.PromptID = hash("import", r.Question)[:32]
			trial.Protocol = trial.PromptID[:8]
			b.shared = append(b.shared, schema.Prompt{ID: trial.PromptID, Messages: string(messages)})
		}
		target := r.Concept
		if r.Condition == "none" || r.Condition == "random" {
			trial.Decoy = grade.Decoy(fmt.Sprint(content, i), concepts, r.Concept)
			target = trial.Decoy
		}
		b.trials = append(b.trials, trial)
		if r.Reply != nil {
			b.scores = append(b.scores, rules.Verdict(trial.ID, grade.Reply{Question: r.Question, Text: *r.Reply, Target: target}))
		}
		if r.coherent != nil || r.detects != nil || r.names != nil || r.guess != "" {
			b.labels = append(b.labels, schema.Verdict{
				TrialID: trial.ID, Grader: grader, GradedAt: now, Status: "graded",
				Coherent: r.coherent, Detects: r.detects, Names: r.names, Guess: r.guess, TargetWord: r.Concept,
			})
		}
	}
	if len(b.modelIDs) == 1 {
		b.run.ModelID = b.modelIDs[0]
	}
	return b
}

func (f *File) mappingText() string {
	var text strings.Builder
	for _, field := range Fields {
		if expression := f.mapping[field]; expression != "" {
			fmt.Fprintf(&text, "%s=%s\n", field, expression)
		}
	}
	return text.String()
}

// compareWithEarlier keeps the same replies from being counted twice unnoticed.
func (b batch) compareWithEarlier(tx *store.Tx) (warnings []string, err error) {
	type earlierImport struct {
		ID         string `db:"run_id"`
		Name       string `db:"name"`
		SameFile   bool   `db:"same_file"`
		SameTrials bool   `db:"same_trials"`
		SameModel  bool   `db:"same_model"`
		Excluded   bool   `db:"excluded"`
	}
	earlier, err := store.Select[earlierImport](tx, `
		SELECT run_id, name, design_sha256 = $1 AS same_file, design = $2 AS same_trials,
			run_id IN (SELECT run_id FROM trials WHERE list_contains($3, model_id)) AS same_model,
			run_id IN (SELECT run_id FROM excluded_runs) AS excluded
		FROM runs WHERE kind = 'import' ORDER BY started_at`, b.run.DesignSHA256, b.run.Design, b.modelIDs)
	repeated := slices.ContainsFunc(earlier, func(run earlierImport) bool { return run.SameFile && run.SameTrials })
	for _, run := range earlier {
		switch {
		case run.Excluded && run.SameFile && run.SameTrials:
			warnings = append(warnings, fmt.Sprintf("these trials are stored, but stay excluded until `beastdb exclude %s --undo --reason ...`", run.ID))
		case run.Excluded || repeated:
		case run.SameFile:
			return nil, fmt.Errorf("%s is already imported with other columns, and would count twice: first `beastdb exclude %s --reason ...`", b.run.Name, run.ID)
		case run.SameTrials:
			warnings = append(warnings, fmt.Sprintf("%s (run %s) held just the same trials; if this is a copy of it, exclude one", run.Name, run.ID))
		case run.SameModel && run.Name == b.run.Name:
			warnings = append(warnings, fmt.Sprintf(
				"another %s was imported for this model; rows that are in both now count twice. If this one replaces it: `beastdb exclude %s --reason ...`", run.Name, run.ID))
		}
	}
	return warnings, err
}

func (f *File) warnings() []string {
	var warnings, others []string
	replyless := 0
	for _, r := range f.records {
		if other := fmt.Sprintf("%.40q", r.Condition); len(others) < 5 && !slices.Contains(conditions, r.Condition) && !slices.Contains(others, other) {
			others = append(others, other)
		}
		if r.Reply == nil {
			replyless++
		}
	}
	if f.mapping["model"] == "" {
		warnings = append(warnings, `no column is called model, so the model is unknown; --column "model='NAME'" would name it`)
	}
	if len(others) > 0 {
		warnings = append(warnings, "kept as they are, but compared with no control: conditions other than concept, random and none ("+strings.Join(others, ", ")+")")
	}
	if replyless > 0 {
		warnings = append(warnings, fmt.Sprintf("rows without a reply, which the scorer leaves ungraded: %d", replyless))
	}
	return warnings
}
