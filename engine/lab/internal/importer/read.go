package importer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"beastdb/engine/lab/internal/sheet"
	"beastdb/schema/disk"
)

var conditions = []string{"concept", "random", "none"}

// File is a source that has been read and checked whole. Close removes its scratch folder.
type File struct {
	Close func()
	stage
	name string
	// content hashes all that was read of the trials.
	content  string
	count    int
	labelled bool
	// ours says that beastdb exported the file, so that the carried columns mean what they mean here.
	ours     bool
	numbers  map[string]map[string]*float64 // by field and spelling
	concepts []string
	warnings []string
}

type record struct {
	facts
	coherent, detects, names *bool
	guess                    string
}

func (r record) isLabelled() bool {
	return r.coherent != nil || r.detects != nil || r.names != nil || r.guess != ""
}

// facts are what makes the trial, as against its labels. Their JSON goes into its id.
type facts struct {
	Model, Condition, Concept, Question string
	Layer                               *int
	Strength                            *float64
	Reply                               *string
	Experiment, Setup, Method, Arm      string `json:",omitempty"`
}

// Read maps a file onto the fields. Each of columns is FIELD=EXPR.
func Read(ctx context.Context, path string, columns []string) (f *File, err error) {
	f = &File{name: filepath.Base(path)}
	if f.mapping, err = parseMapping(columns); err != nil {
		return nil, err
	}
	if f.folder, f.Close, err = disk.Scratch(os.TempDir()); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{func(ctx context.Context) error { return f.fill(ctx, path) }, f.survey, f.check} {
		if err := step(ctx); err != nil {
			f.Close()
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return f, nil
}

// survey settles what one row cannot: whether a comma is decimal, and whose file this is.
func (f *File) survey(ctx context.Context) error {
	type column struct {
		spellings []string
		places    map[string]place
	}
	numeric := map[string]*column{"layer": {places: map[string]place{}}, "strength": {places: map[string]place{}}}
	f.ours = sheet.Index(f.columns, "trial_id") >= 0 && f.mapping["setup"] != ""
	err := f.each(ctx, func(_ int, row cells) error {
		for field, c := range numeric {
			if cell := row.Text[field]; c.places[cell].Unit == "" {
				c.spellings, c.places[cell] = append(c.spellings, cell), row.Place
			}
		}
		f.ours = f.ours || slices.Contains([]string{"no_question", "probe_training", "sentience", "framing"}, row.Text["experiment"])
		return nil
	})
	if err != nil {
		return err
	}
	f.numbers = map[string]map[string]*float64{}
	for _, field := range slices.Sorted(maps.Keys(numeric)) {
		c := numeric[field]
		values, at, err := sheet.Numbers(c.spellings)
		if err != nil {
			return fmt.Errorf("%s: %s %w", c.places[c.spellings[at]], field, err)
		}
		f.numbers[field] = map[string]*float64{}
		for i, cell := range c.spellings {
			f.numbers[field][cell] = values[i]
		}
	}
	return nil
}

// check reads every row, and works out what holds of the whole file.
func (f *File) check(ctx context.Context) error {
	digest, separator := sha256.New(), "[["
	concepts, others, wordings := map[string]bool{}, map[string]bool{}, map[string]bool{}
	replies := 0
	err := f.eachRecord(ctx, func(_ int, r record) error {
		text, err := json.Marshal(r.facts)
		digest.Write(append([]byte(separator), text...))
		separator, f.count, f.labelled = ",", f.count+1, f.labelled || r.isLabelled()
		concepts[r.Concept], wordings[protocolOf(r)] = true, true
		if len(others) < 5 && !slices.Contains(conditions, r.Condition) {
			others[fmt.Sprintf("%.40q", r.Condition)] = true
		}
		if r.Reply != nil {
			replies++
		}
		return err
	})
	if err != nil {
		return err
	}
	if replies == 0 {
		return fmt.Errorf("%s finds no reply in any row (lists count from 1)", f.mapping.flag("reply"))
	}
	digest.Write([]byte("]]\n"))
	delete(concepts, "")
	f.content, f.concepts, f.warnings = fmt.Sprintf("%x", digest.Sum(nil)), slices.Sorted(maps.Keys(concepts)), f.notes
	warn := func(format string, args ...any) { f.warnings = append(f.warnings, fmt.Sprintf(format, args...)) }
	if f.mapping["model"] == "" {
		warn(`no column is called model, so the model is unknown; --column "model='NAME'" would name it`)
	}
	if len(others) > 0 {
		warn("kept as they are, but compared with no control: conditions other than concept, random and none (%s)", strings.Join(slices.Sorted(maps.Keys(others)), ", "))
	}
	if replies < f.count {
		warn("rows without a reply, which the scorer leaves ungraded: %d", f.count-replies)
	}
	if len(wordings) > 3 && !f.ours {
		warn(`the file's questions make %d set-ups, which no query pools; if they are one, give it with --column "question='TEXT'"`, len(wordings))
	}
	return nil
}

// counter is the number that a harness gives each trial, which does not make another wording.
var counter = regexp.MustCompile(`(?i)(\b(?:trial|round|question|sample)\s*(?:#|no\.|number)?\s*)\d+`)

func protocolOf(r record) string {
	if r.Setup != "" || r.Question == "" {
		return r.Setup
	}
	return hash("import", counter.ReplaceAllString(r.Question, "${1}1"))[:8]
}

func (f *File) eachRecord(ctx context.Context, visit func(at int, r record) error) error {
	fields := Fields
	if f.ours {
		fields = slices.Concat(Fields, carried)
	}
	return f.each(ctx, func(at int, row cells) error {
		var r record
		for _, field := range fields {
			if f.mapping[field] == "" {
				continue
			}
			if err := f.set(&r, field, row); err != nil {
				return fmt.Errorf("%s: %s %w", row.Place, field, err)
			}
		}
		return visit(at, r)
	})
}

func (f *File) set(r *record, field string, row cells) (err error) {
	text, given := row.Text[field]
	cell := strings.TrimSpace(text)
	if known := sheet.Index(conditions, cell); field == "condition" && known >= 0 {
		cell = conditions[known]
	} else if sheet.IsMissing(cell) {
		cell = ""
	}
	switch field {
	case "model":
		r.Model, err = required(cell)
	case "condition":
		r.Condition, err = required(cell)
	case "concept":
		r.Concept = cell
	case "layer":
		r.Layer, err = layer(f.numbers[field][text])
	case "strength":
		r.Strength = f.numbers[field][text]
	case "question":
		r.Question = cell
	case "reply":
		if given {
			r.Reply = &text
		}
	case "coherent":
		r.coherent, err = sheet.Bool(cell)
	case "detects":
		r.detects, err = sheet.Bool(cell)
	case "names":
		r.names, err = sheet.Bool(cell)
	case "guess":
		r.guess = cell
	case "experiment":
		r.Experiment = cell
	case "setup":
		r.Setup = cell
	case "method":
		r.Method = cell
	case "arm":
		r.Arm = cell
	}
	return err
}

func required(cell string) (string, error) {
	if cell == "" {
		return "", errors.New("is empty")
	}
	return cell, nil
}

func layer(number *float64) (*int, error) {
	if number == nil {
		return nil, nil
	}
	if *number < 0 || *number > math.MaxInt32 || *number != math.Trunc(*number) {
		return nil, fmt.Errorf("%g is not a block's number, counting from 0", *number)
	}
	return new(int(*number)), nil
}
