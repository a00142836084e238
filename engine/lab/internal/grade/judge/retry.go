package judge

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	retries   = 3
	firstWait = 500 * time.Millisecond
	// patience outlasts a rate limit that is counted by the minute.
	patience    = 70 * time.Second
	longestWait = 15 * time.Second // unless the server asks for more
	// longestAskedWait is past any limit by the minute. After a longer one, running the command again is better.
	longestAskedWait = 5 * time.Minute
)

// errDialect marks a refusal of the request's form, which a flag mends.
var errDialect = errors.New("this server needs another dialect")

// askPatiently waits out rate limits, and tries again after a passing fault.
func (h *hosted) askPatiently(ctx context.Context, p prompt, waiting func(error)) (response, error) {
	var waited time.Duration
	cold := !h.fixedTemperature.Load()
	for faults, backoff := 0, firstWait; ; {
		answer, err := h.ask(ctx, p, cold)
		refused, _ := errors.AsType[refusal](err)
		wait := refused.retryAfter
		switch {
		case cold && refused.objectsTo("temperature"): // reasoning models take none but their own
			cold = false
			continue
		case wait > longestAskedWait:
			return answer, fmt.Errorf("%w; it asks for a wait of %s", err, wait.Round(time.Second))
		case isThrottled(err) && waited < patience:
			waiting(err)
			wait = max(wait, backoff)
			waited += wait
		case isPassing(err) && faults < retries && ctx.Err() == nil:
			faults++
			if wait <= 0 {
				wait = backoff
			}
		case err == nil && !cold:
			h.fixedTemperature.Store(true)
			answer.ownTemperature = true
			return answer, nil
		default:
			return answer, h.server.advise(refused, err)
		}
		backoff = min(2*backoff, longestWait)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return response{}, ctx.Err()
		}
	}
}

// advise names the flag that leaves out what the server objects to.
func (s Server) advise(refused refusal, err error) error {
	switch {
	case !s.NoJSONSchema && refused.objectsTo("response_format", "json_schema", "json schema", "output_config", "structured output"):
		return fmt.Errorf("%w; %w: add --no-json-schema", err, errDialect)
	case !s.UseMaxTokens && refused.objectsTo("max_completion_tokens") && !refused.objectsTo("too large", "context", "maximum"):
		return fmt.Errorf("%w; %w: add --use-max-tokens", err, errDialect)
	case s.UseMaxTokens && refused.objectsTo("max_completion_tokens"):
		return fmt.Errorf("%w; %w: leave out --use-max-tokens", err, errDialect)
	case refused.objectsTo("tokens"):
		return fmt.Errorf("%w; a lower --answer-tokens leaves more room", err)
	}
	return err
}
