package runner

import (
	"crypto/sha256"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
)

// A task is a trial on its way through one model.
type task struct {
	*study.Trial
	id     string
	parent *task
	depth  int // its number of ancestors

	layout
	method, vectorID string
	vector           *schema.Vector
	scale            float64
	// residualNorm is the clean residual's, at the last injected prompt token, if it was measured beforehand.
	residualNorm float64

	reasoning engine.Reasoning

	// siteVectors has the vector of each site of the instruments.
	siteVectors []*schema.Vector
	edited      *schema.EditedProtocol
	readoutID   string

	// A stored trial lacksReadouts if it was run without these ones. Its reply is then read again, not sampled.
	stored, lacksReadouts bool
	// reply is set, for those that follow it, once the trial has one.
	reply       *string
	hasFollower bool
}

// A layout is a trial in tokens.
type layout struct {
	prompt   *prompt
	span     study.Span
	from, to int // of the injection
	options  [][]int32
	instruments
	// fresh says that no earlier trial had this prompt.
	fresh bool
}

func (t *task) injects() bool { return t.Condition != study.Clean }

// standIn takes the place of every earlier reply until it is known. A follow-up's id rests on it and
// on the parent's id, never on a reply, which differs between backends.
const standIn = "[the earlier reply]"

// tasksOf lays a group out, with stand-ins for the replies in follow-ups.
func (p *prompts) tasksOf(group []*study.Trial) ([]*task, error) {
	tasks := make([]*task, len(group))
	for i, trial := range group {
		t := &task{Trial: trial}
		if p.manner != "" {
			t.Trial = new(*trial)
			t.Protocol = study.Hash(trial.Protocol, p.manner)
		}
		if trial.Parent != nil {
			t.parent = tasks[slices.Index(group[:i], trial.Parent)]
			t.depth, t.parent.hasFollower = t.parent.depth+1, true
		}
		if err := p.lay(t, slices.Repeat([]string{standIn}, t.depth)); err != nil {
			return nil, err
		}
		tasks[i] = t
	}
	return tasks, nil
}

func (p *prompts) lay(t *task, replies []string) (err error) {
	conversation := t.Conversation
	if t.parent != nil {
		conversation = t.Follow(replies)
	}
	t.layout = layout{span: conversation.Span}
	if t.prompt, t.fresh, err = p.readAs(conversation, p.thinking.MaxTokens > 0); err != nil {
		return err
	}
	if t.injects() {
		if t.from, t.to, err = t.prompt.place(t.span); err != nil {
			return err
		}
	}
	for _, option := range t.Options {
		tokens, err := p.continuation(t.prompt, option)
		if err != nil {
			return err
		}
		t.options = append(t.options, tokens)
	}
	return p.fit(t, conversation.Spans)
}

// earlierReplies is the most tokens that the replies before a follow-up have.
func (t *task) earlierReplies() (tokens int) {
	for ancestor := t.parent; ancestor != nil; ancestor = ancestor.parent {
		tokens += ancestor.Generation.MaxTokens
	}
	return tokens
}

// replyLength is the most tokens that follow the prompt.
func (t *task) replyLength() int {
	longest := t.Generation.MaxTokens
	for _, option := range t.options {
		longest = max(longest, len(option))
	}
	return t.reasoningRoom() + longest
}

// definition is all that makes a trial the one it is. What is only recorded about it, such as a
// decoy, stays out. Stored ids rest on these names, and a new field must be omitted at its zero value.
type definition struct {
	Model      string            `json:"model"`
	Experiment string            `json:"experiment"`
	Arm        string            `json:"arm,omitempty"`
	Item       string            `json:"item,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
	Expected   string            `json:"expected,omitempty"`
	Protocol   string            `json:"protocol,omitempty"`
	Parent     string            `json:"parent,omitempty"`
	Prompt     string            `json:"prompt"`
	Options    []string          `json:"options,omitempty"`

	Condition string  `json:"condition"`
	Concept   string  `json:"concept,omitempty"`
	Method    string  `json:"method,omitempty"`
	Vector    string  `json:"vector,omitempty"`
	Strength  float64 `json:"strength,omitempty"`
	From      int     `json:"from,omitempty"`
	To        int     `json:"to,omitempty"`

	Edits []editDefinition `json:"edits,omitempty"`

	MaxTokens   int     `json:"max_tokens,omitempty"`
	Temperature float64 `json:"temperature,omitempty"`
	Stops       []int32 `json:"stops,omitempty"`
	Seed        int64   `json:"seed"`
	Sample      int     `json:"sample"`
}

// identify gives a task, whose parent has one, its id.
func (r *run) identify(t *task) (err error) {
	edits, err := r.identifyInstruments(t)
	if err != nil {
		return err
	}
	d := definition{
		Model: r.ModelID, Experiment: t.Experiment, Arm: t.Arm, Item: t.Item, Labels: t.Labels, Expected: t.Expected,
		Protocol: t.protocol(), Prompt: t.prompt.ID, Options: t.Options, Condition: t.Condition, Concept: t.Concept,
		Seed: r.study.Seed, Sample: t.Sample, Edits: edits,
	}
	if t.parent != nil {
		d.Parent = t.parent.id
	}
	if t.Generation.MaxTokens > 0 {
		d.MaxTokens, d.Temperature, d.Stops = t.Generation.MaxTokens, t.Generation.Temperature, r.stops
	}
	if t.injects() {
		bank := r.banks[t.Push.Vectors]
		if t.vectorID, err = bank.vectorID(t, r.study.Seed); err != nil {
			return err
		}
		t.method = study.Hash(bank.identity, t.Push.Unit, t.span.Name, t.span.Reach)[:8]
		d.Method, d.Vector, d.Strength, d.From, d.To = t.method, t.vectorID, t.Push.Strength, t.from, t.to
	}
	t.id = study.Hash(d)
	return nil
}

// Seed starts a trial's random stream.
func Seed(trialID string) [32]byte { return sha256.Sum256([]byte(trialID)) }

const firstTopK = 20

// requests gives the trial's own request, then one for each option.
func (r *run) requests(t *task) []engine.Request {
	base, injections := engine.Request{Prompt: t.beforeAnswer()}, t.injections()
	own := base
	r.askReadouts(t, &own)
	if t.stored {
		own.Continuation, own.Summarise = r.held.replyTokens[t.id], true
		return []engine.Request{within(own, injections)}
	}
	own.MaxTokens, own.Temperature, own.Seed = t.Generation.MaxTokens, t.Generation.Temperature, Seed(t.id)
	own.Until = r.Checkpoint.Until
	own.Watch, own.TopK, own.StepTopK, own.Summarise = r.answers, firstTopK, t.Generation.RecordTopK, true
	if t.injects() {
		own.Directions = r.banks[t.Push.Vectors].directions[t.Concept]
	}
	if t.KeepActivations {
		own.Capture.Layers = r.everyLayer
	}
	requests := []engine.Request{within(own, injections)}
	for _, base.Continuation = range t.options {
		requests = append(requests, within(base, injections))
	}
	return requests
}
