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

// Exclude leaves runs out of every view and query, and deletes nothing. A run is given by its id, or the start of it.
func (l *Lab) Exclude(ctx context.Context, runs []string, options ExcludeOptions) error {
	decision := schema.Exclusion{Excluded: !options.Undo, Reason: strings.TrimSpace(options.Reason)}
	if decision.Reason == "" {
		return errors.New("say why with --reason; it is stored with the decision")
	}
	if err := l.db.Require(); err != nil {
		return err
	}
	lines := make([]string, len(runs))
	err := l.db.Update(ctx, func(tx *store.Tx) (err error) {
		for i, prefix := range runs {
			if lines[i], err = decide(tx, prefix, decision); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, line := range lines {
		l.tell.note("%s", line)
	}
	return l.fitDueProbes(ctx)
}

func decide(tx *store.Tx, prefix string, decision schema.Exclusion) (line string, err error) {
	if decision.RunID, err = findID(tx, schema.Statement("runs_starting_with"), "run", prefix); err != nil {
		return "", err
	}
	type state struct {
		Name     string     `db:"name"`
		Trials   int        `db:"trials"`
		Excluded bool       `db:"excluded"`
		Reusers  int        `db:"reusers"`
		Decided  *time.Time `db:"decided"`
	}
	found, err := store.Select[state](tx, schema.Statement("exclusion_state"), decision.RunID)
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
	verb := map[bool]string{true: "left out of", false: "back in"}[decision.Excluded]
	line = fmt.Sprintf("run %s (%s): its %d trials are %s the analysis", decision.RunID, run.Name, run.Trials, verb)
	if decision.Excluded && run.Trials > 0 && run.Reusers > 0 {
		line += fmt.Sprintf(". Later runs that reused stored trials (%d) lose any that were this one's", run.Reusers)
	}
	return line, err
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
