package lab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"beastdb/engine/lab/internal/probe"
	"beastdb/schema"
	"beastdb/schema/store"
)

// ProbeOptions choose what to fit.
type ProbeOptions struct {
	Models []string // as the database names them; by default, all
	Split  int      // which random split of the base facts
}

// Probe fits the sentience study's truth probes to its stored activations, and gives the headline rows of the query
// probe_accuracy. Those of the models that could be fitted are given beside an error about the others.
func (l *Lab) Probe(ctx context.Context, options ProbeOptions) (accuracy store.Result, err error) {
	if options.Split < 0 || options.Split > math.MaxInt32 {
		return accuracy, fmt.Errorf("--split must be from 0 to %d, not %d", math.MaxInt32, options.Split)
	}
	sets, err := l.chooseSets(ctx, options.Models)
	if err != nil {
		return accuracy, err
	}
	var fitted []any
	var unfit error
	for _, set := range sets {
		if err := set.Check(options.Split); err != nil {
			unfit = errors.Join(unfit, fmt.Errorf("no probes for %s: %w", set, err))
			continue
		}
		if err := l.fitProbes(ctx, set, options.Split); err != nil {
			return accuracy, err
		}
		fitted = append(fitted, set.Model)
	}
	if fitted != nil {
		accuracy, err = l.Query(ctx, Query{SQL: schema.Statement("headline_probe_accuracy"), Parameters: map[string]string{"split": strconv.Itoa(options.Split)}})
		accuracy.Rows = slices.DeleteFunc(accuracy.Rows, func(row []any) bool { return !slices.Contains(fitted, row[accuracy.Index("model")]) })
	}
	return accuracy, errors.Join(unfit, err)
}

func (l *Lab) chooseSets(ctx context.Context, models []string) ([]probe.Set, error) {
	sets, err := probe.Sets(ctx, l.db)
	if err != nil {
		return nil, err
	}
	if len(sets) == 0 {
		return nil, fmt.Errorf("%s has no sentience trials outside excluded runs; `beastdb run sentience` makes them", l.db)
	}
	var known []string
	for _, set := range sets {
		known = append(known, set.Model)
	}
	for _, model := range models {
		if !slices.Contains(known, model) {
			return nil, fmt.Errorf("--model: %q has no sentience trials; those that have are %q", model, slices.Compact(known))
		}
	}
	return slices.DeleteFunc(sets, func(set probe.Set) bool { return len(models) > 0 && !slices.Contains(models, set.Model) }), nil
}

// fitDueProbes fits those of split 0 that are missing or stale.
func (l *Lab) fitDueProbes(ctx context.Context) error {
	sets, err := probe.Sets(ctx, l.db)
	if err != nil {
		return err
	}
	for _, set := range sets {
		if set.Fitted {
			continue
		}
		if err := set.Check(0); err != nil {
			l.tell.Warnf("no probes for %s: %v", set, err)
		} else if err := l.fitProbes(ctx, set, 0); err != nil {
			return fmt.Errorf("the trials are stored, but their probes are not; `beastdb probe` tries again: %w", err)
		}
	}
	return nil
}

func (l *Lab) fitProbes(ctx context.Context, set probe.Set, split int) error {
	err := set.Fit(ctx, l.db, split, l.tell.begin("fitting probes", len(set.Layers)))
	l.tell.idle()
	if err != nil {
		return fmt.Errorf("fit probes for %s: %w", set, err)
	}
	l.tell.note("Fitted probes at %d of %d layers for %s.", len(set.Layers), set.Blocks, set)
	return nil
}
