package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"beastdb/cmd/internal/render"
	"beastdb/cmd/internal/slurm"
	"beastdb/engine/lab"
)

const listedRuns = 20

func statusCommand(g *globals) *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Show how far each study has come, and the runs",
		Long: "Show how far each study has come, and the runs. It works during a run, and counts pending results and\n" +
			"the shards of `beastdb submit` before they are merged.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			status, err := readStatus(command.Context(), g)
			if err != nil {
				return err
			}
			out, runs := command.OutOrStdout(), status.Runs
			if len(status.Studies) > 0 {
				if err := printTable(out, studyTable(status.Studies)); err != nil {
					return err
				}
				fmt.Fprintln(out)
			}
			if earlier := len(runs) - listedRuns; earlier > 0 && !all {
				runs = runs[earlier:]
				defer fmt.Fprintf(out, "and %d earlier, which --all lists\n", earlier)
			}
			return printTable(out, runTable(runs))
		},
	}
	command.Flags().BoolVar(&all, "all", false, fmt.Sprintf("list every run, not only the last %d", listedRuns))
	return command
}

// readStatus takes in the shards of every submission to the database.
func readStatus(ctx context.Context, g *globals) (lab.Status, error) {
	folders := slurm.Folders(g.db)
	var shards []string
	for _, folder := range folders {
		shards = append(shards, slurm.Shards(folder)...)
	}
	status, err := g.lab.Status(ctx, shards...)
	if errors.Is(err, fs.ErrNotExist) && len(folders) > 0 {
		return status, nil // no shard has started yet
	}
	for _, folder := range folders {
		var unmerged int64
		for _, shard := range slurm.Shards(folder) {
			unmerged += status.Unmerged[shard]
		}
		if unmerged > 0 {
			fmt.Fprintf(os.Stderr, "%d of these trials are still in shards; the merge job adds them, or `%s`\n",
				unmerged, render.Safe(mergeHint(g.db, slurm.ShardPattern(folder))))
		}
	}
	return status, err
}

func studyTable(studies []lab.StudyStatus) render.Table {
	table := render.Table{Columns: []string{"study", "model", "done", "planned", "percent", "last_reply", "work_left"}}
	for _, s := range studies {
		var last, left any
		if !s.LastReply.IsZero() {
			last = roughly(time.Since(s.LastReply)) + " ago"
		}
		if s.Done == s.Planned {
			left = "none"
		} else if s.Pace > 0 {
			left = roughly(time.Duration(min(float64(s.Planned-s.Done)/s.Pace, 1e9) * float64(time.Second)))
		}
		table.Rows = append(table.Rows, []any{s.Latest.Study, s.Latest.Model, s.Done, s.Planned, 100 * s.Done / s.Planned, last, left})
	}
	return table
}

func runTable(runs []lab.Run) render.Table {
	table := render.Table{Columns: []string{"run", "study", "model", "shard", "trials", "failed", "excluded", "started_utc"}}
	for _, r := range runs {
		table.Rows = append(table.Rows, []any{r.ID[:min(8, len(r.ID))], r.Study, r.Model, r.Shard, r.Trials, r.Failed, r.Excluded, r.Started.Format("2006-01-02 15:04")})
	}
	return table
}

func roughly(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", math.Abs(d.Seconds()))
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}
