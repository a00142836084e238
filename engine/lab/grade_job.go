package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beastdb/engine/lab/internal/grade"
	"beastdb/engine/lab/internal/grade/judge"
	"beastdb/schema"
)

// gradingJob is one call of Grade.
type gradingJob struct {
	*Lab
	options GradeOptions
	older   schema.Grader // the one that Calibrate names
	work    *grade.Work
	sample  *grade.Sample

	replies, known tally
}

type tally struct {
	graded, failed int
	lastFailure    string
}

func (t *tally) add(verdict schema.Verdict) {
	if verdict.Status == "graded" {
		t.graded++
	} else {
		t.failed++
		t.lastFailure = verdict.Note
	}
}

// cause prefers the error that stopped the job.
func (t *tally) cause(stopped error) error {
	return cmp.Or(stopped, errors.New("the last failure: "+strings.Join(strings.Fields(t.lastFailure), " ")))
}

func (job *gradingJob) run(ctx context.Context, j judge.Judge, scope grade.Scope) (*Grading, error) {
	g, err := job.plan(ctx, j, scope)
	if err != nil || job.options.DryRun {
		return g, err
	}
	job.tell.note("%s", g.Plan)
	if job.older.Name == "" {
		if err := job.work.Begin(ctx, job.db); err != nil {
			return nil, err
		}
	}
	saver := grade.NewSaver(job.db)
	stopped := job.grade(ctx, j, saver)
	if err := saver.Flush(); err != nil {
		return nil, err
	}
	g.New = job.replies.graded
	gaps := g.Pending - g.New
	if gaps == job.replies.failed && (job.known != tally{} || gaps == 0) { // the job got past the replies
		if g.Calibration, err = grade.ReadCalibration(ctx, job.db, g.Grader); err != nil {
			return g, err
		}
		stopped = cmp.Or(job.reportKnown(g, j.Grader().Kind, stopped), job.checkServed(ctx, j.Grader()))
	}
	if gaps > 0 {
		return g, fmt.Errorf("replies left ungraded: %d, which the same command tries again; %w", gaps, job.replies.cause(stopped))
	}
	return g, stopped
}

func (job *gradingJob) plan(ctx context.Context, j judge.Judge, scope grade.Scope) (g *Grading, err error) {
	grader := cmp.Or(job.older, j.Grader())
	if grader.Model != j.Grader().Model {
		return nil, fmt.Errorf("to calibrate %s, give --grader %s", grader.Name, grader.Model)
	}
	g, job.work = &Grading{Grader: grader.Name}, &grade.Work{}
	g.Plan = grader.Name + ": no replies to grade"
	if job.older.Name == "" {
		if job.work, err = grade.Load(ctx, job.db, grader, scope, job.options.Scope.Experiments); err != nil {
			return nil, err
		}
		g.InScope, g.Pending = job.work.InScope, len(job.work.Pending)
		g.Plan = fmt.Sprintf("%s: %d of %d replies to grade (scope: %s)", g.Grader, g.Pending, g.InScope, scope.Name)
	}
	job.sample, err = grade.DrawSample(ctx, job.db, grader, grade.SampleOptions{
		Replies: g.Pending, Count: job.options.KnownAnswers, PlainOnly: grader.Name != j.Grader().Name,
	})
	if err != nil {
		return nil, err
	}
	if items := job.items(); len(items) > 0 {
		g.Plan += "; " + j.Estimate(items)
	}
	if known := len(job.sample.Items); known > 0 {
		g.Plan += fmt.Sprintf(", with %d known answers", known)
	}
	return g, nil
}

// items puts the known answers last, so that a job cut short has spent its requests on real replies.
func (job *gradingJob) items() []grade.Item { return slices.Concat(job.work.Pending, job.sample.Items) }

func (job *gradingJob) grade(ctx context.Context, j judge.Judge, saver *grade.Saver) error {
	items := job.items()
	advance := job.tell.begin("grading", len(items))
	defer job.tell.idle()
	return j.Grade(ctx, items, func(verdict schema.Verdict) error {
		row, known := job.sample.Row(verdict)
		if known {
			job.known.add(verdict)
		} else {
			job.replies.add(verdict)
		}
		advance()
		return saver.Add(row)
	})
}

// reportKnown fails a job for its known answers only under Calibrate. Otherwise every verdict is stored,
// and findings hold the grader to whatever record it has.
func (job *gradingJob) reportKnown(g *Grading, kind string, stopped error) error {
	if gaps := len(job.sample.Items) - job.known.graded; gaps > 0 {
		stopped = fmt.Errorf("known answers left ungraded: %d; %w", gaps, job.known.cause(stopped))
		if job.older.Name != "" {
			return stopped
		}
		job.tell.Warnf("%v", stopped)
		stopped = nil
	}
	switch {
	case kind != "model":
	case !g.Calibration.Discriminates:
		job.tell.Warnf("%s has not shown that it tells claims from other replies, so its findings are inconclusive", g.Grader)
	case !g.Calibration.DiscriminatesNaming:
		job.tell.Warnf("%s has not shown that it tells namings from other claims, so its findings on naming are inconclusive", g.Grader)
	}
	return stopped
}

// checkServed warns of a server that has answered under one name with several models.
func (job *gradingJob) checkServed(ctx context.Context, grader schema.Grader) error {
	if grader.Kind != "model" {
		return nil
	}
	models, err := grade.ServedModels(ctx, job.db, grader.Name)
	if len(models) > 1 {
		job.tell.Warnf("the verdicts of %s come from several models, which served_model tells apart: %q", grader.Name, models)
	}
	return err
}
