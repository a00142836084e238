package store

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"beastdb/schema"
)

// BenchmarkSave times one commit of 200 trials to a file of trials with 100-token replies and 36 layers.
func BenchmarkSave(b *testing.B) {
	path, stored := missingPath(b), 0
	for _, trials := range []int{2_000, 20_000, 200_000} {
		must(b, Open(path).Update(b.Context(), func(tx *Tx) error {
			return tx.Exec(`
				INSERT INTO trials BY NAME
				SELECT md5(i::VARCHAR) AS trial_id, 'run' AS run_id, 'model' AS model_id, 'injection' AS experiment, 'none' AS condition,
					repeat(sha256(i::VARCHAR), 6) AS reply, [hash(i, k) % 150000 FOR k IN range(100)] AS reply_tokens,
					[hash(k, i) / 1e19 FOR k IN range(100)] AS reply_logprobs, reply_logprobs AS reply_entropies,
					reply_logprobs[:36] AS prompt_norms, prompt_norms AS prompt_cosines, prompt_norms AS reply_norms, prompt_norms AS reply_cosines
				FROM range(?, ?) AS r(i)`, stored, trials)
		}))
		stored = trials
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			db := Open(path)
			for round := 0; b.Loop(); round++ {
				var rows []schema.Row
				for i := range 200 {
					id := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, trials, round, i)))
					row := replied(id, "run", id)
					row.ReplyTokens, row.ReplyLogprobs, row.ReplyEntropies = make([]int32, 100), make([]float32, 100), make([]float32, 100)
					row.PromptNorms, row.PromptCosines, row.ReplyNorms, row.ReplyCosines = make([]float32, 36), make([]float32, 36), make([]float32, 36), make([]float32, 36)
					rows = append(rows, row, verdict(id, 1, false))
				}
				must(b, db.Save(b.Context(), rows))
			}
			must(b, db.Flush(b.Context()))
		})
	}
}
