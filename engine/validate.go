package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"beastdb/kernels"
)

// MinTemperature is the lowest temperature above 0.
const MinTemperature = 1e-3

// MaxTopK is the most logits that a request can ask for at one position.
const MaxTopK = kernels.MaxTopK

func (e *Engine) validate(r *Request) error {
	switch length := len(r.Prompt) + max(r.MaxTokens, len(r.Continuation)); {
	case len(r.Prompt) == 0:
		return errors.New("the prompt is empty")
	case r.MaxTokens < 0 || r.MaxTokens > 0 && len(r.Continuation) > 0:
		return errors.New("MaxTokens is negative, or stands beside a continuation")
	case length > e.memory.capacity.Positions || length < 0:
		return fmt.Errorf("it takes %d positions, and the engine was loaded for %d", length, e.memory.capacity.Positions)
	case r.Temperature != 0 && (r.Temperature < MinTemperature || !finite(float32(r.Temperature))):
		return fmt.Errorf("temperature %v is neither 0 nor a finite number from %v up", r.Temperature, MinTemperature)
	case min(r.TopK, r.StepTopK) < 0 || max(r.TopK, r.StepTopK) > MaxTopK:
		return fmt.Errorf("top-k is outside 0 to %d", MaxTopK)
	case r.Capture.Back < 0 || r.Capture.Back >= len(r.Prompt):
		return errors.New("the captured position is outside the prompt")
	case r.Directions != nil && (!r.Summarise || len(r.Directions) != e.config.Layers):
		return errors.New("directions need Summarise, and one vector for each layer")
	case !r.needsLogits() && !r.Summarise && len(r.Capture.Layers) == 0:
		return errors.New("it asks for nothing")
	}
	problems := []error{e.validateTokens(r.Prompt), e.validateTokens(r.Continuation)}
	for _, group := range r.Watch {
		problems = append(problems, e.validateTokens(group))
	}
	for _, layer := range r.Capture.Layers {
		problems = append(problems, e.validateLayer(layer))
	}
	for _, direction := range r.Directions {
		problems = append(problems, e.validateWidth(direction))
	}
	for _, injection := range r.Injections {
		problems = append(problems, e.validateLayer(injection.Layer), e.validateWidth(injection.Vector))
		if injection.From < 0 || injection.From >= min(injection.To, r.fedPositions()) {
			problems = append(problems, fmt.Errorf("the injection from position %d to %d covers no token", injection.From, injection.To))
		}
	}
	return cmp.Or(problems...)
}

func (e *Engine) validateTokens(tokens []int32) error {
	for _, token := range tokens {
		if token < 0 || int(token) >= e.config.Vocabulary {
			return fmt.Errorf("token %d is outside the vocabulary of %d", token, e.config.Vocabulary)
		}
	}
	return nil
}

func (e *Engine) validateLayer(layer int) error {
	if layer < 0 || layer >= e.config.Layers {
		return fmt.Errorf("layer %d is outside 0 to %d", layer, e.config.Layers-1)
	}
	return nil
}

func (e *Engine) validateWidth(vector []float32) error {
	if len(vector) != e.config.Width {
		return fmt.Errorf("a vector is %d wide, and the model %d", len(vector), e.config.Width)
	}
	return nil
}

func (r *Request) needsLogits() bool {
	return r.MaxTokens > 0 || len(r.Continuation) > 0 || len(r.Watch) > 0 || r.TopK > 0
}

// fedPositions is the most positions that go through the model: a reply's last token never does.
func (r *Request) fedPositions() int {
	return len(r.Prompt) + max(r.MaxTokens, len(r.Continuation), 1) - 1
}

func finite(values ...float32) bool {
	return !slices.ContainsFunc(values, func(value float32) bool { return value-value != 0 })
}
