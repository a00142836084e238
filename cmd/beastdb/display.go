package main

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
)

const logInterval = 30 * time.Second

// A display shows the lab's events. Progress is a bar on a terminal, and an occasional line in a log.
type display struct {
	out    io.Writer
	last   lab.Event // of the stage that is under way
	bar    *progressbar.ProgressBar
	logged time.Time
}

func (d *display) show(e lab.Event) {
	switch e.Kind {
	case lab.Progress:
		d.advance(e)
	case lab.Idle:
		d.clear()
		d.last, d.bar = lab.Event{}, nil
	case lab.Note:
		d.clear()
		fmt.Fprintln(d.out, render.Safe(e.Text))
	case lab.Warning:
		d.clear()
		fmt.Fprintln(d.out, "warning:", render.Safe(e.Text))
	}
}

func (d *display) advance(e lab.Event) {
	if e.Text != d.last.Text || e.Done < d.last.Done {
		d.begin(e)
	}
	d.last = e
	if d.bar != nil {
		_ = d.bar.Set(e.Done)
	} else if time.Since(d.logged) >= logInterval {
		d.logged = time.Now()
		fmt.Fprintf(d.out, "%s: %d of %d\n", render.Safe(e.Text), e.Done, e.Total)
	}
}

func (d *display) begin(e lab.Event) {
	d.clear()
	d.bar, d.logged = nil, time.Now()
	if render.IsTerminal(d.out) && e.Total > 0 {
		d.bar = progressbar.NewOptions(e.Total,
			progressbar.OptionSetWriter(d.out), progressbar.OptionSetDescription(render.Safe(e.Text)), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish())
	}
}

// clear takes the bar off the screen, until its next step.
func (d *display) clear() {
	if d.bar != nil {
		_ = d.bar.Clear()
	}
}

func printTable(out io.Writer, table render.Table) error {
	return table.Terminal(out, render.Width(out))
}
