package runner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
	"beastdb/schema/store"
)

// unlike has the protocols under which the model's weights were run with other files beside them. Queries keep
// protocols apart and nothing finer, so a run must not add to one of these.
type unlike struct {
	// rendered had another chat template or tokenizer, and stopped other stop tokens.
	rendered, stopped []string
	samples           []promptSample
}

// A promptSample is one of the prompts that a run stored under a protocol.
type promptSample struct {
	Protocol string  `db:"protocol"`
	Messages string  `db:"messages"`
	Rendered string  `db:"rendered"`
	Tokens   []int32 `db:"tokens"`
}

func (u *unlike) read(tx *store.Tx, run schema.Run) error {
	rendered, err := store.Select[string](tx, schema.Statement("otherwise_rendered_protocols"), run.ModelID, run.TemplateSHA256, run.TokenizerSHA256)
	if err != nil {
		return err
	}
	stopped, err := store.Select[string](tx, schema.Statement("otherwise_stopped_protocols"), run.ModelID, run.StopTokens, run.DesignSHA256, run.Shard)
	if err != nil {
		return err
	}
	samples, err := store.Select[promptSample](tx, schema.Statement("prompt_samples"), run.ModelID)
	*u = unlike{append(u.rendered, rendered...), append(u.stopped, stopped...), append(u.samples, samples...)}
	return err
}

// refound says, for each protocol of a plan, whether any of its trials is stored, and any of those that sample a reply.
type refound struct{ any, sampled map[string]bool }

func (f refound) note(t *task, found bool) {
	protocol := t.protocol()
	f.any[protocol] = f.any[protocol] || found
	if t.Generation.MaxTokens > 0 {
		f.sampled[protocol] = f.sampled[protocol] || found
	}
}

// refusePooling takes a trial that is found again to show that a changed file still gives the same trials.
func (r *run) refusePooling(f refound) error {
	lost := func(found map[string]bool, protocol string) bool {
		again, planned := found[protocol]
		return planned && !again
	}
	u, how := r.held.unlike, ""
	switch {
	case slices.ContainsFunc(u.rendered, func(protocol string) bool { return lost(f.any, protocol) }),
		slices.ContainsFunc(u.samples, func(s promptSample) bool { return lost(f.any, s.Protocol) && !r.prompts.reproduces(s) }):
		how = "read the same wording under another chat template or tokenizer than that"
	case slices.ContainsFunc(u.stopped, func(protocol string) bool { return lost(f.sampled, protocol) }):
		how = "answered the same wording under other stop tokens than those"
	default:
		return nil
	}
	return fmt.Errorf("these weights have %s of %s, and queries would pool the two: use another --db, or exclude the earlier run", how, r.Checkpoint.Name)
}

// reproduces says whether a stored prompt's messages still give its text, but for any prefill. The hashes of the
// template and the tokenizer cover neither the settings beside them nor the code that renders.
func (p *prompts) reproduces(stored promptSample) bool {
	var c study.Conversation
	if err := json.Unmarshal([]byte(stored.Messages), &c.Messages); err != nil {
		return false
	}
	now, _, err := p.readAs(c, p.thinking.MaxTokens > 0)
	return err == nil && strings.HasPrefix(stored.Rendered, now.Rendered) && (stored.Rendered != now.Rendered || slices.Equal(stored.Tokens, now.Tokens))
}
