package runner

import (
	"context"
	"encoding/hex"
	"errors"
	"io/fs"

	"beastdb/engine/lab/internal/vectorfile"
	"beastdb/schema"
	"beastdb/schema/store"
)

// held is what the database already has of one model.
type held struct {
	trials map[trialKey]heldTrial
	// replies has those of the trials that a missing one follows; nil for one that failed.
	replies map[string]*string
	// replyTokens and reasonings have those of the trials that lack their readouts.
	replyTokens, reasonings map[string][]int32
	readouts                map[[2]trialKey]bool // by the ids of a trial and of what was read of it
	vectors                 map[string][]float32
	imported                []vectorfile.Record
	unlike                  unlike
}

// A trialKey is an id at a quarter of the memory that it takes as text.
type trialKey [16]byte

func keyOf(id string) (key trialKey) {
	// An id of another form, which an import gives, equals none of ours.
	if len(id) == 2*len(key) {
		_, _ = hex.Decode(key[:], []byte(id))
	}
	return key
}

type heldTrial struct {
	otherPrecision, excluded, failed bool
	// resumed: a run that this one resumes made it. ownStudy: any run of this study made it. asked: one asked for it.
	resumed, ownStudy, asked bool
	topK                     uint8
}

// view reads the base and then the database, where they exist.
func (r *run) view(ctx context.Context, work func(*store.Tx) error) error {
	for _, db := range []*store.DB{r.Base, r.DB} {
		if db == nil || errors.Is(db.Require(), fs.ErrNotExist) {
			continue
		}
		if err := db.View(ctx, work); err != nil {
			return err
		}
	}
	return nil
}

// readImported keeps the first file's, since a shard holds only those that it has injected so far.
func (h *held) readImported(tx *store.Tx, modelID string) (err error) {
	if h.imported != nil {
		return nil
	}
	h.imported, err = store.Select[vectorfile.Record](tx, schema.Statement("held_imported_vectors"), modelID)
	return err
}

func (h *held) read(tx *store.Tx, run schema.Run, precision string) error {
	type row struct {
		ID             string `db:"trial_id"`
		OtherPrecision bool   `db:"other_precision"`
		Excluded       bool   `db:"excluded"`
		Failed         bool   `db:"failed"`
		Resumed        bool   `db:"resumed"`
		OwnStudy       bool   `db:"own_study"`
		Asked          bool   `db:"asked"`
		TopK           int    `db:"top_k"`
	}
	if h.trials == nil {
		h.trials, h.vectors, h.readouts = map[trialKey]heldTrial{}, map[string][]float32{}, map[[2]trialKey]bool{}
	}
	modelID := run.ModelID
	args := []any{modelID, precision, run.DesignSHA256, run.TemplateSHA256, run.TokenizerSHA256, run.Shard}
	err := store.Each(tx, schema.Statement("held_trials"), args, func(r row) error {
		h.trials[keyOf(r.ID)] = heldTrial{r.OtherPrecision, r.Excluded, r.Failed, r.Resumed, r.OwnStudy, r.Asked, uint8(r.TopK)}
		return nil
	})
	if err != nil {
		return err
	}
	err = store.Each(tx, schema.Statement("held_computed_vectors"), []any{modelID},
		func(v schema.Vector) error {
			h.vectors[v.ID] = v.Components
			return nil
		})
	if err != nil {
		return err
	}
	err = store.Each(tx, schema.Statement("held_readouts"), nil, func(r schema.TrialReadout) error {
		h.readouts[[2]trialKey{keyOf(r.TrialID), keyOf(r.ReadoutID)}] = true
		return nil
	})
	if err != nil {
		return err
	}
	return h.readImported(tx, modelID)
}

// readReplies fills in the replies whose ids are already keys.
func (h *held) readReplies(tx *store.Tx, modelID string) error {
	return store.Each(tx, schema.Statement("held_replies"), []any{modelID}, func(t schema.Trial) error {
		if _, wanted := h.replies[t.ID]; wanted {
			h.replies[t.ID] = t.Reply
		}
		if _, wanted := h.replyTokens[t.ID]; wanted {
			h.replyTokens[t.ID], h.reasonings[t.ID] = t.ReplyTokens, t.ReasoningTokens
		}
		return nil
	})
}
