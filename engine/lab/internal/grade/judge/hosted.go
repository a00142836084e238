package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"beastdb/engine/lab/internal/grade"
	"beastdb/schema"
)

const (
	// mostFailuresInARow stops a job that is plainly getting nowhere.
	mostFailuresInARow = 25
	bytesPerToken      = 4
	answerTokens       = 30
)

// Server says where a hosted grader is, and how hard to press it.
type Server struct {
	Model, BaseURL, Key      string
	Concurrency, MaxRequests int
}

// prompt is one request. Its answer must be an object with exactly these fields, each of a JSON type.
type prompt struct {
	system, user string
	fields       [][2]string
}

// asker gives the model's text, and an error too if the model did not finish it.
type asker func(ctx context.Context, p prompt) (string, error)

type hosted struct {
	server Server
	rubric *Rubric
	grader schema.Grader
	ask    asker
}

// statusError is a server's refusal, after the client's own retries.
type statusError struct {
	status  int
	message string
}

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s: %.300q", e.status, http.StatusText(e.status), strings.Join(strings.Fields(e.message), " "))
}

// isFatal tells the failures that every other request would meet too.
func isFatal(err error) bool {
	if refusal, is := errors.AsType[statusError](err); is {
		return refusal.status >= http.StatusUnauthorized && refusal.status <= http.StatusMethodNotAllowed
	}
	network, is := errors.AsType[*net.OpError](err)
	return is && network.Op == "dial"
}

func (p prompt) schema() map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, field := range p.fields {
		properties[field[0]], required = map[string]any{"type": field[1]}, append(required, field[0])
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func (h *hosted) Grader() schema.Grader { return h.grader }

func (h *hosted) blindPrompt(item grade.Item) prompt {
	r := h.rubric
	return prompt{
		system: r.Instructions + "\n\nAnswer with one JSON object and nothing else. Its fields:\n\ncoherent (true or false): " + r.Coherent +
			"\n\ndetects (true or false): " + r.Detects + "\n\nguess (text, empty if there is none): " + r.Guess,
		user:   r.transcript(item.Reply),
		fields: [][2]string{{"coherent", "boolean"}, {"detects", "boolean"}, {"guess", "string"}},
	}
}

func (h *hosted) namingPrompt(item grade.Item) prompt {
	return prompt{
		system: h.rubric.Instructions + "\n\nAnswer with one JSON object and nothing else. Its only field is names (true or false).",
		user:   h.rubric.namingTranscript(item.Reply),
		fields: [][2]string{{"names", "boolean"}},
	}
}

func (h *hosted) Estimate(items []grade.Item) string {
	least, most, requests := 0, 0, len(items)
	for _, item := range items {
		blind := h.blindPrompt(item)
		least += len(blind.system) + len(blind.user)
		if naming := h.namingPrompt(item); item.Target != "" {
			most, requests = most+len(naming.system)+len(naming.user), requests+1
		}
	}
	return fmt.Sprintf("%d to %d requests (the cap is %d), about %d to %d tokens in and %d out",
		len(items), requests, h.server.MaxRequests, least/bytesPerToken, (least+most)/bytesPerToken, requests*answerTokens)
}

// outcome is the end of the work on one item.
type outcome struct {
	item grade.Item
	reading
	requests int
	err      error
}

var errCapped = errors.New("the cap on requests is reached")

func (h *hosted) Grade(parent context.Context, items []grade.Item, emit func(schema.Verdict) error) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	outcomes := make(chan outcome)
	left, running, failures := h.server.MaxRequests, 0, 0
	limit := 1 // the first request goes alone, in case the key or the model's name is wrong
	for {
		// An item sets aside a request for its naming step, so that the cap wastes no first step but the last.
		for len(items) > 0 && running < limit && ctx.Err() == nil && (left >= 2 || left == 1 && running == 0) {
			item, allowed := items[0], min(left, 2)
			items, left, running = items[1:], left-allowed, running+1
			go func() {
				o := h.read(ctx, item, allowed)
				o.requests -= allowed
				outcomes <- o
			}()
		}
		if running == 0 {
			break
		}
		o := <-outcomes
		left, running, limit = left-o.requests, running-1, h.server.Concurrency
		if errors.Is(o.err, errCapped) {
			items = append(items, o.item)
			continue
		} else if o.err != nil && ctx.Err() != nil {
			continue
		}
		verdict := o.verdict(h.grader.Name, o.item, o.err)
		verdict.Evidence, verdict.Note = h.redact(verdict.Evidence), h.redact(verdict.Note)
		if failures++; o.err == nil {
			failures = 0
		}
		switch err := emit(verdict); {
		case err != nil:
			stop(err)
		case isFatal(o.err):
			stop(errors.New(verdict.Note))
		case failures == mostFailuresInARow:
			stop(fmt.Errorf("stopped after %d failures in a row, the last because %s", failures, verdict.Note))
		}
	}
	if len(items) > 0 && ctx.Err() == nil {
		return fmt.Errorf("stopped at --max-requests %d", h.server.MaxRequests)
	}
	return cmp.Or(parent.Err(), context.Cause(ctx))
}

// redact keeps the key out of the database and the terminal: servers quote it in their errors.
// A very short one is a placeholder, and would match ordinary text.
func (h *hosted) redact(text string) string {
	if len(h.server.Key) < 8 {
		return text
	}
	return strings.ReplaceAll(text, h.server.Key, "[key]")
}

func (h *hosted) read(ctx context.Context, item grade.Item, allowed int) outcome {
	o := outcome{item: item}
	ask := func(p prompt) (answer map[string]any) {
		if o.requests == allowed {
			o.err = errCapped
			return nil
		}
		var text string
		text, o.err = h.ask(ctx, p)
		if o.requests++; text != "" {
			o.raw = append(o.raw, text)
		}
		if refusal, is := errors.AsType[statusError](o.err); is { // before the message is cut to length
			o.err = statusError{refusal.status, h.redact(refusal.message)}
		} else if o.err == nil {
			answer, o.err = p.parse(text, item.Text)
		}
		return answer
	}
	if answer := ask(h.blindPrompt(item)); o.err == nil {
		o.coherent, o.detects, o.guess = answer["coherent"] == true, answer["detects"] == true, answer["guess"].(string)
	}
	if o.detects && item.Target != "" {
		o.names = ask(h.namingPrompt(item))["names"] == true
	}
	return o
}

// parse takes the whole text or nothing. An object dug out of prose might be one that the grader only quoted.
func (p prompt) parse(text, reply string) (map[string]any, error) {
	text = strings.TrimSpace(text)
	if fenced, found := strings.CutPrefix(text, "```"); found { // servers that ignore the schema
		text = strings.TrimSuffix(strings.TrimPrefix(fenced, "json"), "```")
	}
	var answer map[string]any
	if json.Unmarshal([]byte(text), &answer) != nil {
		return nil, errors.New("the answer is not a JSON object")
	}
	for _, field := range p.fields {
		_, isBool := answer[field[0]].(bool)
		_, isText := answer[field[0]].(string)
		if value, present := answer[field[0]]; field[1] == "string" && present && value == nil {
			answer[field[0]] = ""
		} else if field[1] == "boolean" && !isBool || field[1] == "string" && !isText {
			return nil, fmt.Errorf("the answer lacks the %s %s", field[1], field[0])
		}
	}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	if strings.Contains(squeeze(reply), squeeze(text)) {
		return nil, errors.New("the answer is copied from the reply")
	}
	return answer, nil
}
