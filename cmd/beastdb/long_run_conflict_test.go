package main

import (
	"strings"
	"testing"

	"beastdb/schema/store"
)

func TestAlteredTrialsAreFoundOut(t *testing.T) {
	l := newSite(t, sweepStudy)
	l.finish(l.start(sweep("--shard", "0/20")...), 0)
	l.finish(l.start(sweep("--shard", "0/10", "--db", "other.duckdb")...), 0)
	saved := l.wholeTrials()
	ids := selectFrom[string](l, "SELECT trial_id FROM trials WHERE len(reply_tokens) = 8 ORDER BY ALL LIMIT 2")
	l.must(store.Open(l.db).Update(t.Context(), func(tx *store.Tx) error {
		return tx.Exec(`
			UPDATE trials SET backend = 'cuda', reply_tokens = reply_tokens[1:2] || [-1] WHERE trial_id = ` + store.Literal(ids[0]) + `;
			UPDATE trials SET top_logits = [logit + 0.25 FOR logit IN top_logits] WHERE trial_id = ` + store.Literal(ids[1]))
	}))

	l.finish(l.start("beastdb", "replay", "--device", "cpu", ids[0], ids[1]), 1,
		"differs at token 3", "same tokens", "0.250", "1 of 2 trials have the same tokens, 0 of them", "another backend")

	conflict := "conflict: other.duckdb differs on 2 of its trials, such as " + ids[0] + ", in reply_tokens, top_logits"
	l.finish(l.start("beastdb", "merge", "other.duckdb"), 1, conflict, "nothing was merged")
	if l.wholeTrials() != saved {
		t.Error("a merge that failed changed the file")
	}
	l.finish(l.start("beastdb", "merge", "other.duckdb", "--keep-first"), 0, conflict)
	kept := selectFrom[string](l, "SELECT trial_id FROM trials WHERE backend = 'cuda'")
	if trials := selectFrom[int](l, "SELECT count(*) FROM trials")[0]; trials <= saved || strings.Join(kept, "") != ids[0] {
		t.Errorf("got %d trials after %d, and kept %v", trials, saved, kept)
	}
}
