package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"beastdb/engine/internal/model"
	"beastdb/kernels"
)

// A job is a request on its way to a result.
type job struct {
	segment
	index   int
	request *Request
	gauges  *gauges // nil unless the request asks for a summary
	result  Result
	// unread has the residuals that wait for the lens, end to end.
	unread []float32
	lens   []*LensReading
}

func newJob(index int, r *Request, layers int, vectors *vectorTable) *job {
	j := &job{index: index, request: r}
	j.segment = segment{
		// Clipped, so that appending the reply never writes into the caller's array.
		tokens: append(slices.Clip(r.Prompt), r.Continuation...),
		from:   r.firstRead(), to: r.fedPositions(),
		entry: fromEmbedding, depth: layers, job: j,
	}
	if r.Summarise {
		j.gauges = newGauges(layers, r.Directions, vectors)
	} else if !r.needsLogits() {
		j.depth = slices.Max(r.readLayers()) + 1
	}
	for _, injection := range r.Injections {
		if injection.Layer < j.depth {
			j.pushes = append(j.pushes, push{
				layer: injection.Layer, from: injection.From, to: injection.To,
				vector: vectors.rowFor(injection), scale: injection.Scale, op: injection.Op,
			})
		}
	}
	return j
}

// replyIndex is the index of the reply token that a position predicts; negative inside the prompt.
func (j *job) replyIndex(position int) int { return position - len(j.request.Prompt) + 1 }

// addOutputs asks the step for all that the request wants of one position. takeOutputs mirrors it.
func (j *job) addOutputs(step *model.Step, row int32, position int) {
	for _, layer := range j.request.layersAt(position) {
		capture(step, layer, row)
	}
	index := j.replyIndex(position)
	if index >= 0 && j.gauges != nil {
		j.gauges.add(step, row)
	}
	if index >= 0 && j.request.needsLogits() {
		step.Draws = append(step.Draws, j.draw(row, index))
	}
}

func (j *job) draw(row int32, index int) kernels.Draw {
	r := j.request
	draw := kernels.Draw{Row: row, Forced: -1, TopK: r.StepTopK}
	if len(r.Continuation) > 0 {
		draw.Forced = r.Continuation[index]
	} else if r.MaxTokens > 0 {
		draw.Temperature, draw.Uniform = float32(r.Temperature), uniform(r.Seed, index)
	}
	if index == 0 {
		draw.Watch, draw.TopK = slices.Concat(r.Watch...), max(r.TopK, r.StepTopK)
	}
	return draw
}

// uniform is counter-based: a draw depends on no draw before it, in this request or another.
func uniform(seed [32]byte, index int) float64 {
	hash := sha256.Sum256(binary.LittleEndian.AppendUint64(seed[:], uint64(index)))
	return float64(binary.LittleEndian.Uint64(hash[:])>>11) * 0x1p-53
}

func (j *job) takeOutputs(output *model.Output, position, width int, ends func(*Request, []int32) bool) {
	sound := j.takeResiduals(output, position, width)
	index := j.replyIndex(position)
	if index >= 0 && j.gauges != nil {
		sound = j.gauges.take(output, index, &j.result) && sound
	}
	if index >= 0 && j.request.needsLogits() {
		outcome := &consume(&output.Outcomes, 1)[0]
		sound = sound && outcome.Finite
		if sound {
			j.record(outcome, index)
		}
	}

	switch sampling := j.request.MaxTokens > 0; {
	case !sound:
		j.result, j.unread = Result{Finish: Failed}, nil
	case sampling && index >= 0 && ends(j.request, j.result.Tokens):
		j.result.Finish = Stop
	case position == j.to-1 && sampling:
		j.result.Finish = Length
	case position == j.to-1:
		j.result.Finish = Scored
	case sampling && index >= 0:
		j.tokens = append(j.tokens, j.result.Tokens[index])
	}
}

func (j *job) record(outcome *kernels.Outcome, index int) {
	r, result := j.request, &j.result
	if index == 0 {
		result.LogNormaliser, result.Watched = outcome.LogNormaliser, groupLogprobs(outcome, r.Watch)
		if k := min(r.TopK, len(outcome.TopTokens)); k > 0 {
			result.TopTokens, result.TopLogits = slices.Clone(outcome.TopTokens[:k]), slices.Clone(outcome.TopLogits[:k])
		}
	}
	if r.MaxTokens == 0 && len(r.Continuation) == 0 {
		return
	}
	result.Tokens = append(result.Tokens, outcome.Token)
	result.Logprobs = append(result.Logprobs, outcome.Logit-outcome.LogNormaliser)
	result.Entropies = append(result.Entropies, outcome.Entropy)
	if k := min(r.StepTopK, len(outcome.TopTokens)); k > 0 {
		result.StepTopTokens = append(result.StepTopTokens, slices.Clone(outcome.TopTokens[:k]))
		result.StepTopLogprobs = append(result.StepTopLogprobs, topLogprobs(outcome)[:k:k])
	}
}

func groupLogprobs(outcome *kernels.Outcome, groups [][]int32) (logprobs []float64) {
	watched := outcome.Watched
	for _, group := range groups {
		logprobs = append(logprobs, min(0, logSumExp(consume(&watched, len(group)))-float64(outcome.LogNormaliser)))
	}
	return logprobs
}

func topLogprobs(outcome *kernels.Outcome) []float32 {
	logprobs := slices.Clone(outcome.TopLogits)
	for i := range logprobs {
		logprobs[i] -= outcome.LogNormaliser
	}
	return logprobs
}

// takeResult leaves the job holding nothing large.
func (j *job) takeResult() Result {
	result := j.result
	if slices.Contains(j.lens, nil) {
		result = Result{Finish: Failed}
	}
	for i := 0; result.Finish != Failed && i < len(j.lens); i++ {
		result.Lens = append(result.Lens, *j.lens[i])
	}
	if j.gauges != nil && result.Finish != Failed {
		result.OverReply = j.gauges.mean()
	}
	j.result, j.tokens, j.gauges, j.lens = Result{Finish: result.Finish}, nil, nil, nil
	return result
}

func logSumExp(logits []float32) float64 {
	if len(logits) == 0 {
		return math.Inf(-1)
	}
	largest, sum := float64(slices.Max(logits)), 0.0
	for _, logit := range logits {
		sum += math.Exp(float64(logit) - largest)
	}
	return largest + math.Log(sum)
}
