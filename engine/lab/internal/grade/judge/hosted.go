package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"beastdb/engine/lab/internal/grade"
	"beastdb/schema"
)

const (
	// mostFailuresInARow stops a job that is plainly getting nowhere, and mostRefusalsAtFirst one that never starts.
	mostFailuresInARow  = 25
	mostRefusalsAtFirst = 8
	bytesPerToken       = 4
	verdictTokens       = 30
)

type hosted struct {
	server           Server
	rubric           *Rubric
	grader           schema.Grader
	ask              asker
	fixedTemperature atomic.Bool
}

func (h *hosted) Grader() schema.Grader { return h.grader }

func (h *hosted) Estimate(items []grade.Item) string {
	least, most, requests := 0, 0, len(items)
	for _, item := range items {
		blind := h.rubric.blindPrompt(item.Reply)
		least += len(blind.system) + len(blind.user)
		if item.Target != "" {
			naming := h.rubric.namingPrompt(item.Reply)
			most, requests = most+len(naming.system)+len(naming.user), requests+1
		}
	}
	return fmt.Sprintf("%d to %d requests (the cap is %d), about %d to %d tokens in and %d out",
		len(items), requests, h.server.MaxRequests, least/bytesPerToken, (least+most)/bytesPerToken, requests*verdictTokens)
}

// outcome is the end of the work on one item.
type outcome struct {
	item grade.Item
	reading
	spare int // requests that it was allowed, and did not make
	err   error
}

var errCapped = errors.New("the cap on requests is reached")

// job is one call of Grade.
type job struct {
	*hosted
	outcomes      chan outcome
	waits         chan error
	toldOfWait    bool
	left, running int // requests, and items
	health
}

func (h *hosted) Grade(parent context.Context, items []grade.Item, emit func(schema.Verdict) error) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	j := job{hosted: h, outcomes: make(chan outcome), waits: make(chan error, 1), left: h.server.MaxRequests}
	for {
		for len(items) > 0 && ctx.Err() == nil && j.start(ctx, items[0]) {
			items = items[1:]
		}
		if j.running == 0 {
			break
		}
		switch o := j.next(); {
		case errors.Is(o.err, errCapped):
			items = append(slices.Clip(items), o.item)
		case o.err == nil || ctx.Err() == nil:
			if err := cmp.Or(emit(o.verdict(h.grader.Name, o.item, o.err)), j.record(o)); err != nil {
				stop(err)
			}
		}
	}
	if len(items) > 0 && ctx.Err() == nil {
		return fmt.Errorf("stopped at --max-requests %d", h.server.MaxRequests)
	}
	return cmp.Or(parent.Err(), context.Cause(ctx))
}

// start says whether there was room. The first request goes alone, in case the key or the model's name is wrong.
// An item sets aside a request for its naming step, so that the cap wastes no first step but the last.
func (j *job) start(ctx context.Context, item grade.Item) bool {
	alone := j.finished == 0 || j.left == 1
	if j.left == 0 || j.running == j.server.Concurrency || alone && j.running > 0 {
		return false
	}
	allowed := min(j.left, 2)
	j.left -= allowed
	j.running++
	go func() { j.outcomes <- j.read(ctx, item, allowed) }()
	return true
}

func (j *job) next() outcome {
	for {
		select {
		case o := <-j.outcomes:
			j.left += o.spare
			j.running--
			return o
		case reason := <-j.waits:
			if !j.toldOfWait {
				j.server.Notify("waiting out a rate limit; " + reason.Error())
			}
			j.toldOfWait = true
		}
	}
}

func (j *job) waiting(reason error) {
	select {
	case j.waits <- reason:
	default:
	}
}

func (j *job) read(ctx context.Context, item grade.Item, allowed int) outcome {
	o := outcome{item: item, spare: allowed}
	ask := func(p prompt) (answer map[string]any) {
		if o.spare == 0 {
			o.err = errCapped
			return nil
		}
		o.spare--
		var said response
		said, o.err = j.askPatiently(ctx, p, j.waiting)
		if o.err == nil {
			o.hear(said)
			answer, o.err = p.parse(said, item.Reply)
		}
		return answer
	}
	if answer := ask(j.rubric.blindPrompt(item.Reply)); o.err == nil {
		o.coherent, o.detects, o.guess = answer["coherent"] == true, answer["detects"] == true, answer["guess"].(string)
	}
	if o.detects && item.Target != "" {
		o.names = ask(j.rubric.namingPrompt(item.Reply))["names"] == true
	}
	return o
}

func (r *reading) hear(said response) {
	if said.text != "" {
		r.raw = append(r.raw, said.text)
	}
	if said.model != "" && !slices.Contains(r.models, said.model) {
		r.models = append(r.models, said.model)
	}
	if said.ownTemperature {
		r.note = "at the model's own temperature"
	}
}

// health decides when a job is not worth going on with.
type health struct {
	finished, graded int
	failures         int // in a row
	throttled        int // of those, the ones that a rate limit outlasted
}

func (h *health) record(o outcome) (stop error) {
	h.finished++
	refused, isRefusal := errors.AsType[refusal](o.err)
	switch {
	case o.err == nil:
		h.graded++
		h.failures, h.throttled = 0, 0
		return nil
	case isFatal(o.err), errors.Is(o.err, errDialect) && h.graded == 0:
		return o.err
	case isThrottled(o.err):
		h.throttled++
	case o.item.FailedBefore && !isPassing(o.err): // it says nothing new of the server
		return nil
	}
	h.failures++
	neverStarts := h.graded == 0 && h.failures >= mostRefusalsAtFirst && isRefusal && !isPassing(o.err)
	switch {
	case h.throttled > 1 || h.throttled == 1 && h.graded == 0:
		return fmt.Errorf("stopped at a rate limit that does not lift: %w", o.err)
	case neverStarts && refused.status != http.StatusForbidden:
		return fmt.Errorf("stopped after %d refusals, the last because %w; if it objects to the request's form, see --no-json-schema and --use-max-tokens", h.failures, o.err)
	case neverStarts || h.failures == mostFailuresInARow:
		return fmt.Errorf("stopped after %d failures in a row, the last because %w", h.failures, o.err)
	}
	return nil
}
