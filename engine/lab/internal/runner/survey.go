package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// eachGroup visits the plan's groups, with every task's id, and whether it is stored.
func (r *run) eachGroup(ctx context.Context, visit func([]*task) error) error {
	for group := range r.schedule.Groups(r.shard) {
		tasks, err := r.prompts.tasksOf(group)
		if err != nil {
			return err
		}
		for _, t := range tasks {
			if err := r.identify(t); err != nil {
				return err
			}
			earlier, stored := r.held.trials[keyOf(t.id)]
			t.stored = stored
			t.lacksReadouts = stored && !earlier.failed && t.readoutID != "" && !r.held.readouts[[2]trialKey{keyOf(t.id), keyOf(t.readoutID)}]
		}
		if err := errors.Join(ctx.Err(), visit(tasks)); err != nil {
			return err
		}
	}
	return nil
}

// survey finds the missing trials, and the vectors and earlier replies that they need.
func (r *run) survey(ctx context.Context) (err error) {
	for source := range r.slots {
		if r.banks[source], err = r.openBank(source, r.ModelID, r.held.imported); err != nil {
			return err
		}
		r.wanted[r.banks[source]] = map[slot]bool{}
	}
	for _, key := range slices.Sorted(maps.Keys(r.courses)) {
		if err := r.openCourse(ctx, r.courses[key]); err != nil {
			return err
		}
	}
	r.held.replies, r.held.replyTokens, r.held.reasonings = map[string]*string{}, map[string][]int32{}, map[string][]int32{}
	otherPrecision, fewerTokens, revived := 0, 0, 0
	found := refound{map[string]bool{}, map[string]bool{}}
	err = r.eachGroup(ctx, func(tasks []*task) error {
		for _, t := range tasks {
			earlier := r.held.trials[keyOf(t.id)]
			found.note(t, t.stored && !earlier.excluded)
			if !t.stored || t.lacksReadouts {
				r.want(t)
			}
			if !t.stored {
				continue
			}
			r.tally.Earlier++
			if !earlier.resumed {
				r.borrowed, r.asksAnew = append(r.borrowed, keyOf(t.id)), r.asksAnew || !earlier.asked
			}
			if t.Generation.MaxTokens > 0 && int(earlier.topK) < t.Generation.RecordTopK {
				fewerTokens++
			}
			if earlier.excluded && earlier.ownStudy {
				r.tally.Excluded++
				continue
			}
			if earlier.excluded {
				revived++
			}
			if earlier.otherPrecision {
				otherPrecision++
			}
		}
		return nil
	})
	if fewerTokens > 0 {
		r.Observer.Warnf("%d stored trials hold fewer tokens a step than record_top_k asks, and are not run again; "+
			"another --db gives the same trials with them", fewerTokens)
	}
	if !r.leavesRecord() {
		r.tally.Excluded, revived = r.tally.Excluded+revived, 0
	}
	if err != nil || r.missing+revived == 0 {
		return err
	}
	if err := r.refusePooling(found); err != nil {
		return err
	}
	if otherPrecision > 0 && r.missing > 0 && !r.MixPrecision {
		return fmt.Errorf("%d of these trials were run in another precision than this device's %s, and queries keep precisions apart: "+
			"use the earlier device, another --db, or --mix-precision", otherPrecision, r.info.Precision)
	}
	if revived > 0 {
		r.Observer.Warnf("%d trials of excluded runs count again, since this study asks for them too; another seed draws new ones", revived)
	}
	return nil
}

func (r *run) want(t *task) {
	r.missing++
	r.wantDirections(t)
	if t.stored {
		r.held.replyTokens[t.id] = nil
	}
	if t.injects() {
		r.wanted[r.banks[t.Push.Vectors]][slot{t.Concept, t.Push.Layer}] = true
	}
	for ancestor := t.parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.stored {
			r.held.replies[ancestor.id] = nil
		}
	}
}
