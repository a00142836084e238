package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

const (
	comfortableWidth = 100 // past which even a table that goes to a pipe gets headings
	narrowestText    = 24  // to which a long text is wrapped before any column is left out
	longestName      = 9   // that stays on one line in a crowded table
	tallestCell      = 8
)

// contextColumns say what a row belongs to. In a wide table they become a heading over each run of rows that share them.
var contextColumns = []string{"model", "experiment", "setup", "seed", "grader", "method", "rate_kind"}

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Width returns the columns of the terminal behind w, or failing that $COLUMNS, or 0 for no limit.
func Width(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	width, _ := strconv.Atoi(os.Getenv("COLUMNS")) // unset gives 0
	return max(width, 0)
}

// Terminal writes the table for people, in at most width columns. With a width of 0 nothing is left out.
func (t Table) Terminal(w io.Writer, width int) error {
	l := layout{columns: t.rounded(), headings: make([]string, len(t.Rows)), gap: 2}
	for i := range l.columns {
		l.columns[i].measure([]string{l.columns[i].name})
	}
	if plain := l; l.width() > cmp.Or(width, comfortableWidth) {
		l.liftContext((len(t.Rows) + 1) / 2)
		l.fit(width)
		if slices.Contains(l.omitted, "rate") || slices.Contains(l.omitted, "rate_kind") {
			l = plain // many headings are better than losing the rate, or what kind it is
			l.liftContext(len(t.Rows))
			l.fit(width)
		}
	}
	l.fold(t.rounded())
	out := bufio.NewWriter(w)
	for r := range max(len(t.Rows), 1) {
		if r > 0 && l.headings[r] != "" {
			fmt.Fprint(out, "\n")
		}
		if len(t.Rows) > 0 && l.headings[r] != "" {
			fmt.Fprintln(out, strings.Join(Wrap(l.headings[r], width), "\n"))
		}
		if r == 0 || l.headings[r] != "" {
			l.writeLines(out, func(c column) []string { return c.header })
			l.writeLines(out, func(c column) []string { return []string{strings.Repeat("-", c.width)} })
		}
		if len(t.Rows) == 0 {
			fmt.Fprint(out, "(no rows)\n")
			break
		}
		l.writeLines(out, func(c column) []string { return c.lines(r) })
		l.writeFolded(out, r, width)
	}
	if len(l.omitted) > 0 {
		note := "Also in --format csv: " + strings.Join(l.omitted, ", ")
		fmt.Fprintln(out, "\n"+strings.Join(Wrap(note, width), "\n"))
	}
	return out.Flush()
}

type layout struct {
	columns  []column
	headings []string // per row; empty where it stands under the one before
	omitted  []string
	folded   []column // written under each row
	gap      int
}

func (c *column) measure(header []string) {
	c.header, c.width = header, max(widest(header), widest(c.cells))
}

func widest(texts []string) (width int) {
	for _, text := range texts {
		width = max(width, runewidth.StringWidth(text))
	}
	return width
}

func (c column) lines(row int) []string {
	lines := Wrap(c.cells[row], c.width)
	if len(lines) > tallestCell {
		lines = append(lines[:tallestCell-1], runewidth.Truncate(lines[tallestCell-1]+" ...", c.width, "..."))
	}
	return lines
}

func (l *layout) width() int {
	total := l.gap * (len(l.columns) - 1)
	for _, c := range l.columns {
		total += c.width
	}
	return total
}

// liftContext moves context columns into headings, as far as that takes no more than the given number.
func (l *layout) liftContext(most int) {
	var lifted, kept []column
	for _, c := range l.columns {
		if slices.Contains(contextColumns, c.name) {
			if _, count := headingsFor(append(slices.Clip(lifted), c)); count <= most {
				lifted = append(lifted, c)
				continue
			}
		}
		kept = append(kept, c)
	}
	if len(lifted) > 0 && len(kept) > 0 && len(l.headings) > 0 {
		l.columns = kept
		l.headings, _ = headingsFor(lifted)
	}
}

func headingsFor(context []column) (headings []string, count int) {
	headings = make([]string, len(context[0].cells))
	for r := range headings {
		starts := r == 0 || slices.ContainsFunc(context, func(c column) bool {
			// Clean trials have no method, and belong with the injections that they are the control for.
			return c.cells[r] != c.cells[r-1] && (c.name != "method" || c.cells[r] != "")
		})
		if starts {
			known := slices.DeleteFunc(slices.Clone(context), func(c column) bool { return c.cells[r] == "" && c.name == "method" && len(context) > 1 })
			headings[r] = joinCells(known, "  ", func(c column) string { return c.name + "=" + cmp.Or(c.cells[r], "NULL") })
			count++
		}
	}
	return headings, count
}

// fit narrows the table, by the steps that lose least first.
func (l *layout) fit(width int) {
	if width == 0 || l.width() <= width {
		return
	}
	natural := slices.Clone(l.columns)
	for i, c := range natural {
		if len(c.name) > max(longestName, widest(c.cells)) {
			natural[i].measure(strings.SplitAfter(c.name, "_"))
		}
	}
	for {
		for l.gap = 2; l.gap > 0; l.gap-- {
			l.columns = slices.Clone(natural)
			l.wrapText(width)
			if l.width() <= width {
				return
			}
		}
		l.gap = 1
		if len(natural) == 1 {
			l.columns[0].width = width
			return
		}
		// An interval's two ends go together.
		keep := len(natural) - 1
		if keep > 1 && strings.HasSuffix(natural[keep-1].name, "_low") {
			keep--
		}
		for _, c := range slices.Backward(natural[keep:]) {
			l.omitted = slices.Insert(l.omitted, 0, c.name)
		}
		natural = natural[:keep]
	}
}

func (l *layout) wrapText(width int) {
	for limit := width; l.width() > width && limit >= narrowestText; limit-- {
		for i, c := range l.columns {
			if !c.numeric {
				l.columns[i].width = min(c.width, limit)
			}
		}
	}
}

func (l *layout) writeLines(out io.Writer, linesOf func(column) []string) {
	cells, height := make([][]string, len(l.columns)), 1
	for i, c := range l.columns {
		for _, line := range linesOf(c) {
			cells[i] = append(cells[i], Wrap(line, c.width)...)
		}
		height = max(height, len(cells[i]))
	}
	for n := range height {
		parts := make([]string, len(l.columns))
		for i, c := range l.columns {
			text := ""
			if n < len(cells[i]) {
				text = cells[i][n]
			}
			padding := strings.Repeat(" ", max(0, c.width-runewidth.StringWidth(text)))
			parts[i] = c.choose(padding+text, text+padding)
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(parts, strings.Repeat(" ", l.gap)), " "))
	}
}

// Wrap breaks a line at spaces, and inside words that are too long. A width of 0 is no limit.
func Wrap(text string, width int) (lines []string) {
	for width > 1 {
		line := runewidth.Truncate(text[:min(len(text), 64*width)], width, "")
		if line == text || line == "" {
			break
		}
		if space := strings.LastIndexByte(text[:len(line)+1], ' '); space > 0 {
			line = line[:space]
		}
		lines, text = append(lines, strings.TrimRight(line, " ")), strings.TrimLeft(text[len(line):], " ")
	}
	return append(lines, text)
}
