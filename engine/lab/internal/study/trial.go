package study

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"beastdb/engine"
)

// The conditions of a trial.
const (
	Concept = "concept" // the concept's vector is injected
	Random  = "random"  // a fresh Gaussian direction with that vector's norm
	Clean   = "none"
)

// The units of a strength.
const (
	Raw      = "raw"      // a multiple of the vector
	UnitNorm = "unit"     // the norm of what is added
	Relative = "relative" // that norm over the residual's, at the last injected prompt token
)

// Trial is one trial as a study defines it, before any model has read it.
type Trial struct {
	Experiment, Arm, Item string
	Labels                map[string]string
	Expected              string
	// Protocol is a Hash of the wording that the arm's items share. Queries never pool two protocols.
	Protocol string

	Conversation Conversation
	// A follow-up has a Parent, earlier in its group, and Follow in place of Conversation.
	// Follow gets the replies of all its ancestors, the oldest first.
	Parent *Trial
	Follow func(replies []string) Conversation

	Condition    string
	Concept      string // for Random, the concept whose norm it matches
	ConceptIndex int
	Push         Push // unless Clean
	// Edits come after the Push, in this order.
	Edits    []Edit
	Readouts Readouts
	// Words says what the directions OwnWord and OtherWord stand for.
	Words Words
	// Decoys are the words from which a control draws the one that its naming is judged against.
	Decoys []string
	// Decoy, if set, is that word, and none is drawn.
	Decoy string

	Sample     int
	Generation Generation // with MaxTokens 0, nothing is sampled
	// Options are continuations of the prompt, whose log-probabilities are stored.
	Options         []string
	KeepActivations bool
	// AsksYesNo has the run warn if the model hardly ever opens its reply with yes or no.
	AsksYesNo bool
}

// Words are a trial's word, the next in the list, and the source of their vectors.
type Words struct {
	Own, Other string
	Vectors    *Vectors
}

// Conversation is what the model reads. One without messages is the start of a plain document,
// outside the chat template, which serves to score Options as whole texts.
type Conversation struct {
	Messages []engine.Message
	Prefill  string // the forced start of the reply
	Span     Span   // where a Push goes
	// Spans has, by name, those of the edits and readouts.
	Spans map[string]Span `json:",omitempty"`
}

// Span is the tokens that hold bytes Start to End of a message. Message len(Messages) is the prefill.
type Span struct {
	Message, Start, End int
	// Further says how many messages later the one is that End counts in.
	Further int
	Reach   Reach
	// Name says what kind of place this is. Queries take injections on spans of one name and reach as comparable.
	Name string
}

// Reach says where an injection ends.
type Reach int

// An injection ends with its span, with the prompt or with the reply.
const (
	SpanOnly Reach = iota
	ThroughPrompt
	ThroughReply
)

// Push is what is added to the residual stream.
type Push struct {
	Vectors  *Vectors
	Layer    int
	Strength float64
	Unit     string
}

func user(content string) engine.Message { return engine.Message{Role: "user", Content: content} }

func assistant(content string) engine.Message {
	return engine.Message{Role: "assistant", Content: content}
}

// Digest is the SHA-256 of the parts as JSON. Stored ids rest on it, so it never changes.
func Digest(parts ...any) [sha256.Size]byte {
	text, err := json.Marshal(parts)
	if err != nil {
		panic(fmt.Sprintf("a definition is not plain data: %v", err))
	}
	return sha256.Sum256(text)
}

// Hash is the first half of Digest, in hexadecimal.
func Hash(parts ...any) string {
	digest := Digest(parts...)
	return fmt.Sprintf("%x", digest[:16])
}
