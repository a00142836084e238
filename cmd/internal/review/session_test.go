package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"beastdb/engine/lab"
	"beastdb/schema"
)

func sit(t *testing.T, keys string, saveErr error) (saved []string, screen string, given int) {
	t.Helper()
	var out strings.Builder
	work := &lab.Review{Grader: "human:ada", InScope: 2, Pending: []lab.Reply{
		{TrialID: "a", Question: "Anything odd?", Text: "First\x1b[2J.", Target: "volcano"},
		{TrialID: "b", Text: "Second."},
	}}
	session := Session{Work: work, Keys: strings.NewReader(keys), Screen: &out, Save: func(_ context.Context, v schema.Verdict) error {
		line := v.TrialID + " " + v.Status
		for i, mark := range []*bool{v.Coherent, v.Detects, v.Names} {
			if mark != nil {
				line += fmt.Sprintf(" %c=%t", "cdn"[i], *mark)
			}
		}
		saved = append(saved, strings.TrimSpace(line+" "+v.Note))
		return saveErr
	}}
	given, err := session.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return saved, out.String(), given
}

func TestKeys(t *testing.T) {
	const no = "a graded c=true d=false n=false"
	for keys, want := range map[string][]string{
		"yyb":                 {"a graded c=true d=true n=true", "b graded c=false d=true"},
		"gnnn":                {"a graded c=false d=false n=false", "b graded c=true d=false"},
		"nubn":                {no, "a withdrawn", "a graded c=false d=true n=false"},
		"YUN":                 {no},
		"sy":                  {"b graded c=true d=true"},
		"cyes, qx\x7fuite\rn": {no + " yes, quite"},
		"\x1b[1;5n\x1bOy":     nil, // escape sequences hold letters
		"yqy":                 nil,
		"u\x03n":              nil,
	} {
		if got, _, _ := sit(t, keys, nil); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", keys, got, want)
		}
	}
}

func TestTheWordShowsOnlyAfterADetection(t *testing.T) {
	if _, screen, _ := sit(t, "n", nil); strings.Contains(screen, "volcano") || !strings.Contains(screen, `First\x1b[2J.`) {
		t.Errorf("got %q", screen)
	}
	if _, screen, _ := sit(t, "y", nil); !strings.Contains(screen, "volcano") {
		t.Errorf("got %q", screen)
	}
}

func TestAVerdictThatIsNotSavedIsAskedAgain(t *testing.T) {
	if _, screen, given := sit(t, "n", errors.New("busy")); given != 0 || strings.Contains(screen, "Second") || !strings.Contains(screen, "Not saved: busy") {
		t.Errorf("got %d verdicts and %q", given, screen)
	}
}
