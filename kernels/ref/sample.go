package ref

import (
	"cmp"
	"math"
	"slices"

	"beastdb/kernels"
)

func (*backend) Sample(op kernels.Sample) ([]kernels.Outcome, error) {
	outcomes := make([]kernels.Outcome, len(op.Draws))
	logits := make([]float64, op.Head.Outputs())
	for i, draw := range op.Draws {
		hidden := row(op.Hidden, draw.Row)
		for token := range logits {
			logits[token] = float64(float32(softCap(exposed(dot(hidden, row(op.Head, token))), op.SoftCap)))
		}
		if !slices.ContainsFunc(logits, math.IsNaN) {
			outcomes[i] = reduce(logits, draw)
		}
	}
	return outcomes, nil
}

func reduce(logits []float64, draw kernels.Draw) kernels.Outcome {
	shares, logNormaliser := softmax(logits, 1)
	entropy := 0.0
	for token, share := range shares {
		entropy += share * (logNormaliser - logits[token])
	}
	token := pick(logits, draw)
	outcome := kernels.Outcome{
		Finite: true, Token: token, Logit: float32(logits[token]),
		LogNormaliser: float32(logNormaliser), Entropy: float32(entropy),
	}
	for _, watched := range draw.Watch {
		outcome.Watched = append(outcome.Watched, float32(logits[watched]))
	}
	if draw.TopK > 0 {
		outcome.TopTokens = slices.Clone(ranked(logits)[:min(draw.TopK, len(logits))])
		for _, top := range outcome.TopTokens {
			outcome.TopLogits = append(outcome.TopLogits, float32(logits[top]))
		}
	}
	return outcome
}

func pick(logits []float64, draw kernels.Draw) int32 {
	if draw.Forced >= 0 {
		return draw.Forced
	}
	if draw.Temperature == 0 {
		return int32(slices.Index(logits, slices.Max(logits)))
	}
	shares, _ := softmax(logits, float64(draw.Temperature))
	last, sum := 0, 0.0
	for token, share := range shares {
		if share > 0 {
			last = token
		}
		sum += share
		if sum > draw.Uniform {
			break
		}
	}
	// Rounding may keep the sum under Uniform to the end: the last possible token is then the pick.
	return int32(last)
}

func ranked(logits []float64) []int32 {
	tokens := make([]int32, len(logits))
	for i := range tokens {
		tokens[i] = int32(i)
	}
	slices.SortFunc(tokens, func(a, b int32) int { return cmp.Or(cmp.Compare(logits[b], logits[a]), cmp.Compare(a, b)) })
	return tokens
}
