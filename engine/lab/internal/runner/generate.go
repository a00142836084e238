package runner

import (
	"context"
	"fmt"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
)

// An outcome is a task with all that the engine made of it.
type outcome struct {
	*task
	result         engine.Result
	optionLogprobs []float64
	awaited        int // requests
}

// generate runs the missing trials a chunk at a time, so that memory does not grow with the study.
func (r *run) generate(ctx context.Context, done func(*outcome) error) error {
	// The batch drains at a chunk's end, so a chunk is many batches.
	chunkSize := max(4096, 16*r.engine.Memory().Batch)
	if r.prompts.thinking.MaxTokens > 0 {
		chunkSize = 2 * r.engine.Memory().Batch // no trial of a chunk is saved until all have reasoned
	}
	r.meter.begin("trials", r.missing)
	var waves [][]*task // by depth, since a follow-up waits for its parent's reply
	waiting := 0
	flush := func() error {
		for _, wave := range waves {
			if err := r.runWave(ctx, wave, done); err != nil {
				return err
			}
		}
		waves, waiting = nil, 0
		return nil
	}
	err := r.eachGroup(ctx, func(tasks []*task) error {
		for _, t := range tasks {
			if t.stored {
				t.reply = r.held.replies[t.id]
			}
			if t.stored && !t.lacksReadouts {
				continue
			}
			for len(waves) <= t.depth {
				waves = append(waves, nil)
			}
			waves[t.depth] = append(waves[t.depth], t)
			waiting++
		}
		if waiting < chunkSize {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

func (r *run) runWave(ctx context.Context, wave []*task, done func(*outcome) error) error {
	var ready []*task
	for _, t := range wave {
		if t.injects() {
			t.vector = r.banks[t.Push.Vectors].vector(t)
		}
		if t.parent == nil || r.follow(t) {
			r.dropUnfedReads(t)
			t.siteVectors, ready = r.siteVectors(t), append(ready, t)
			continue
		}
		r.meter.done++
		if err := done(&outcome{task: t, result: engine.Result{Finish: engine.Failed}}); err != nil {
			return err
		}
	}
	if err := r.scale(ctx, ready); err != nil {
		return err
	}

	ready, err := r.think(ctx, ready, done)
	if err != nil {
		return err
	}

	type origin struct {
		*outcome
		option int // or -1 for the trial's own request
	}
	var requests []engine.Request
	var origins []origin
	for _, t := range ready {
		own := r.requests(t)
		o := &outcome{task: t, awaited: len(own), optionLogprobs: make([]float64, len(t.options))}
		for i, request := range own {
			requests, origins = append(requests, request), append(origins, origin{o, i - 1})
		}
	}
	return r.compute(ctx, requests, len(ready), func(i int, result engine.Result) error {
		o := origins[i].outcome
		origins[i].outcome = nil // lets its activations go once they are saved
		if !o.take(origins[i].option, result) {
			return nil
		}
		if o.hasFollower && !o.stored {
			o.reply = replyOf(r.Checkpoint, o.result)
		}
		return done(o)
	})
}

// dropUnfedReads leaves out the reads of a stored reply that stopped at once, since none of it went through the model.
func (r *run) dropUnfedReads(t *task) {
	if t.stored && len(r.held.replyTokens[t.id]) < 2 {
		t.reads = slices.DeleteFunc(t.reads, func(s site) bool { return s.from >= len(t.prompt.Tokens)+len(r.held.reasonings[t.id]) })
	}
}

// take reports whether the outcome is now whole. If any of its requests fails, so does the trial.
func (o *outcome) take(option int, result engine.Result) bool {
	switch {
	case o.result.Finish == engine.Failed:
	case option < 0 || result.Finish == engine.Failed:
		o.result = result
	default:
		for _, logprob := range result.Logprobs {
			o.optionLogprobs[option] += float64(logprob)
		}
	}
	o.awaited--
	return o.awaited == 0
}

// follow lays a follow-up out with the real replies, and reports whether it can run. One that cannot
// is a failed trial: an error would stop every later run of the study at the same place.
func (r *run) follow(t *task) bool {
	var replies []string
	for ancestor := t.parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.reply == nil {
			t.layout = layout{}
			return false
		}
		replies = append(replies, r.Checkpoint.Defuse(*ancestor.reply))
	}
	slices.Reverse(replies)
	err := r.prompts.lay(t, replies)
	if err == nil && len(t.prompt.Tokens)+t.replyLength() > r.positions {
		err = fmt.Errorf("with the earlier replies it is over %d tokens long", r.positions)
	}
	if err != nil {
		t.layout = layout{}
		r.Observer.Warnf("trial %s is marked as failed: %v", t.id, err)
	}
	return err == nil
}

// scale turns each strength into the number that multiplies the vector. First it measures the clean
// residual wherever the strength depends on it, or the trial itself will not pass by it.
func (r *run) scale(ctx context.Context, tasks []*task) error {
	type place struct {
		prompt      string
		back, layer int
	}
	indexOf := map[place]int{}
	var requests []engine.Request
	var askers [][]*task
	for _, t := range tasks {
		back := max(0, len(t.prompt.Tokens)-t.to)
		if !t.injects() || back == 0 && t.Push.Unit != study.Relative && !t.thinks() {
			continue
		}
		at := place{t.prompt.ID, back, t.Push.Layer}
		if _, known := indexOf[at]; !known {
			indexOf[at], askers = len(requests), append(askers, nil)
			requests = append(requests, engine.Request{Prompt: t.prompt.Tokens, Capture: engine.Capture{Layers: []int{at.layer}, Back: back}})
		}
		askers[indexOf[at]] = append(askers[indexOf[at]], t)
	}
	err := r.compute(ctx, requests, 0, func(i int, result engine.Result) error {
		if result.Finish == engine.Failed {
			return fmt.Errorf("a value overflowed in %s while the model read a prompt, with nothing injected", r.info.Precision)
		}
		for _, t := range askers[i] {
			t.residualNorm = engine.Norm(result.Captured[0])
		}
		return nil
	})
	for _, t := range tasks {
		if !t.injects() {
			continue
		}
		t.scale = t.Push.Strength
		switch t.Push.Unit {
		case study.UnitNorm:
			t.scale /= t.vector.Norm
		case study.Relative:
			t.scale *= t.residualNorm / t.vector.Norm
		}
	}
	return err
}
