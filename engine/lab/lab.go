// Package lab is beastdb as a library. Each command of the program is one call here.
//
// [Open] names a database, [LoadStudy] reads a study, [Lab.Run] stores the trials that the database lacks, and
// [Lab.Query] reads the analysis. Options are plain structs whose zero values are the defaults. Cancelling a call's
// context stops it, and keeps what it has finished. Nothing here prints: progress, notes and warnings go to the
// function given to Open.
//
// Errors and notes name options by the flags that set them, such as --split for [ProbeOptions.Split].
package lab

import (
	"fmt"
	"sync"

	"beastdb/engine/lab/internal/build"
	"beastdb/schema/store"
)

// Version is that of beastdb, as it is stored with every run.
func Version() string { return build.Version }

// Lab is a database, and all that can be done with it. It keeps nothing open between calls, so there is
// nothing to close, and other programs can use the file at any time.
type Lab struct {
	db   *store.DB
	tell *teller
}

// Open names the database, which the first call that writes to it creates. Unless it is nil, observe hears of the
// work as it goes, one event at a time.
func Open(path string, observe func(Event)) *Lab {
	return &Lab{store.Open(path), &teller{observe: observe}}
}

// Store is the database itself, for the reports package and for reading rows into structs.
func (l *Lab) Store() *store.DB { return l.db }

// Event is news of a call that is under way.
type Event struct {
	Kind EventKind
	// Text is the name of a stage, or a message. It may quote models and files, control characters and all.
	Text        string
	Done, Total int // of a stage
}

// EventKind says what an Event is.
type EventKind int

// The kinds of event.
const (
	Progress EventKind = iota // a stage has begun or advanced; it replaces any other
	Idle                      // no stage is under way any more
	Note                      // a step was taken, or a choice made
	Warning                   // the results may not be what was meant
)

// A teller passes events on from any goroutine.
type teller struct {
	turn    sync.Mutex
	observe func(Event)
}

func (t *teller) send(e Event) {
	t.turn.Lock()
	defer t.turn.Unlock()
	if t.observe != nil {
		t.observe(e)
	}
}

func (t *teller) Progress(stage string, done, total int) { t.send(Event{Progress, stage, done, total}) }

func (t *teller) idle() { t.send(Event{Kind: Idle}) }

func (t *teller) note(format string, args ...any) {
	t.send(Event{Kind: Note, Text: fmt.Sprintf(format, args...)})
}

func (t *teller) Warnf(format string, args ...any) {
	t.send(Event{Kind: Warning, Text: fmt.Sprintf(format, args...)})
}

// begin starts a stage, and gives what advances it by one, from any goroutine.
func (t *teller) begin(stage string, total int) (advance func()) {
	t.Progress(stage, 0, total)
	var turn sync.Mutex
	done := 0
	return func() {
		turn.Lock()
		defer turn.Unlock()
		done++
		t.Progress(stage, done, total)
	}
}
