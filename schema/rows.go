// Package schema defines the database: its migrations, views and macros, and a Go type for the rows
// of each table. The migrations' comments say what each column means.
//
// In a row, a nil pointer, a nil slice and an empty string are stored as NULL. A *string is used
// where the empty string is a value.
package schema

import "time"

// Row is a row of some table. Its fields' db tags name the columns.
type Row interface {
	// Table gives the table's name, and the columns by which a row counts as already stored.
	Table() (name string, key []string)
}

// Model is a row of stored_models.
type Model struct {
	ID       string `db:"model_id"`
	Name     string `db:"name"`
	Revision string `db:"revision"`
	Family   string `db:"family"`
	Layers   *int   `db:"layers"`
	Width    *int   `db:"width"`
	Licence  string `db:"licence"`
}

// Table implements Row.
func (Model) Table() (string, []string) { return "stored_models", []string{"model_id"} }

// Run is a row of runs.
type Run struct {
	ID              string    `db:"run_id"`
	Kind            string    `db:"kind"`
	Name            string    `db:"name"`
	ModelID         string    `db:"model_id"`
	StartedAt       time.Time `db:"started_at"`
	StudyText       string    `db:"study_text"`
	Design          string    `db:"design"`
	DesignSHA256    string    `db:"design_sha256"`
	PlannedTrials   *int64    `db:"planned_trials"`
	ReusedTrials    *int64    `db:"reused_trials"`
	Shard           string    `db:"shard"`
	Scorer          string    `db:"scorer"`
	TokenizerSHA256 string    `db:"tokenizer_sha256"`
	TemplateSHA256  string    `db:"template_sha256"`
	StopTokens      []int32   `db:"stop_tokens"`
	StopText        string    `db:"stop_text"`
	Version         string    `db:"version"`
	Backend         string    `db:"backend"`
	Hardware        string    `db:"hardware"`
}

// Table implements Row.
func (Run) Table() (string, []string) { return "runs", []string{"run_id"} }

// Exclusion is a row of run_exclusions.
type Exclusion struct {
	RunID     string    `db:"run_id"`
	DecidedAt time.Time `db:"decided_at"`
	Excluded  bool      `db:"excluded"`
	Reason    string    `db:"reason"`
}

// Table implements Row.
func (Exclusion) Table() (string, []string) {
	return "run_exclusions", []string{"run_id", "decided_at"}
}

// Prompt is a row of prompts.
type Prompt struct {
	ID           string  `db:"prompt_id"`
	Messages     string  `db:"messages"`
	Rendered     string  `db:"rendered"`
	Tokens       []int32 `db:"tokens"`
	SystemFolded bool    `db:"system_folded"`

	Transcript     string `db:"transcript"`
	ThinkingBudget *int   `db:"thinking_budget"`
}

// Table implements Row.
func (Prompt) Table() (string, []string) { return "prompts", []string{"prompt_id"} }

// Vector is a row of stored_vectors.
type Vector struct {
	ID         string    `db:"vector_id"`
	ModelID    string    `db:"model_id"`
	Kind       string    `db:"kind"`
	Concept    string    `db:"concept"`
	Layer      int       `db:"layer"`
	Recipe     string    `db:"recipe"`
	Norm       float64   `db:"norm"`
	Components []float32 `db:"components"`
	VariantOf  string    `db:"variant_of"`
}

// Table implements Row.
func (Vector) Table() (string, []string) { return "stored_vectors", []string{"vector_id"} }

// Activation is a row of activations.
type Activation struct {
	TrialID  string `db:"trial_id"`
	Layer    int    `db:"layer"`
	Residual []byte `db:"residual"`
}

// Table implements Row.
func (Activation) Table() (string, []string) { return "activations", []string{"trial_id", "layer"} }

// Preregistration is a row of preregistrations.
type Preregistration struct {
	RunID       string `db:"run_id"`
	Query       string `db:"query"`
	Version     int    `db:"version"`
	QuerySHA256 string `db:"query_sha256"`
}

// Table implements Row.
func (Preregistration) Table() (string, []string) {
	return "preregistrations", []string{"run_id", "query"}
}
