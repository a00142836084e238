package schema

// Trial is a row of trials.
type Trial struct {
	ID         string `db:"trial_id"`
	RunID      string `db:"run_id"`
	ModelID    string `db:"model_id"`
	Experiment string `db:"experiment"`
	Arm        string `db:"arm"`
	Item       string `db:"item"`
	Labels     string `db:"labels"`
	Expected   string `db:"expected"`
	ParentID   string `db:"parent_id"`
	Protocol   string `db:"protocol"`

	Condition    string   `db:"condition"`
	Concept      string   `db:"concept"`
	ConceptIndex *int     `db:"concept_index"`
	Decoy        string   `db:"decoy"`
	Method       string   `db:"method"`
	Layer        *int     `db:"layer"`
	Strength     *float64 `db:"strength"`
	StrengthUnit string   `db:"strength_unit"`
	Scale        *float64 `db:"scale"`
	Dose         *float64 `db:"dose"`
	VectorID     string   `db:"vector_id"`
	InjectFrom   *int     `db:"inject_from"`
	InjectTo     *int     `db:"inject_to"`

	Sample      *int     `db:"sample"`
	Seed        *int64   `db:"seed"`
	Temperature *float64 `db:"temperature"`
	MaxTokens   *int     `db:"max_tokens"`
	PromptID    string   `db:"prompt_id"`
	Backend     string   `db:"backend"`
	Precision   string   `db:"precision"`

	Reasoning       *string `db:"reasoning"`
	ReasoningTokens []int32 `db:"reasoning_tokens"`
	ReasoningFinish string  `db:"reasoning_finish"`
	AnswerFrom      *int    `db:"answer_from"`

	Reply           *string     `db:"reply"`
	FirstToken      string      `db:"first_token"`
	ReplyTokens     []int32     `db:"reply_tokens"`
	ReplyLogprobs   []float32   `db:"reply_logprobs"`
	ReplyEntropies  []float32   `db:"reply_entropies"`
	FinishReason    string      `db:"finish_reason"`
	LogpYes         *float64    `db:"logp_yes"`
	LogpNo          *float64    `db:"logp_no"`
	LogNormaliser   *float64    `db:"log_normaliser"`
	TopTokens       []int32     `db:"top_tokens"`
	TopTexts        []string    `db:"top_texts"`
	TopLogits       []float32   `db:"top_logits"`
	StepTopTokens   [][]int32   `db:"step_top_tokens"`
	StepTopLogprobs [][]float32 `db:"step_top_logprobs"`
	Options         []string    `db:"options"`
	OptionLogprobs  []float64   `db:"option_logprobs"`

	PromptNorms   []float32 `db:"prompt_norms"`
	PromptCosines []float32 `db:"prompt_cosines"`
	ReplyNorms    []float32 `db:"reply_norms"`
	ReplyCosines  []float32 `db:"reply_cosines"`
}

// Table implements Row.
func (Trial) Table() (string, []string) { return "trials", []string{"trial_id"} }

// TrialRequest is a row of trial_requests.
type TrialRequest struct {
	RunID   string `db:"run_id"`
	TrialID string `db:"trial_id"`
	Made    bool   `db:"made"`
}

// Table implements Row.
func (TrialRequest) Table() (string, []string) {
	return "trial_requests", []string{"run_id", "trial_id"}
}
