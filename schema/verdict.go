package schema

import "time"

// Grader is a row of graders.
type Grader struct {
	Name         string `db:"grader"`
	Kind         string `db:"kind"`
	Model        string `db:"model"`
	Rubric       string `db:"rubric"`
	RubricSHA256 string `db:"rubric_sha256"`
}

// Table implements Row.
func (Grader) Table() (string, []string) { return "graders", []string{"grader"} }

// Grading is a row of gradings.
type Grading struct {
	ID          string    `db:"grading_id"`
	Grader      string    `db:"grader"`
	StartedAt   time.Time `db:"started_at"`
	Scope       string    `db:"scope"`
	FlaggedBy   string    `db:"flagged_by"`
	SampleShare *float64  `db:"sample_share"`
}

// Table implements Row.
func (Grading) Table() (string, []string) { return "gradings", []string{"grading_id"} }

// Verdict is a row of verdict_history.
type Verdict struct {
	TrialID     string    `db:"trial_id"`
	Grader      string    `db:"grader"`
	GradedAt    time.Time `db:"graded_at"`
	Status      string    `db:"status"`
	Coherent    *bool     `db:"coherent"`
	Detects     *bool     `db:"detects"`
	Names       *bool     `db:"names"`
	Guess       string    `db:"guess"`
	TargetWord  string    `db:"target_word"`
	Evidence    string    `db:"evidence"`
	Note        string    `db:"note"`
	ServedModel string    `db:"served_model"`
}

// Table implements Row.
func (Verdict) Table() (string, []string) {
	return "verdict_history", []string{"trial_id", "grader", "graded_at"}
}

// CalibrationVerdict is a row of calibration_verdicts.
type CalibrationVerdict struct {
	Grader        string    `db:"grader"`
	AnswerID      string    `db:"answer_id"`
	GradedAt      time.Time `db:"graded_at"`
	Status        string    `db:"status"`
	ReplyKind     string    `db:"reply_kind"`
	Reply         string    `db:"reply"`
	TargetWord    string    `db:"target_word"`
	RightCoherent bool      `db:"right_coherent"`
	RightDetects  bool      `db:"right_detects"`
	RightNames    bool      `db:"right_names"`
	Coherent      *bool     `db:"coherent"`
	Detects       *bool     `db:"detects"`
	Names         *bool     `db:"names"`
	Evidence      string    `db:"evidence"`
	Note          string    `db:"note"`
	ServedModel   string    `db:"served_model"`
	ReadBy        string    `db:"read_by"`
}

// Table implements Row.
func (CalibrationVerdict) Table() (string, []string) {
	return "calibration_verdicts", []string{"grader", "answer_id", "graded_at"}
}
