package grade

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"beastdb/engine"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Scope says which replies a grader reads.
type Scope struct {
	Name      string  // all, flagged or sample
	FlaggedBy string  // the grader whose detections are the flags; empty for the built-in scorer
	Share     float64 // of the unflagged replies, for sample
}

// Item is one reply. It holds nothing that would unblind a grader, but for the target, which
// belongs to the naming step alone.
type Item struct {
	TrialID string
	Reply
	FailedBefore bool // this grader has tried, and got no verdict
}

// Work is a grader's share of the database.
type Work struct {
	InScope int
	// Pending lacks a verdict. It is in random order, so that a job cut short is still a fair sample;
	// replies whose grading failed before come last.
	Pending     []Item
	grader      schema.Grader
	scope       Scope
	experiments []string
}

type gradable struct {
	TrialID  string `db:"trial_id"`
	Reply    string `db:"reply"`
	PromptID string `db:"prompt_id"`
	Target   string `db:"target"`
	Graded   bool   `db:"graded"`
	Flagged  bool   `db:"flagged"`
	Failed   bool   `db:"failed"`
}

// Load finds a grader's work, and changes nothing.
func Load(ctx context.Context, db *store.DB, grader schema.Grader, scope Scope, experiments []string) (*Work, error) {
	w := &Work{grader: grader, scope: scope, experiments: experiments}
	if scope.Name != "all" {
		w.scope.FlaggedBy = cmp.Or(scope.FlaggedBy, DefaultRules().Grader().Name)
	}
	return w, db.View(ctx, func(tx *store.Tx) error {
		if err := errors.Join(w.checkExperiments(tx), w.checkFlagger(tx)); err != nil {
			return err
		}
		prompts, err := loadPrompts(tx)
		if err != nil {
			return err
		}
		return w.eachGradable(tx, grader.Name, func(r gradable) {
			if scope.Name != "all" && !r.Flagged && (scope.Name != "sample" || !Sampled(r.TrialID, scope.Share)) {
				return
			}
			w.InScope++
			if !r.Graded {
				reply := prompts[r.PromptID]
				reply.Text, reply.Target = r.Reply, r.Target
				w.Pending = append(w.Pending, Item{r.TrialID, reply, r.Failed})
			}
		})
	})
}

func (w *Work) eachGradable(tx *store.Tx, grader string, visit func(gradable)) error {
	arguments := []any{grader, w.scope.FlaggedBy, w.grader.Kind == "rules", strings.Join(w.experiments, ",")}
	return store.Each(tx, schema.Statement("gradable_replies"), arguments, func(r gradable) error {
		visit(r)
		return nil
	})
}

func (w *Work) checkExperiments(tx *store.Tx) error {
	stored, err := store.Select[string](tx, schema.Statement("experiments_with_replies"))
	for _, experiment := range w.experiments {
		if err == nil && !slices.Contains(stored, experiment) {
			return fmt.Errorf("--experiment %q has no replies; those that do: %s", experiment, strings.Join(stored, ", "))
		}
	}
	return err
}

// checkFlagger refuses a flagger whose silence would pass for "nothing is flagged".
func (w *Work) checkFlagger(tx *store.Tx) error {
	switch name := w.scope.FlaggedBy; name {
	case "":
		return nil
	case DefaultRules().Grader().Name:
		unread := 0
		err := w.eachGradable(tx, name, func(r gradable) {
			if !r.Graded {
				unread++
			}
		})
		if err != nil || unread == 0 {
			return err
		}
		return fmt.Errorf("%d replies have no verdict from this version's scorer: first run `beastdb grade --grader rules:default`", unread)
	default:
		graders, err := store.Select[string](tx, schema.Statement("other_graders"), w.grader.Name)
		if err != nil || slices.Contains(graders, name) {
			return err
		}
		return fmt.Errorf("--flagged-by %q must be another grader that has verdicts: %s", name, strings.Join(graders, ", "))
	}
}

func loadPrompts(tx *store.Tx) (map[string]Reply, error) {
	prompts := map[string]Reply{}
	return prompts, store.Each(tx, schema.Statement("prompt_messages"), nil, func(prompt schema.Prompt) error {
		var turns []engine.Message
		if err := json.Unmarshal([]byte(prompt.Messages), &turns); err != nil {
			return fmt.Errorf("read prompt %s: %w", prompt.ID, err)
		}
		prompts[prompt.ID] = Asked(turns, prompt)
		return nil
	})
}

// Begin records the grader and its scope, unless that is already its latest.
func (w *Work) Begin(ctx context.Context, db *store.DB) error {
	grading := schema.Grading{
		ID: strings.ToLower(rand.Text()), Grader: w.grader.Name, StartedAt: time.Now(), Scope: w.scope.Name, FlaggedBy: w.scope.FlaggedBy,
	}
	if w.scope.Name == "sample" {
		grading.SampleShare = &w.scope.Share
	}
	return db.Update(ctx, func(tx *store.Tx) error {
		if err := register(tx, w.grader); err != nil {
			return err
		}
		latest, err := LatestScope(tx, w.grader.Name)
		if err == nil && latest != w.scope {
			_, err = tx.Add(grading)
		}
		return err
	})
}

// ServedModels gives the models that the grader's server has said were answering.
func ServedModels(ctx context.Context, db *store.DB, grader string) (models []string, err error) {
	err = db.View(ctx, func(tx *store.Tx) (err error) {
		models, err = store.Select[string](tx, schema.Statement("served_models"), grader)
		return err
	})
	return models, err
}

// LatestScope has no name if none was recorded.
func LatestScope(tx *store.Tx, grader string) (Scope, error) {
	latest, err := store.Select[schema.Grading](tx, schema.Statement("latest_scope"), grader)
	if len(latest) == 0 {
		return Scope{}, err
	}
	return Scope{latest[0].Scope, latest[0].FlaggedBy, *latest[0].SampleShare}, nil
}

func register(tx *store.Tx, grader schema.Grader) error {
	kinds, err := store.Select[string](tx, schema.Statement("other_kind_of_grader"), grader.Name, grader.Kind)
	if err != nil {
		return err
	} else if len(kinds) > 0 {
		return fmt.Errorf("the name %q belongs to a grader of kind %s: choose another", grader.Name, kinds[0])
	}
	_, err = tx.Add(grader)
	return err
}

// AddChanged stores the verdicts that differ from the grader's latest, and counts them.
func AddChanged(tx *store.Tx, grader schema.Grader, verdicts []schema.Verdict) (int, error) {
	if err := register(tx, grader); err != nil {
		return 0, err
	}
	gist := func(v schema.Verdict) string {
		text, _ := json.Marshal([]any{v.TrialID, v.Coherent, v.Detects, v.Names, v.Guess, v.Note})
		return string(text)
	}
	stored := map[string]bool{}
	ids := make([]string, len(verdicts))
	for i, v := range verdicts {
		ids[i] = v.TrialID
	}
	err := store.Each(tx, schema.Statement("latest_verdicts"), []any{grader.Name, ids},
		func(v schema.Verdict) error {
			stored[gist(v)] = true
			return nil
		})
	if err != nil {
		return 0, err
	}
	return tx.Add(store.Rows(slices.DeleteFunc(slices.Clone(verdicts), func(v schema.Verdict) bool { return stored[gist(v)] }))...)
}
