package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"beastdb/engine/lab/internal/grade"
	"beastdb/engine/lab/internal/grade/judge"
	"beastdb/kernels/device"
)

// The defaults of grading.
const (
	DefaultSampleShare = 0.1
	DefaultConcurrency = 8
	DefaultMaxRequests = 10_000
	// DefaultAnswerTokens leaves room for a model that reasons before it answers.
	DefaultAnswerTokens = 2048
)

// Scope chooses the replies that a grader or a reviewer reads.
type Scope struct {
	// Name is flagged, all, or sample for the flagged and a share of the rest. By default it is all for rules, and
	// otherwise flagged.
	Name string
	// Sample is that share, and implies the name.
	Sample *float64
	// FlaggedBy is the grader whose detections are the flags: by default, the built-in scorer.
	FlaggedBy string
	// Experiments are by default those that ask about an injected thought, and for rules, all.
	Experiments []string
}

func (s Scope) settle(byDefault string) (grade.Scope, error) {
	if s.Sample != nil {
		byDefault = "sample"
	} else if s.FlaggedBy != "" {
		byDefault = "flagged"
	}
	scope := grade.Scope{Name: cmp.Or(s.Name, byDefault), FlaggedBy: s.FlaggedBy}
	switch {
	case scope.Name != "all" && scope.Name != "flagged" && scope.Name != "sample":
		return scope, fmt.Errorf("--scope must be flagged, all or sample, not %q", scope.Name)
	case s.Sample != nil && scope.Name != "sample", s.FlaggedBy != "" && scope.Name == "all":
		return scope, fmt.Errorf("--sample or --flagged-by would do nothing under --scope %s", scope.Name)
	case s.Sample != nil && (*s.Sample <= 0 || *s.Sample > 1 || math.IsNaN(*s.Sample)):
		return scope, errors.New("--sample must be a share above 0 and up to 1, such as 0.1")
	case scope.Name == "sample":
		scope.Share = *cmp.Or(s.Sample, new(DefaultSampleShare))
	}
	return scope, nil
}

// GradeOptions say who grades what.
type GradeOptions struct {
	// Grader is rules:FILE (or the built-in rules:default or rules:plain), anthropic[:MODEL], openai:MODEL or
	// local:MODEL. A hosted grader's key is $ANTHROPIC_API_KEY or $OPENAI_API_KEY.
	Grader string
	// Rubric is the path of a TOML file that says what a model grader is told.
	Rubric string
	Scope  Scope
	// DryRun only counts the replies and estimates the work.
	DryRun bool

	// KnownAnswers is how many invented replies of known verdict the grader also reads. By default a model reads 80 at
	// first, and later one for every ten replies.
	KnownAnswers *int
	// Calibrate is the stored name of an older grader of the same model. Only known answers are read, with its
	// rubric, and they count towards it.
	Calibrate string

	// For a hosted grader: its server, the most requests to have open at once, the most to make, and the most tokens
	// of an answer.
	BaseURL                                string
	Concurrency, MaxRequests, AnswerTokens *int
	// For a server that lacks JSON schemas, or max_completion_tokens.
	NoJSONSchema, UseMaxTokens bool
	// For a local one.
	Device device.Choice
}

// Grading counts a grader's replies.
type Grading struct {
	Grader  string // the name under which its verdicts stand
	InScope int
	Pending int    // of those, the ones that lacked a verdict
	New     int    // of those, the ones that now have one
	Plan    string // the work, and what it takes, in a line
	// Calibration is the grader's record on known answers, in this job and earlier ones.
	Calibration Calibration
}

// Calibration is a row of the view grader_calibration.
type Calibration = grade.Calibration

// Grade has phrase rules or a language model grade the stored replies. Verdicts are only added, and calling it again
// fills the gaps. If it got as far as grading, the counts are given beside an error too.
func (l *Lab) Grade(ctx context.Context, options GradeOptions) (grading *Grading, err error) {
	kind, name, _ := strings.Cut(options.Grader, ":")
	defaultScope := "flagged"
	if kind == "rules" {
		defaultScope = "all"
	}
	scope, err := options.Scope.settle(defaultScope)
	if err != nil {
		return nil, err
	}
	if options.KnownAnswers != nil && *options.KnownAnswers < 0 {
		return nil, errors.New("--known-answers must be 0 or more")
	}
	if err := l.db.Require(); err != nil { // before any download
		return nil, err
	}
	job := gradingJob{Lab: l, options: options}
	if options.Calibrate != "" {
		if job.older, err = grade.StoredModelGrader(ctx, l.db, options.Calibrate); err != nil {
			return nil, err
		}
	}
	err = job.withJudge(ctx, kind, name, func(j judge.Judge) (err error) {
		grading, err = job.run(ctx, j, scope)
		return err
	})
	return grading, err
}

// BuiltInGrader gives the text of a built-in file to copy: the default or plain rules, or the rubric.
func BuiltInGrader(name string) (string, error) {
	if name == "rubric" {
		return string(judge.DefaultRubric), nil
	}
	text, found := grade.BuiltInRules(name)
	if !found {
		return "", fmt.Errorf("--show takes default, plain or rubric, not %q", name)
	}
	return string(text), nil
}
