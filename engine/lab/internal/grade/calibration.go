package grade

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"beastdb/schema"
	"beastdb/schema/store"
)

const (
	// firstSample is enough known answers for a sound grader to pass.
	firstSample = 80
	// repliesPerKnownAnswer sets the sample of later jobs, which check that the grader is still sound.
	repliesPerKnownAnswer = 10
)

// Sample is the known answers that a grader reads in one job.
type Sample struct {
	Items   []Item
	grader  string
	answers map[string]knownAnswer
}

// SampleOptions size a Sample.
type SampleOptions struct {
	// Replies is how many real replies the job grades.
	Replies int
	// Count, if given, is how many known answers the job reads.
	Count *int
	// PlainOnly leaves out those that hold more than an answer, which an older grader would have read whole.
	PlainOnly bool
}

type reading struct {
	AnswerID string `db:"answer_id"`
	Attempts int    `db:"attempts"`
	Graded   bool   `db:"graded"`
}

// DrawSample takes the known answers that the grader has met least often. Rules, which cost nothing, read them all once.
func DrawSample(ctx context.Context, db *store.DB, grader schema.Grader, options SampleOptions) (*Sample, error) {
	readings := map[string]reading{}
	err := db.View(ctx, func(tx *store.Tx) error {
		return store.Each(tx, schema.Statement("known_answers_read"), []any{grader.Name}, func(r reading) error {
			readings[r.AnswerID] = r
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	answers := slices.DeleteFunc(slices.Clone(knownAnswers()), func(a knownAnswer) bool { return options.PlainOnly && a.Answer() != a.Text })
	slices.SortStableFunc(answers, func(a, b knownAnswer) int {
		return cmp.Compare(readings[a.TrialID].Attempts, readings[b.TrialID].Attempts)
	})
	graded := 0
	for _, answer := range answers {
		if readings[answer.TrialID].Graded {
			graded++
		}
	}
	count := max(firstSample-graded, options.Replies/repliesPerKnownAnswer)
	if grader.Kind == "rules" {
		count = len(answers) - graded
	}
	sample := &Sample{grader: grader.Name, answers: map[string]knownAnswer{}}
	for _, answer := range answers[:min(*cmp.Or(options.Count, &count), len(answers))] {
		sample.Items, sample.answers[answer.TrialID] = append(sample.Items, answer.Item), answer
	}
	return sample, nil
}

// Row gives what to store for a verdict, which may be on one of the sample or on a trial.
func (s *Sample) Row(verdict schema.Verdict) (row schema.Row, known bool) {
	if answer, found := s.answers[verdict.TrialID]; found {
		return answer.beside(verdict, s.grader), true
	}
	return verdict, false
}

// Calibration is a row of grader_calibration. A rate is nil until there is a reply to measure it on.
type Calibration struct {
	Replies                 int      `db:"replies"`
	Sensitivity             *float64 `db:"sensitivity"`
	FalsePositiveRate       *float64 `db:"false_positive_rate"`
	NamingSensitivity       *float64 `db:"naming_sensitivity"`
	NamingFalsePositiveRate *float64 `db:"naming_false_positive_rate"`
	Discriminates           bool     `db:"discriminates"`
	DiscriminatesNaming     bool     `db:"discriminates_naming"`
}

// ReadCalibration has no replies if the grader has judged no known answer.
func ReadCalibration(ctx context.Context, db *store.DB, grader string) (calibration Calibration, err error) {
	err = db.View(ctx, func(tx *store.Tx) error {
		return store.Each(tx, schema.Statement("calibration_of"), []any{grader}, func(c Calibration) error {
			calibration = c
			return nil
		})
	})
	return calibration, err
}

// StoredModelGrader finds a model grader by its whole name.
func StoredModelGrader(ctx context.Context, db *store.DB, name string) (schema.Grader, error) {
	var graders []schema.Grader
	err := db.View(ctx, func(tx *store.Tx) (err error) {
		graders, err = store.Select[schema.Grader](tx, schema.Statement("model_graders"))
		return err
	})
	var names []string
	for _, grader := range graders {
		if grader.Name == name {
			return grader, nil
		}
		names = append(names, grader.Name)
	}
	return schema.Grader{}, cmp.Or(err, fmt.Errorf("--calibrate %q must be a stored model grader; the database has %q", name, names))
}
