package lab

import (
	"context"
	"errors"
	"strings"
	"time"

	"beastdb/engine/lab/internal/grade"
	"beastdb/schema"
	"beastdb/schema/store"
)

// Review is a person's share of the grading.
type Review struct {
	Grader  string // human: and the reviewer's name
	Scope   string
	InScope int
	// Pending lacks this reviewer's verdict, and is in random order.
	Pending []Reply

	db   *store.DB
	work *grade.Work
}

// Reply is all that a reviewer may know of a trial.
type Reply struct {
	TrialID, Question string
	// Text is the answer within the stored reply: no reasoning, repeated prompt or invented turn.
	Text string
	// Target is the concept, or a control's decoy, and may be empty. To stay blind, show it only after a detection.
	Target string
}

func human(reviewer string) (schema.Grader, error) {
	name := strings.TrimPrefix(strings.TrimSpace(reviewer), "human:")
	if name == "" {
		return schema.Grader{}, errors.New("give your name with --reviewer NAME")
	}
	return schema.Grader{Name: "human:" + name, Kind: "human"}, nil
}

// Review finds the replies that a reviewer has yet to grade, and changes nothing.
func (l *Lab) Review(ctx context.Context, reviewer string, asked Scope) (*Review, error) {
	grader, err := human(reviewer)
	if err != nil {
		return nil, err
	}
	scope, err := asked.settle("flagged")
	if err != nil {
		return nil, err
	}
	work, err := grade.Load(ctx, l.db, grader, scope, asked.Experiments)
	if err != nil {
		return nil, err
	}
	r := &Review{Grader: grader.Name, Scope: scope.Name, InScope: work.InScope, db: l.db, work: work}
	for _, item := range work.Pending {
		r.Pending = append(r.Pending, Reply{item.TrialID, item.Question, item.Answer(), item.Target})
	}
	return r, nil
}

// Begin records the reviewer and the scope, without which a few flagged replies would pass for a sample of all.
// Call it before Save, and when a sheet is handed out.
func (r *Review) Begin(ctx context.Context) error { return r.work.Begin(ctx, r.db) }

// Save stores a verdict, or its withdrawal. Call End after the last.
func (r *Review) Save(ctx context.Context, verdict schema.Verdict) error {
	verdict.Grader, verdict.GradedAt = r.Grader, time.Now()
	return r.db.Save(ctx, []schema.Row{verdict})
}

// End puts the saved verdicts in the file itself, where other DuckDB clients see them.
func (r *Review) End(ctx context.Context) error { return r.db.Flush(ctx) }

// Sheet lays the pending replies out under a header, with empty cells to fill in. The cells hold the model's own text:
// make it safe for the program that will open it.
func (r *Review) Sheet() [][]string { return grade.Sheet(r.work.Pending) }

// ImportSheet stores the filled-in rows of a Sheet that was saved as CSV, all or none. It gives the name under which
// they stand, and counts them, and those that were new or changed.
func (l *Lab) ImportSheet(ctx context.Context, path, reviewer string) (grader string, filled, added int, err error) {
	person, err := human(reviewer)
	if err != nil {
		return "", 0, 0, err
	}
	filled, added, err = grade.ImportSheet(ctx, l.db, path, person)
	return person.Name, filled, added, err
}
