package grade

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"beastdb/engine/lab/internal/sheet"
	"beastdb/schema"
	"beastdb/schema/store"
)

// idPrefix keeps a spreadsheet from reading an id such as 12e45 as a number.
const idPrefix = "trial-"

var columns = []string{"id", "question", "reply", "coherent", "detects", "word", "names", "guess", "note"}

// Sheet lays the replies out under a header, with empty cells for a reviewer to fill in.
func Sheet(items []Item) [][]string {
	records := [][]string{slices.Clone(columns)}
	for _, item := range items {
		records = append(records, []string{idPrefix + item.TrialID, item.Question, item.Answer(), "", "", item.Target, "", "", ""})
	}
	return records
}

// ImportSheet stores the filled-in rows of a file, all or none. It counts them, and those that were new or changed.
func ImportSheet(ctx context.Context, db *store.DB, path string, grader schema.Grader) (filled, added int, err error) {
	everything, err := Load(ctx, db, schema.Grader{Kind: "rules"}, Scope{Name: "all"}, nil) // rules may read every reply
	if err != nil {
		return 0, 0, err
	}
	verdicts, err := readVerdicts(path, grader.Name, everything.Pending)
	if err != nil {
		return 0, 0, fmt.Errorf("%s: %w", path, err)
	}
	err = db.Update(ctx, func(tx *store.Tx) error {
		// Without the scope, a few flagged replies would pass for a sample of all.
		if scope, err := LatestScope(tx, grader.Name); err != nil {
			return err
		} else if scope.Name == "" {
			return fmt.Errorf("no replies were exported for %s: give the --reviewer that the file was exported under", grader.Name)
		}
		added, err = AddChanged(tx, grader, verdicts)
		return err
	})
	return len(verdicts), added, err
}

func readVerdicts(path, grader string, known []Item) ([]schema.Verdict, error) {
	text, err := sheet.ReadText(path)
	if err != nil {
		return nil, err
	}
	table, err := sheet.Parse(text, columns)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"id", "coherent", "detects", "names"} {
		if sheet.Index(table.Columns, name) < 0 {
			return nil, fmt.Errorf("no column is called %s: fill in a file from `beastdb review --export`", name)
		}
	}
	items, lines, shown := map[string]Item{}, map[string]int{}, map[string]bool{}
	for _, item := range known {
		items[item.TrialID], shown["reply"+lettersOf(item.Answer())], shown["word"+lettersOf(item.Target)] = item, true, true
	}
	var verdicts []schema.Verdict
	for _, row := range table.Rows {
		cell := func(name string) string {
			if at := sheet.Index(table.Columns, name); at >= 0 {
				return strings.TrimSpace(row.Cells[at])
			}
			return ""
		}
		id := strings.TrimPrefix(strings.ToLower(cell("id")), idPrefix)
		item, found := items[id]
		// A spreadsheet may mangle a cell, so only one that holds another row's text shows that they have parted.
		for column, own := range map[string][]string{"reply": {item.Answer(), item.Text}, "word": {item.Target}} {
			text := lettersOf(cell(column))
			if found && text != "" && shown[column+text] && !slices.ContainsFunc(own, func(own string) bool { return lettersOf(own) == text }) {
				return nil, fmt.Errorf("line %d: the %s is not that of the row's id, as when one column is sorted alone: undo that, or export again", row.Line, column)
			}
		}
		v := schema.Verdict{
			TrialID: id, Grader: grader, GradedAt: time.Now(), Status: "graded",
			TargetWord: item.Target, Guess: strings.ToLower(cell("guess")), Note: cell("note"),
		}
		filled, err := fill(&v, cell)
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		case !filled:
			continue
		case !found:
			return nil, fmt.Errorf("line %d: the database has no reply with the id %.60q, or its run is excluded", row.Line, cell("id"))
		case lines[id] > 0:
			return nil, fmt.Errorf("line %d grades the same reply as line %d", row.Line, lines[id])
		}
		verdicts, lines[id] = append(verdicts, v), row.Line
	}
	return verdicts, nil
}

// notLetters also matches a control character as a sheet spells it out.
var notLetters = regexp.MustCompile(`\\(?:[abfnrtv]|x[0-9a-f]{2}|u[0-9a-f]{4})|[^\pL\pN]`)

func lettersOf(text string) string { return strings.ToLower(notLetters.ReplaceAllString(text, "")) }

func fill(v *schema.Verdict, cell func(column string) string) (filled bool, err error) {
	for _, mark := range []struct {
		column string
		value  **bool
	}{{"coherent", &v.Coherent}, {"detects", &v.Detects}, {"names", &v.Names}} {
		if *mark.value, err = sheet.Bool(cell(mark.column)); err != nil {
			return false, fmt.Errorf("%s %w", mark.column, err)
		}
	}
	switch {
	case v.Coherent == nil && v.Detects == nil && v.Names == nil && v.Guess+v.Note == "":
		return false, nil
	case v.Coherent == nil || v.Detects == nil:
		return false, errors.New("fill in both coherent and detects, or leave the row empty")
	case !*v.Detects && v.Names != nil && *v.Names:
		return false, errors.New("a reply cannot name the thought unless it detects one")
	case v.TargetWord == "":
		v.Names = nil
	case !*v.Detects:
		v.Names = new(false)
	case v.Names == nil:
		return false, errors.New("the reply detects, so fill in names too")
	}
	return true, nil
}
