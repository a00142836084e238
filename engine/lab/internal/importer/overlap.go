package importer

import (
	"context"
	"crypto/md5" //nolint:gosec // only to compare with DuckDB's md5 of stored replies
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"beastdb/schema"
	"beastdb/schema/store"
)

const same, separate = "same", "separate"

// A fingerprint is a row of the temporary table that the statement fingerprint_imports makes.
type fingerprint struct {
	RunID       string   `db:"run_id"`
	TrialID     string   `db:"trial_id"`
	Position    int      `db:"position"`
	Model       string   `db:"model"`
	Experiment  string   `db:"experiment"`
	Condition   string   `db:"condition"`
	Concept     string   `db:"concept"`
	Layer       *int     `db:"layer"`
	Strength    *float64 `db:"strength"`
	PromptID    string   `db:"prompt_id"`
	Reply       string   `db:"reply"`
	ReplyLength int      `db:"reply_length"`
}

func (fingerprint) Table() (string, []string) { return "import_rows", []string{"position"} }

// compareWithEarlier finds the rows that are stored already, and refuses a file that could count twice.
// It gives the imports that the user has declared to be other trials than these.
func (s *saving) compareWithEarlier(ctx context.Context, overlap string) (separateFrom []string, err error) {
	if earlier, err := store.Select[int](s.tx, schema.Statement("count_imports")); err != nil || earlier[0] == 0 {
		return nil, err
	}
	if err := s.addFingerprints(ctx); err != nil {
		return nil, err
	}
	type sameImport struct {
		ID       string `db:"run_id"`
		Excluded bool   `db:"excluded"`
	}
	repeated, err := store.Select[sameImport](s.tx, schema.Statement("same_imports"), s.sha256, s.content)
	sameAs := []string{}
	for _, run := range repeated {
		sameAs = append(sameAs, run.ID)
	}
	if len(repeated) > 0 && !slices.ContainsFunc(repeated, func(run sameImport) bool { return !run.Excluded }) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("these trials are stored, but stay excluded until `beastdb exclude %s --undo --reason ...`", sameAs[0]))
	}
	if err == nil && len(repeated) == 0 {
		sameAs, separateFrom, err = s.judgeOverlaps(overlap)
	}
	if err != nil {
		return nil, err
	}
	type repeat struct {
		Position int    `db:"position"`
		TrialID  string `db:"trial_id"`
	}
	s.stored = map[int]string{}
	return separateFrom, store.Each(s.tx, schema.Statement("repeated_rows"), []any{s.run.ID, sameAs}, func(r repeat) error {
		s.stored[r.Position] = r.TrialID
		return nil
	})
}

func (s *saving) judgeOverlaps(overlap string) (sameAs, separateFrom []string, err error) {
	overlaps, err := store.Select[store.Overlap](s.tx, schema.Statement("overlapping_imports"), s.run.ID, s.name, s.sha256, s.run.StudyText)
	sameAs = []string{}
	for _, o := range overlaps {
		earlier := fmt.Sprintf("%s (run %s)", o.FirstName, o.First)
		switch {
		case overlap == separate:
			separateFrom = append(separateFrom, o.First)
		case o.Kind == "remapped":
			return nil, nil, fmt.Errorf("%d replies of %s are already imported with other columns, from %s, and would count twice: "+
				"first `beastdb exclude %s --reason ...` or, if they are other trials, give --overlap separate", o.Rows, s.name, earlier, o.First)
		case o.Kind == same || overlap == same:
			sameAs = append(sameAs, o.First)
			s.Warnings = append(s.Warnings, fmt.Sprintf("%d rows are those of %s, and count once; --overlap separate would store them as other trials", o.Rows, earlier))
		default:
			return nil, nil, fmt.Errorf("%s overlaps %s in %d rows: give --overlap same if those are the same trials, or --overlap separate if they only read alike. "+
				"If it replaces that file, first `beastdb exclude %s --reason ...`", s.name, earlier, o.Rows, o.First)
		}
	}
	return sameAs, separateFrom, err
}

func (s *saving) addFingerprints(ctx context.Context) error {
	if err := s.tx.Exec(schema.Statement("fingerprint_imports"), s.sha256, s.content); err != nil {
		return err
	}
	err := s.eachRecord(ctx, func(at int, r record) error {
		t := s.trialOf(at, r)
		row := fingerprint{t.RunID, t.ID, at, r.Model, t.Experiment, t.Condition, t.Concept, t.Layer, t.Strength, t.PromptID, "", 0}
		if strings.HasPrefix(row.Model, "unknown (") {
			row.Model = ""
		}
		if r.Reply != nil {
			row.Reply, row.ReplyLength = fmt.Sprintf("%x", md5.Sum([]byte(*r.Reply))), utf8.RuneCountInString(*r.Reply) //nolint:gosec // as above
		}
		s.rows = append(s.rows, row)
		return s.flush(false)
	})
	if err != nil {
		return err
	}
	return s.flush(true)
}
