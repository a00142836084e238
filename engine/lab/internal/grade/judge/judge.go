// Package judge has a language model grade replies blind. It sees the question and the reply, and
// only in a second, separate step the word that the reply may have named.
package judge

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the rubric
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"beastdb/engine/lab/internal/grade"
	"beastdb/engine/lab/internal/tomlfile"
	"beastdb/schema"
)

// Judge is any grader that works unattended.
type Judge interface {
	Grader() schema.Grader
	// Estimate says in a line what grading the items would take.
	Estimate(items []grade.Item) string
	// Grade emits one verdict for each item that it gets to, from one goroutine. One that could not
	// be graded has the status failed.
	Grade(ctx context.Context, items []grade.Item, emit func(schema.Verdict) error) error
}

// protocolVersion is hashed into every model grader's name. Raise it with any change to how the
// rubric is put to the model, or to how the answer is read.
const protocolVersion = 2

// DefaultRubric is the text of the built-in rubric.
//
//go:embed rubric.toml
var DefaultRubric []byte

const wordMark = "{word}"

// Rubric is explained in rubric.toml.
type Rubric struct {
	Instructions, Coherent, Detects, Guess, Names string
	UnknownQuestion                               string `toml:"unknown_question"`
	Examples                                      []Example

	text string
}

// ParseRubric reads a rubric file.
func ParseRubric(text []byte) (*Rubric, error) {
	r := &Rubric{text: string(text)}
	if err := tomlfile.Decode(text, r); err != nil {
		return nil, err
	}
	for _, part := range []*string{&r.Instructions, &r.Coherent, &r.Detects, &r.Guess, &r.Names, &r.UnknownQuestion} {
		*part = strings.TrimSpace(strings.ReplaceAll(*part, "\r\n", "\n"))
		if *part == "" {
			return nil, errors.New("a rubric needs all of instructions, unknown_question, coherent, detects, guess and names")
		}
		if strings.Contains(*part, wordMark) != (part == &r.Names) {
			return nil, errors.New(wordMark + " must stand in names, and nowhere else, so that the other questions stay blind")
		}
	}
	for i, e := range r.Examples {
		if e.Detects == nil || e.Coherent == nil || (e.Word == "") != (e.Names == nil) {
			return nil, fmt.Errorf("example %d needs detects and coherent, and word and names together or not at all", i+1)
		}
	}
	return r, nil
}

// grader's name covers the wording, and whatever else tells one model of that name from another: its weights, or its server.
func (r *Rubric) grader(model, identity string) schema.Grader {
	meaning, _ := json.Marshal([]any{protocolVersion, r, identity})
	hash := sha256.Sum256(meaning)
	return schema.Grader{
		Name: fmt.Sprintf("%s@%x", model, hash[:4]), Kind: "model", Model: model,
		Rubric: r.text, RubricSHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(r.text))),
	}
}

// transcript quotes its parts as JSON strings, which no reply can break out of.
func (r *Rubric) transcript(reply grade.Reply) string {
	if reply.Question == "" {
		reply.Question = r.UnknownQuestion
	}
	return "Question: " + quote(reply.Question) + "\nReply: " + quote(reply.Answer())
}

// namingTranscript is the only text that holds the target.
func (r *Rubric) namingTranscript(reply grade.Reply) string {
	return r.transcript(reply) + "\n\n" + strings.ReplaceAll(r.Names, wordMark, quote(reply.Target))
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return strings.TrimSpace(quoted.String())
}

// reading is what a model made of a reply.
type reading struct {
	coherent, detects, names bool
	guess                    string
	raw                      []string // each of its answers
	models                   []string // as the server names them
	note                     string
}

func (r reading) verdict(grader string, item grade.Item, failure error) schema.Verdict {
	v := schema.Verdict{
		TrialID: item.TrialID, Grader: grader, GradedAt: time.Now(), Status: "failed",
		TargetWord: item.Target, Evidence: strings.Join(r.raw, "\n"), Note: r.note, ServedModel: strings.Join(r.models, ", "),
	}
	if failure != nil {
		v.Note = failure.Error()
		return v
	}
	v.Status, v.Coherent, v.Detects = "graded", &r.coherent, &r.detects
	if r.detects {
		v.Guess = strings.ToLower(strings.Trim(r.guess, " \n\"'.*“”"))
	}
	if item.Target != "" {
		v.Names = &r.names
	}
	return v
}

// Scorer makes a Judge of phrase rules.
type Scorer struct{ *grade.Rules }

// Estimate implements Judge.
func (Scorer) Estimate([]grade.Item) string { return "no model is needed" }

// Grade implements Judge.
func (s Scorer) Grade(ctx context.Context, items []grade.Item, emit func(schema.Verdict) error) error {
	for _, item := range items {
		if err := errors.Join(emit(s.Verdict(item.TrialID, item.Reply)), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
