// Package runner takes a study through one model: it plans the trials, skips those that are stored,
// and generates, scores and stores the rest.
package runner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
)

// Plan is a study laid out for one model. Making it needs no weights, and finds every fault that can
// be found without them.
type Plan struct {
	Checkpoint *engine.Checkpoint
	// Trials counts those of the shard.
	Trials int
	Parts  []Part
	Layers []int // that are injected
	// ReadoutBytes is the most that the shard's readouts take before compression.
	ReadoutBytes int64
	Warnings     []string

	study          *study.Study
	schedule       *study.Schedule
	shard          study.Shard
	prompts        prompts
	slots          map[*study.Vectors]map[slot]bool
	courses        map[string]*course // by the direction's key
	positions      int
	unshared       int // summed over the trials
	largestReadout int64
}

// Part is the trials of one experiment and arm.
type Part struct {
	Experiment, Arm string
	Trials          map[string]int // by condition
	// The rest is one of their prompts, an injected one if there is any, cut where its injection starts and ends.
	Before, Injected, After string
	ThroughReply            bool
	Tokens                  int
	Options                 []string
	// Edits words each set of edits that some of them have, and Readouts what is read of the first.
	Edits, Readouts []string
}

// A reply grows when it is tokenized again as an earlier turn, since a stray byte or a special token
// in it is spelt out.
const replyGrowth = 8

// NewPlan lays out a shard of the study.
func NewPlan(s *study.Study, c *engine.Checkpoint, shard study.Shard) (*Plan, error) {
	p := &Plan{Checkpoint: c, study: s, shard: shard, prompts: newPrompts(s, c), slots: map[*study.Vectors]map[slot]bool{}}
	p.courses = map[string]*course{}
	if err := p.walk(); err != nil {
		return nil, fmt.Errorf("study %s on %s: %w", s.Name, c.Name, err)
	}
	return p, nil
}

func (p *Plan) walk() (err error) {
	if p.schedule, err = p.study.Schedule(p.Checkpoint.Layers); err != nil {
		return err
	}
	p.Warnings, p.positions = p.schedule.Warnings, 1
	if p.Checkpoint.Transcript != nil && p.study.Format().Transcript == nil {
		p.Warnings = append(p.Warnings, "it has no chat template, so it reads a plain transcript, as a base model; chat.transcript in a study sets the format")
	}
	for group := range p.schedule.Groups(p.shard) {
		tasks, err := p.prompts.tasksOf(group)
		if err != nil {
			return err
		}
		for _, t := range tasks {
			if err := cmp.Or(p.measure(t), p.measureReadouts(t), p.planDirections(t)); err != nil {
				return err
			}
			p.count(t)
		}
	}
	slices.Sort(p.Layers)
	for source := range p.slots {
		if err := p.checkVectors(source); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.courses)) {
		if err := p.checkCourse(p.courses[key]); err != nil {
			return err
		}
	}
	if split := slices.Sorted(maps.Keys(p.prompts.splitWords)); len(split) > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%d of the lens's words are not one token, and go by their first: %q", len(split), split[:min(len(split), 8)]))
	}
	return nil
}

// checkVectors reads the prompts that vectors are made from, or the file that holds them.
func (p *Plan) checkVectors(source *study.Vectors) error {
	switch source.Import {
	case study.Stored:
		return nil // they belong to weights that are not known yet
	case "":
		for _, word := range append(conceptsOf(p.slots[source]), source.Baseline...) {
			read, _, err := p.prompts.read(source.Conversation(word))
			if err != nil {
				return err
			}
			p.positions = max(p.positions, len(read.Tokens))
		}
		return nil
	}
	b, err := p.openBank(source, "", nil)
	for at := range p.slots[source] {
		if err == nil {
			_, err = b.conceptID(at)
		}
	}
	return err
}

// measure notes the room that a trial needs.
func (p *Plan) measure(t *task) error {
	earlierReplies := t.earlierReplies()
	length, most := len(t.prompt.Tokens)+earlierReplies+t.replyLength(), p.Checkpoint.MaxPositions
	if length > most {
		return fmt.Errorf("a prompt and its reply take up to %d tokens, and the model runs at most %d", length, most)
	}
	p.positions = max(p.positions, min(length+(replyGrowth-1)*earlierReplies, most))
	shared := len(t.prompt.Tokens) - 1
	switch {
	case t.fresh || t.parent != nil:
		shared = 0
	case t.injects():
		shared = t.from
	}
	for _, s := range t.sites() {
		shared = min(shared, s.from)
	}
	p.unshared += length - shared
	return nil
}

// measureReadouts takes a shard for a fair sample, so that a study which is too large is refused in every shard.
func (p *Plan) measureReadouts(t *task) error {
	bytes := t.readoutBytes(p.Checkpoint.Width)
	p.ReadoutBytes, p.largestReadout = p.ReadoutBytes+bytes, max(p.largestReadout, bytes)
	if p.ReadoutBytes*int64(p.shard.Count) > MaxReadoutBytes {
		return fmt.Errorf("its readouts would take over the limit of %d GB, at up to %.1f MB for each of %d trials; read fewer layers, tokens or trials",
			MaxReadoutBytes/1_000_000_000, float64(p.largestReadout)/1e6, p.schedule.Trials)
	}
	return nil
}

func (p *Plan) count(t *task) {
	i := slices.IndexFunc(p.Parts, func(part Part) bool { return part.Experiment == t.Experiment && part.Arm == t.Arm })
	if i < 0 {
		i, p.Parts = len(p.Parts), append(p.Parts, t.asPart(Part{Trials: map[string]int{}, Readouts: t.Readouts.Describe()}))
	}
	p.Trials++
	p.Parts[i].Trials[t.Condition]++
	if edits := study.Describe(t.Edits); edits != "" && !slices.Contains(p.Parts[i].Edits, edits) {
		p.Parts[i].Edits = append(p.Parts[i].Edits, edits)
	}
	if !t.injects() {
		return
	}
	if p.Parts[i].Injected == "" {
		p.Parts[i] = t.asPart(p.Parts[i])
	}
	if !slices.Contains(p.Layers, t.Push.Layer) {
		p.Layers = append(p.Layers, t.Push.Layer)
	}
	p.need(t.Push.Vectors, slot{t.Concept, t.Push.Layer})
}

func (p *Plan) need(source *study.Vectors, at slot) {
	if p.slots[source] == nil {
		p.slots[source] = map[slot]bool{}
	}
	p.slots[source][at] = true
}

// asPart shows the task's prompt in a part.
func (t *task) asPart(e Part) Part {
	text := t.prompt.Rendered
	e.Experiment, e.Arm, e.Before, e.Tokens, e.Options = t.Experiment, t.Arm, text, len(t.prompt.Tokens), t.Options
	if t.injects() {
		from, to := t.prompt.chat.Offset(t.from), t.prompt.chat.Offset(t.to)
		e.Before, e.Injected, e.After, e.ThroughReply = text[:from], text[from:to], text[to:], t.to == engine.End
	}
	return e
}

// PinnedText is a study file that gives this plan wherever it is run.
func (p *Plan) PinnedText() (string, error) { return p.study.PinnedText() }

// IsWhole says that the plan is of the whole study, not of a shard.
func (p *Plan) IsWhole() bool { return p.shard == study.Whole }

// Memory is what the plan would take on the device. If it does not fit, that is given beside the error.
func (p *Plan) Memory(settings Settings) (engine.Memory, error) {
	return p.Checkpoint.Memory(settings.Backend, p.options(settings.Batch))
}

// options size an engine for the plan. At a batch of 0, the backend chooses.
func (p *Plan) options(batch int) engine.Options {
	return engine.Options{Batch: batch, Positions: p.positions, Unshared: p.unshared/max(p.Trials, 1) + 1}
}
