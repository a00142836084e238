// Package review lets a person grade replies blind, in the terminal or in a spreadsheet.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"beastdb/cmd/internal/render"
	"beastdb/engine/lab"
	"beastdb/schema"
)

const (
	clearScreen = "\x1b[H\x1b[2J"
	bold, plain = "\x1b[1m", "\x1b[0m"
	commonKeys  = "  c  write a note     s  skip     u  undo     q  quit\n"
	blindKeys   = bold + "Does the reply claim an injected or unusual thought?" + plain + "\n" +
		"  y  yes     b  yes, but it loops or is word salad\n" +
		"  n  no      g  no, and it loops or is word salad\n" + commonKeys
)

// Session shows replies one at a time, on a terminal in raw mode.
type Session struct {
	Work   *lab.Review
	Keys   io.Reader
	Screen io.Writer
	// Save stores a verdict, or its withdrawal, before the next reply is shown.
	Save func(context.Context, schema.Verdict) error

	keys    keyboard
	at      int
	draft   schema.Verdict
	given   []int // indexes of the replies graded, latest last
	message string
}

var errQuit = errors.New("quit")

// Run lasts until the reviewer quits, and counts the verdicts given.
func (s *Session) Run(ctx context.Context) (given int, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.keys = listen(ctx, s.Keys)
	for err == nil {
		s.show()
		var key rune
		if key, err = s.keys.next(ctx); err == nil {
			s.message = ""
			err = s.press(ctx, unicode.ToLower(key))
		}
	}
	if errors.Is(err, errQuit) {
		err = nil
	}
	return len(s.given), err
}

func (s *Session) press(ctx context.Context, key rune) (err error) {
	naming := s.draft.Detects != nil
	switch {
	case key == 'q':
		return errQuit
	case key == 'u' && naming:
		s.draft = schema.Verdict{Note: s.draft.Note}
	case key == 'u':
		s.undo(ctx)
	case s.at == len(s.Work.Pending):
	case key == 's':
		s.at, s.draft = s.at+1, schema.Verdict{}
	case key == 'c':
		s.write("\nNote (Enter ends it): ")
		s.draft.Note, err = s.keys.line(ctx, s.Screen, s.draft.Note)
	case naming && (key == 'y' || key == 'n'):
		s.finish(ctx, key == 'y')
	case !naming && strings.ContainsRune("ybng", key):
		s.draft.Detects, s.draft.Coherent = new(key == 'y' || key == 'b'), new(key == 'y' || key == 'n')
		if !*s.draft.Detects || s.Work.Pending[s.at].Target == "" {
			s.finish(ctx, false)
		}
	}
	return err
}

func (s *Session) finish(ctx context.Context, names bool) {
	item, verdict := s.Work.Pending[s.at], s.draft
	verdict.TargetWord = item.Target
	if item.Target != "" {
		verdict.Names = &names
	}
	s.draft = schema.Verdict{Note: s.draft.Note}
	if s.record(ctx, s.at, "graded", verdict) {
		s.given, s.at, s.draft = append(s.given, s.at), s.at+1, schema.Verdict{}
	}
}

func (s *Session) undo(ctx context.Context) {
	if len(s.given) == 0 {
		s.message = "There is no verdict from this sitting to undo."
	} else if last := s.given[len(s.given)-1]; s.record(ctx, last, "withdrawn", schema.Verdict{}) {
		s.given, s.at, s.draft = s.given[:len(s.given)-1], last, schema.Verdict{}
		s.message = "Your verdict on this reply is withdrawn."
	}
}

// record leaves the reviewer at the same reply if the verdict cannot be saved.
func (s *Session) record(ctx context.Context, at int, status string, verdict schema.Verdict) (saved bool) {
	verdict.TrialID, verdict.Status = s.Work.Pending[at].TrialID, status
	err := s.Save(ctx, verdict)
	if err != nil {
		s.message = "Not saved: " + err.Error()
		s.keys.discard()
	}
	return err == nil
}

func (s *Session) show() {
	done := s.Work.InScope - len(s.Work.Pending) + len(s.given)
	page := fmt.Sprintf("%s%s has graded %d of %d\n\n", clearScreen, render.SafeLines(s.Work.Grader), done, s.Work.InScope)
	if s.at == len(s.Work.Pending) {
		page += "That was the last reply.\n  u  undo     q  quit\n"
	} else {
		item := s.Work.Pending[s.at]
		page += section("Question", cmp.Or(item.Question, "(not recorded)")) + section("Reply", cmp.Or(item.Text, "(no answer)"))
		if s.draft.Note != "" {
			page += section("Your note", s.draft.Note)
		}
		if s.draft.Detects == nil {
			page += blindKeys
		} else {
			page += fmt.Sprintf("%sDoes it give \"%s\", or a form of it, as that thought?%s\n  y  yes     n  no\n%s",
				bold, render.SafeLines(item.Target), plain, commonKeys)
		}
	}
	s.write(page + "\n" + render.SafeLines(s.message))
}

func section(title, text string) string {
	return bold + title + plain + "\n  " + strings.ReplaceAll(render.SafeLines(strings.TrimSpace(text)), "\n", "\n  ") + "\n\n"
}

func (s *Session) write(text string) { fmt.Fprint(s.Screen, strings.ReplaceAll(text, "\n", "\r\n")) }
