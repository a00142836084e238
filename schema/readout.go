package schema

// TrialReadout is a row of trial_readouts.
type TrialReadout struct {
	TrialID   string `db:"trial_id"`
	ReadoutID string `db:"readout_id"`
}

// Table implements Row.
func (TrialReadout) Table() (string, []string) {
	return "trial_readouts", []string{"trial_id", "readout_id"}
}

// LensAnswers is a row of lens_answers.
type LensAnswers struct {
	TrialID string   `db:"trial_id"`
	Layer   int      `db:"layer"`
	LogpYes *float64 `db:"logp_yes"`
	LogpNo  *float64 `db:"logp_no"`
}

// Table implements Row.
func (LensAnswers) Table() (string, []string) { return "lens_answers", []string{"trial_id", "layer"} }

// LensWord is a row of stored_lens_words.
type LensWord struct {
	TrialID string  `db:"trial_id"`
	Layer   int     `db:"layer"`
	Word    string  `db:"word"`
	Logprob float64 `db:"logprob"`
}

// Table implements Row.
func (LensWord) Table() (string, []string) {
	return "stored_lens_words", []string{"trial_id", "layer", "word"}
}

// LensToken is a row of stored_lens_tokens.
type LensToken struct {
	TrialID string  `db:"trial_id"`
	Layer   int     `db:"layer"`
	Rank    int     `db:"rank"`
	TokenID int32   `db:"token_id"`
	Logprob float32 `db:"logprob"`
}

// Table implements Row.
func (LensToken) Table() (string, []string) {
	return "stored_lens_tokens", []string{"trial_id", "layer", "rank"}
}

// Projection is a row of stored_projections.
type Projection struct {
	TrialID    string  `db:"trial_id"`
	Vector     string  `db:"direction"`
	VectorID   string  `db:"vector_id"`
	Layer      int     `db:"layer"`
	Token      int     `db:"token"`
	Projection float32 `db:"projection"`
	Norm       float32 `db:"residual_norm"`
}

// Table implements Row.
func (Projection) Table() (string, []string) {
	return "stored_projections", []string{"trial_id", "direction", "vector_id", "layer", "token"}
}

// Residual is a row of stored_residuals.
type Residual struct {
	TrialID    string    `db:"trial_id"`
	Layer      int       `db:"layer"`
	Token      int       `db:"token"`
	Components []float32 `db:"components"`
}

// Table implements Row.
func (Residual) Table() (string, []string) {
	return "stored_residuals", []string{"trial_id", "layer", "token"}
}

// TokenText is a row of stored_token_texts.
type TokenText struct {
	ModelID string  `db:"model_id"`
	TokenID int32   `db:"token_id"`
	Text    *string `db:"text"`
}

// Table implements Row.
func (TokenText) Table() (string, []string) {
	return "stored_token_texts", []string{"model_id", "token_id"}
}
