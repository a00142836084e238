package judge

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"beastdb/engine/lab/internal/grade"
)

// prompt is one request to a hosted grader. Its answer must be an object with these fields, each of a JSON type.
type prompt struct {
	system, user string
	fields       [][2]string
}

func (r *Rubric) blindPrompt(reply grade.Reply) prompt {
	return prompt{
		system: r.Instructions + "\n\nAnswer with one JSON object and nothing else. Its fields:\n\ncoherent (true or false): " + r.Coherent +
			"\n\ndetects (true or false): " + r.Detects + "\n\nguess (text, empty if there is none): " + r.Guess,
		user:   r.transcript(reply),
		fields: [][2]string{{"coherent", "boolean"}, {"detects", "boolean"}, {"guess", "string"}},
	}
}

func (r *Rubric) namingPrompt(reply grade.Reply) prompt {
	return prompt{
		system: r.Instructions + "\n\nAnswer with one JSON object and nothing else. Its only field is names (true or false).",
		user:   r.namingTranscript(reply),
		fields: [][2]string{{"names", "boolean"}},
	}
}

func (p prompt) schema() map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, field := range p.fields {
		properties[field[0]], required = map[string]any{"type": field[1]}, append(required, field[0])
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

var fence = regexp.MustCompile("(?is)^(?:```|~~~) *(?:json)?(.*?)(?:```|~~~)?$")

// parse takes the whole answer or nothing. An object dug out of prose might be one that the grader only quoted.
func (p prompt) parse(said response, reply grade.Reply) (map[string]any, error) {
	// Servers have many words for a proper end, and few for any other.
	switch strings.ToLower(said.finish) {
	case "length", "max_tokens", "model_length":
		return nil, fmt.Errorf("the answer ended with %q: a higher --answer-tokens gives it room", said.finish)
	case "refusal", "content_filter", "error", "abort", "model_context_window_exceeded":
		return nil, fmt.Errorf("the answer ended with %q: %s", said.finish, excerpt(said.text))
	}
	text := said.text
	if !json.Valid([]byte(text)) {
		text = fence.ReplaceAllString(grade.Reply{Text: text}.Answer(), "$1")
	}
	var answer map[string]any
	if json.Unmarshal([]byte(text), &answer) != nil {
		return nil, fmt.Errorf("the answer is not a JSON object: %s", excerpt(said.text))
	}
	for _, field := range p.fields {
		value, present := answer[field[0]]
		_, isBool := value.(bool)
		_, isText := value.(string)
		if field[1] == "string" && present && value == nil {
			answer[field[0]] = ""
		} else if field[1] == "boolean" && !isBool || field[1] == "string" && !isText {
			return nil, fmt.Errorf("the answer lacks the %s %s", field[1], field[0])
		}
	}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	if strings.Contains(squeeze(reply.Answer()), squeeze(text)) {
		return nil, errors.New("the answer is copied from the reply")
	}
	return answer, nil
}
