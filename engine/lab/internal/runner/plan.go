// Package runner takes a study through one model: it plans the trials, skips those that are stored,
// and generates, scores and stores the rest.
package runner

import (
	"fmt"
	"slices"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
)

// Plan is a study laid out for one model. Making it needs no weights, and finds every fault that can
// be found without them.
type Plan struct {
	Checkpoint *engine.Checkpoint
	// Trials counts those of the shard.
	Trials   int
	Parts    []Part
	Layers   []int // that are injected
	Warnings []string

	study     *study.Study
	schedule  *study.Schedule
	shard     study.Shard
	prompts   prompts
	slots     map[*study.Vectors]map[slot]bool
	positions int
	unshared  int // summed over the trials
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
}

// A reply grows when it is tokenized again as an earlier turn, since a stray byte or a special token
// in it is spelt out.
const replyGrowth = 8

// NewPlan lays out a shard of the study.
func NewPlan(s *study.Study, c *engine.Checkpoint, shard study.Shard) (*Plan, error) {
	p := &Plan{Checkpoint: c, study: s, shard: shard, prompts: prompts{checkpoint: c}, slots: map[*study.Vectors]map[slot]bool{}}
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
	for group := range p.schedule.Groups(p.shard) {
		tasks, err := p.prompts.tasksOf(group)
		if err != nil {
			return err
		}
		for _, t := range tasks {
			if err := p.measure(t); err != nil {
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
	earlierReplies := 0
	for ancestor := t.parent; ancestor != nil; ancestor = ancestor.parent {
		earlierReplies += ancestor.Generation.MaxTokens
	}
	length, most := len(t.prompt.Tokens)+earlierReplies+t.replyLength(), p.Checkpoint.MaxPositions
	if length > most {
		return fmt.Errorf("a prompt and its reply take up to %d tokens, and the model runs at most %d", length, most)
	}
	p.positions = max(p.positions, min(length+(replyGrowth-1)*earlierReplies, most))
	switch {
	case t.fresh || t.parent != nil:
		p.unshared += length
	case t.injects():
		p.unshared += length - t.from
	default:
		p.unshared += 1 + t.replyLength()
	}
	return nil
}

func (p *Plan) count(t *task) {
	i := slices.IndexFunc(p.Parts, func(part Part) bool { return part.Experiment == t.Experiment && part.Arm == t.Arm })
	if i < 0 {
		i, p.Parts = len(p.Parts), append(p.Parts, t.asPart(map[string]int{}))
	}
	p.Trials++
	p.Parts[i].Trials[t.Condition]++
	if !t.injects() {
		return
	}
	if p.Parts[i].Injected == "" {
		p.Parts[i] = t.asPart(p.Parts[i].Trials)
	}
	if !slices.Contains(p.Layers, t.Push.Layer) {
		p.Layers = append(p.Layers, t.Push.Layer)
	}
	if p.slots[t.Push.Vectors] == nil {
		p.slots[t.Push.Vectors] = map[slot]bool{}
	}
	p.slots[t.Push.Vectors][slot{t.Concept, t.Push.Layer}] = true
}

func (t *task) asPart(trials map[string]int) Part {
	text := t.prompt.Rendered
	e := Part{Experiment: t.Experiment, Arm: t.Arm, Trials: trials, Before: text, Tokens: len(t.prompt.Tokens), Options: t.Options}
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
