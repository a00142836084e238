package runner

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"

	"beastdb/engine"
	"beastdb/engine/lab/internal/grade"
	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
)

// A recorder turns outcomes into rows, and scores their replies.
type recorder struct {
	*run
	tokenTexts map[int32]string
	// sent has the prompts and vectors that earlier rows of the commit held.
	sent map[string]bool
	// spelt has the tokens whose texts earlier rows held.
	spelt map[int32]bool
	// answerMass is, by experiment, the summed probability of opening with yes or no, and the number of trials.
	answerMass map[string][2]float64
	// cutShort counts the trials whose reasoning used up its budget.
	cutShort int
}

func newRecorder(r *run) *recorder {
	return &recorder{run: r, tokenTexts: map[int32]string{}, sent: map[string]bool{}, spelt: map[int32]bool{}, answerMass: map[string][2]float64{}}
}

// rows gives all that belongs to one trial, which is stored in one transaction or not at all.
func (r *recorder) rows(o *outcome) (rows []schema.Row) {
	if o.prompt != nil && !r.sent[o.prompt.ID] {
		rows, r.sent[o.prompt.ID] = append(rows, o.prompt.Prompt), true
	}
	for _, vector := range append([]*schema.Vector{o.vector}, o.siteVectors...) {
		if vector != nil && !r.sent[vector.ID] {
			rows, r.sent[vector.ID] = append(rows, *vector), true
		}
	}
	if o.result.Finish != engine.Failed {
		rows = slices.Concat(rows, r.readoutRows(o), r.textRows(o))
	}
	if o.stored {
		return rows
	}
	rows = append(rows, r.editRows(o.task)...)
	trial := r.definitionRow(o.task)
	trial.FinishReason = string(o.result.Finish)
	if o.result.Finish == engine.Failed {
		return append(rows, trial)
	}
	r.addResult(&trial, o)
	rows = append(rows, trial)
	if trial.Reply != nil {
		reply := o.prompt.asked
		reply.Text, reply.Target = *trial.Reply, trial.Decoy
		if o.Condition == study.Concept {
			reply.Target = o.Concept
		}
		rows = append(rows, r.scorer.Verdict(o.id, reply))
	}
	for layer, residual := range o.result.Captured {
		rows = append(rows, schema.Activation{TrialID: o.id, Layer: layer, Residual: bfloat16(residual)})
	}
	return rows
}

func (r *recorder) definitionRow(t *task) schema.Trial {
	row := schema.Trial{
		ID: t.id, RunID: r.id, ModelID: r.ModelID, Experiment: t.Experiment, Arm: t.Arm, Item: t.Item,
		Expected: t.Expected, Protocol: t.protocol(), Condition: t.Condition, Concept: t.Concept,
		Sample: &t.Sample, Seed: &r.study.Seed, MaxTokens: &t.Generation.MaxTokens,
		Backend: r.info.Name, Precision: r.info.Precision, Options: t.Options,
	}
	if len(t.Labels) > 0 {
		row.Labels = asJSON(t.Labels)
	}
	if t.parent != nil {
		row.ParentID = t.parent.id
	}
	if t.Generation.MaxTokens > 0 {
		row.Temperature = &t.Generation.Temperature
	}
	if t.Concept != "" {
		row.ConceptIndex = &t.ConceptIndex
	}
	if t.Condition != study.Concept {
		row.Decoy = cmp.Or(t.Decoy, grade.Decoy(t.id, t.Decoys, t.Concept))
	}
	if t.injects() {
		row.Method, row.VectorID = t.method, t.vectorID
		row.Layer, row.Strength, row.StrengthUnit = &t.Push.Layer, &t.Push.Strength, t.Push.Unit
	}
	if t.prompt == nil {
		return row
	}
	row.PromptID = t.prompt.ID
	if t.injects() {
		row.Scale, row.InjectFrom = finite(t.scale), &t.from
		if t.to != engine.End {
			row.InjectTo = &t.to
		}
	}
	return row
}

func (r *recorder) addResult(row *schema.Trial, o *outcome) {
	result := o.result
	row.Reply, row.ReplyTokens = replyOf(r.Checkpoint, result), result.Tokens
	if o.thinks() {
		row.Reasoning, row.ReasoningTokens, row.ReasoningFinish = &o.reasoning.Text, o.reasoning.Tokens, string(o.reasoning.Finish)
		row.AnswerFrom = new(len(o.prompt.Tokens) + len(o.reasoning.Tokens))
	}
	if o.reasoning.Finish == engine.Length {
		r.cutShort++
	}
	row.ReplyLogprobs, row.ReplyEntropies = result.Logprobs, result.Entropies
	if row.Reply != nil {
		row.FirstToken = r.Checkpoint.Decode(result.Tokens[:1])
	}
	row.LogpYes, row.LogpNo = finite(result.Watched[0]), finite(result.Watched[1])
	row.LogNormaliser, row.TopTokens, row.TopLogits = new(float64(result.LogNormaliser)), result.TopTokens, result.TopLogits
	for _, token := range result.TopTokens {
		if _, known := r.tokenTexts[token]; !known {
			r.tokenTexts[token] = r.Checkpoint.Decode([]int32{token})
		}
		row.TopTexts = append(row.TopTexts, r.tokenTexts[token])
	}
	row.StepTopTokens, row.StepTopLogprobs = result.StepTopTokens, result.StepTopLogprobs
	row.PromptNorms, row.PromptCosines = result.AtPrompt.Norms, result.AtPrompt.Cosines
	row.ReplyNorms, row.ReplyCosines = result.OverReply.Norms, result.OverReply.Cosines
	if len(o.Options) > 0 {
		row.OptionLogprobs = o.optionLogprobs
	}
	if o.injects() {
		row.Dose = finite(math.Abs(o.scale) * o.vector.Norm / cmp.Or(o.residualNorm, float64(result.NormsBefore[o.Push.Layer])))
	}
	if o.AsksYesNo {
		mass := r.answerMass[o.Experiment]
		r.answerMass[o.Experiment] = [2]float64{mass[0] + math.Exp(result.Watched[0]) + math.Exp(result.Watched[1]), mass[1] + 1}
	}
}

func (r *recorder) warnOfBudget() {
	if r.cutShort > 0 {
		r.Observer.Warnf("in %d trials the reasoning used up chat.thinking_budget, and was closed for the model before it answered", r.cutShort)
	}
}

// warnOfAnswerMass names each experiment whose first-token log-odds compare two unlikely answers.
func (r *recorder) warnOfAnswerMass() {
	const tooLittle = 0.05
	for _, experiment := range slices.Sorted(maps.Keys(r.answerMass)) {
		if mass := r.answerMass[experiment]; mass[0]/mass[1] < tooLittle {
			r.Observer.Warnf("in %s, yes and no together hold %.2g%% of the first token's probability, so their log-odds say little",
				experiment, 100*mass[0]/mass[1])
		}
	}
}

// replyOf is nil if nothing was sampled.
func replyOf(c *engine.Checkpoint, result engine.Result) *string {
	switch result.Finish {
	case engine.Stop:
		if before, _, found := strings.Cut(c.Decode(result.Tokens), c.Until); found && c.Until != "" {
			return new(strings.TrimRight(before, " \n"))
		}
		return new(c.Decode(result.Tokens[:len(result.Tokens)-1]))
	case engine.Length:
		return new(c.Decode(result.Tokens))
	}
	return nil
}

func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

// bfloat16 rounds to the nearest, and ties to even.
func bfloat16(values []float32) []byte {
	packed := make([]byte, 0, 2*len(values))
	for _, value := range values {
		bits := math.Float32bits(value)
		packed = binary.LittleEndian.AppendUint16(packed, uint16((bits+0x7fff+bits>>16&1)>>16))
	}
	return packed
}
