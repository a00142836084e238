package runner

import (
	"maps"
	"slices"

	"beastdb/engine"
	"beastdb/schema"
)

// MaxReadoutBytes is the most that a study's readouts may take for one model.
const MaxReadoutBytes = 4_000_000_000

// readoutBytes is what a task's readouts take before compression, if its reply runs to its full length.
func (t *task) readoutBytes(width int) (bytes int64) {
	const rowBytes = 64 // an id, a few numbers and a word
	if lens := t.Readouts.Lens; lens != nil {
		bytes = int64(len(t.lensLayers) * (1 + len(lens.Words) + lens.Top) * rowBytes)
	}
	for _, s := range t.reads {
		each := rowBytes
		if s.direction == nil {
			each += 4 * width
		}
		end := len(t.prompt.Tokens) + t.earlierReplies() + t.reasoningRoom() + max(t.Generation.MaxTokens, 1) - 1
		bytes += int64(min(s.to, end)-s.from) * int64(each)
	}
	return bytes
}

func (r *recorder) editRows(t *task) (rows []schema.Row) {
	if t.edited != nil && !r.sent[t.edited.Protocol] {
		rows, r.sent[t.edited.Protocol] = append(rows, *t.edited), true
	}
	first := 0
	if t.injects() {
		first = 1
	}
	for i, s := range t.edits {
		row := schema.Edit{
			TrialID: t.id, Step: first + i, Op: s.edit.Op, Vector: s.direction.Name, VectorID: t.siteVectors[i].ID,
			Layer: s.layer, FromToken: s.from, Scale: s.edit.Scale,
		}
		if s.to != engine.End {
			row.ToToken = &s.to
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *recorder) readoutRows(o *outcome) (rows []schema.Row) {
	if o.readoutID == "" {
		return nil
	}
	rows = append(o.lensRows(), schema.TrialReadout{TrialID: o.id, ReadoutID: o.readoutID})
	for i, reading := range o.result.Readings {
		s := o.reads[i]
		for token, residual := range reading.Residuals {
			rows = append(rows, schema.Residual{TrialID: o.id, Layer: s.layer, Token: s.from + token, Components: residual})
		}
		for token, projection := range reading.Projections {
			rows = append(rows, schema.Projection{
				TrialID: o.id, Vector: s.direction.Name, VectorID: o.siteVectors[len(o.edits)+i].ID,
				Layer: s.layer, Token: s.from + token, Projection: projection, Norm: reading.Norms[token],
			})
		}
	}
	return rows
}

func (o *outcome) lensRows() (rows []schema.Row) {
	for i, reading := range o.result.Lens {
		layer := o.lensLayers[i]
		rows = append(rows, schema.LensAnswers{TrialID: o.id, Layer: layer, LogpYes: finite(reading.Watched[0]), LogpNo: finite(reading.Watched[1])})
		for i, word := range o.Readouts.Lens.Words {
			rows = append(rows, schema.LensWord{TrialID: o.id, Layer: layer, Word: word, Logprob: reading.Watched[2+i]})
		}
		for i, token := range reading.TopTokens {
			rows = append(rows, schema.LensToken{TrialID: o.id, Layer: layer, Rank: i + 1, TokenID: token, Logprob: reading.TopLogprobs[i]})
		}
	}
	return rows
}

// textRows spells the tokens of an outcome that no earlier one of the run had.
func (r *recorder) textRows(o *outcome) (rows []schema.Row) {
	lists := append([][]int32{o.beforeAnswer(), o.result.Tokens}, o.result.StepTopTokens...)
	for _, reading := range o.result.Lens {
		lists = append(lists, reading.TopTokens)
	}
	fresh := map[int32]bool{}
	for _, token := range slices.Concat(lists...) {
		if !r.spelt[token] {
			fresh[token], r.spelt[token] = true, true
		}
	}
	for _, token := range slices.Sorted(maps.Keys(fresh)) {
		rows = append(rows, schema.TokenText{ModelID: r.ModelID, TokenID: token, Text: new(r.Checkpoint.Decode([]int32{token}))})
	}
	return rows
}
