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
	case min(r.TopK, r.StepTopK, r.Lens.TopK) < 0 || max(r.TopK, r.StepTopK, r.Lens.TopK) > MaxTopK:
		return fmt.Errorf("top-k is outside 0 to %d", MaxTopK)
	case r.Capture.Back < 0 || r.Capture.Back >= len(r.Prompt):
		return errors.New("the captured position is outside the prompt")
	case r.Directions != nil && (!r.Summarise || len(r.Directions) != e.config.Layers):
		return errors.New("directions need Summarise, and one vector for each layer")
	case !r.needsLogits() && !r.Summarise && len(r.readLayers()) == 0:
		return errors.New("it asks for nothing")
	}
	problems := []error{e.validateTokens(r.Prompt), e.validateTokens(r.Continuation)}
	for _, group := range slices.Concat(r.Watch, r.Lens.Watch) {
		problems = append(problems, e.validateTokens(group))
	}
	for _, layer := range r.readLayers() {
		problems = append(problems, e.validateLayer(layer))
	}
	for _, direction := range r.Directions {
		problems = append(problems, e.validateWidth(direction))
	}
	for _, injection := range r.Injections {
		problems = append(problems, e.validateInjection(injection), r.validateSpan("injection", injection.From, injection.To))
	}
	for _, read := range r.Reads {
		problems = append(problems, r.validateSpan("read", read.From, read.To))
		if read.Along != nil {
			problems = append(problems, e.validateWidth(read.Along), validateDirection(read.Along))
		}
	}
	return cmp.Or(problems...)
}

func (e *Engine) validateInjection(injection Injection) error {
	if injection.Op < Add || injection.Op > Replace {
		return fmt.Errorf("there is no operation %d", injection.Op)
	}
	err := cmp.Or(e.validateLayer(injection.Layer), e.validateWidth(injection.Vector))
	if err == nil && injection.projects() {
		return validateDirection(injection.Vector)
	}
	return err
}

func validateDirection(vector []float32) error {
	if !slices.ContainsFunc(vector, func(component float32) bool { return component != 0 }) {
		return errors.New("a zero vector has no direction to project on")
	}
	return nil
}

func (r *Request) validateSpan(what string, from, to int) error {
	if from < 0 || from >= min(to, r.fedPositions()) {
		return fmt.Errorf("the %s from position %d to %d covers no token", what, from, to)
	}
	return nil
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
