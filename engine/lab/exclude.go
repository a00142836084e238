package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"beastdb/schema"
	"beastdb/schema/store"
)

// ExcludeOptions are a decision about runs.
type ExcludeOptions struct {
	Reason string // required, and stored with the decision
	Undo   bool   // takes the runs back in
}

// Exclude leaves runs out of every view and query, and deletes nothing. Trials that another study also asked for stay.
// A run is given by its id, or the start of it.
func (l *Lab) Exclude(ctx context.Context, runs []string, options ExcludeOptions) error {
	decision := schema.Exclusion{Excluded: !options.Undo, Reason: strings.TrimSpace(options.Reason)}
	if decision.Reason == "" {
		return errors.New("say why with --reason; it is stored with the decision")
	}
	if err := l.db.Require(); err != nil {
		return err
	}
	lines := make([]string, len(runs))
	err := l.db.Update(ctx, func(tx *store.Tx) error {
		return tx.KeepingTrialsApart(func() (err error) {
			ids := make([]string, len(runs))
			for i, prefix := range runs {
				if ids[i], err = decide(tx, prefix, decision); err != nil {
					return err
				}
			}
			for i, id := range ids {
				if lines[i], err = describeDecision(tx, id); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	for _, line := range lines {
		l.tell.note("%s", line)
	}
	return l.fitDueProbes(ctx)
}

type exclusionState struct {
	Name     string     `db:"name"`
	Trials   int        `db:"trials"`
	LeftOut  int        `db:"left_out"`
	Excluded bool       `db:"excluded"`
	Decided  *time.Time `db:"decided"`
}

func decide(tx *store.Tx, prefix string, decision schema.Exclusion) (id string, err error) {
	if decision.RunID, err = findID(tx, schema.Statement("runs_starting_with"), "run", prefix); err != nil {
		return "", err
	}
	found, err := store.Select[exclusionState](tx, schema.Statement("exclusion_state"), decision.RunID)
	if err != nil {
		return "", err
	}
	run := found[0]
	if !decision.Excluded && !run.Excluded {
		return "", fmt.Errorf("run %s is not excluded", decision.RunID)
	}
	decision.DecidedAt = time.Now()
	// The latest decision holds, and the last one may come from a machine whose clock is ahead.
	if run.Decided != nil && decision.DecidedAt.Sub(*run.Decided) < time.Millisecond {
		decision.DecidedAt = run.Decided.Add(time.Millisecond)
	}
	_, err = tx.Add(decision)
	return decision.RunID, err
}

func describeDecision(tx *store.Tx, id string) (string, error) {
	found, err := store.Select[exclusionState](tx, schema.Statement("exclusion_state"), id)
	if err != nil {
		return "", err
	}
	switch run := found[0]; {
	case !run.Excluded:
		return fmt.Sprintf("run %s (%s): its %d trials are back in the analysis", id, run.Name, run.Trials), nil
	case run.LeftOut == run.Trials:
		return fmt.Sprintf("run %s (%s): its %d trials are left out of the analysis", id, run.Name, run.Trials), nil
	default:
		return fmt.Sprintf("run %s (%s): %d of its %d trials are left out of the analysis; the rest stay, since other runs asked for them too",
			id, run.Name, run.LeftOut, run.Trials), nil
	}
}

// findID gives the one id that the statement finds for a prefix.
func findID(tx *store.Tx, statement, noun, prefix string) (string, error) {
	ids, err := store.Select[string](tx, statement, prefix)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 || prefix == "":
		return "", fmt.Errorf("no %s's id starts with %q", noun, prefix)
	case len(ids) > 1 && ids[0] != prefix:
		return "", fmt.Errorf("%q starts the ids of several %ss, such as %q and %q", prefix, noun, ids[0], ids[1])
	}
	return ids[0], nil
}
