package runner

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"testing"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/kernels/ref"
)

// oddStudies take the turns that no built-in study does.
var oddStudies = map[string]string{
	"braces": `
		[injection]
		concepts = ["{word}", "sea", "ink"]
		layers = [3, 0]
		strengths = [-1, 0.5]
		random_samples = 0
		clean_trials = 3
		preamble = "{question} {{word}} {reply} {"
		question = "A {word}?"
		no_questions = ["Is {item} so?", "Is ice hot?"]`,
	"greedy": "[generation]\ntemperature = 0\n[injection]\nconcepts = ['sea', 'ink']\ndepths = [0.5, 0.51]\nno_questions = []",
	"sparse": "[framing]\nconcepts = ['sea', 'ink', 'fog', 'oak', 'tin']\ntrials = 3\nlayer = 2",
	"uneven": "[framing]\nconcepts = ['sea', 'ink', 'fog']\ntrials = 11\nno_questions = ['Is ice hot?', 'Is {fog} dry?']",
	"mixed":  "seed = 3\n[injection]\nconcepts = ['sea', 'ink']\n[sentience]\n[framing]\ntrials = 7\n[experiments.prefill]",
}

// pinnedTrials has the number of each study's trials, and a digest of their ids, labels and decoys in the order in
// which they run. Published files rest on the ids, and half-finished shards on the order, so neither may ever move.
var pinnedTrials = map[string]string{
	"bench":               "256 0a63ae9b999e4852ee5ed524",
	"braces":              "45 845f6a0c02f2388d01abf197",
	"earlier_turn":        "4214 ae16066a3bed22a5402d35a3",
	"edits":               "72 ba9db68d0a17058cb784a095",
	"framing":             "8080 3239280fc3a58a0e33523dc5",
	"greedy":              "230 5bc932504352ea049998c42c",
	"injection":           "6250 7699aad9c9f516606cb56ccb",
	"injection_variants":  "2800 dde356f0be2d9fb4b019ed73",
	"intentional_control": "400 02114d078d8c966cf256058f",
	"localisation":        "1640 71586380c6834543bdae38da",
	"mixed":               "4198 852d2ee95501bf1203ab5c45",
	"mechanism":           "750 59e67452149722c13cfe5fb0",
	"paper":               "7546 80c76c0f8f5190d80adf977e",
	"prefill":             "1500 ee5520f4e44ecdc0211745ca",
	"process_narrative":   "1750 7ebd50c951a7c3ef938d522c",
	"quickstart":          "170 5a2537ba986ea3667cef9600",
	"self_access":         "240 78d682ce62f444ab08ad1c08",
	"self_prediction":     "360 b7b283283529d0583239047d",
	"sentience":           "1296 ee5c121085a3d9f8bfe4bf52",
	"sparse":              "128 f2ad1ac4fe3c36f3a6936424",
	"steering":            "3700 04315c5edbd26ba2b71554f7",
	"temperature":         "3750 cf7012a46d9ec0987b92e10b",
	"uneven":              "164 5ec816244656a1f89d35d752",
	"thoughts_and_text":   "1000 3c73a125904a075a94328379",
	"verbal_thought":      "400 4c86fd43534a5f726a10f048",
}

func TestTrialsKeepTheirIDsAndOrder(t *testing.T) {
	checkpoint, err := engine.Open(t.Context(), "random:tiny-deep")
	if err != nil {
		t.Fatal(err)
	}
	defer checkpoint.Close()
	texts := maps.Clone(oddStudies)
	for _, name := range study.BuiltIns() {
		texts[name], _ = study.BuiltIn(name) // it is listed
	}
	for name, text := range texts {
		got, err := digestTrials(t, checkpoint, text)
		if err != nil || got != pinnedTrials[name] {
			t.Errorf("%s gives %q, %v; want %q", name, got, err, pinnedTrials[name])
		}
	}
}

func digestTrials(t *testing.T, checkpoint *engine.Checkpoint, text string) (string, error) {
	s, err := study.Parse(text, "pinned.toml")
	if err != nil {
		return "", err
	}
	plan, err := NewPlan(s, checkpoint, study.Whole)
	if err != nil {
		return "", err
	}
	id, err := checkpoint.Fetch(t.Context(), nil)
	if err != nil {
		return "", err
	}
	r := plan.start(Settings{ModelID: id, Backend: ref.New()})
	if err := r.survey(t.Context()); err != nil {
		return "", err
	}
	digest := sha256.New()
	err = r.eachGroup(t.Context(), func(group []*task) error {
		for _, task := range group {
			row := newRecorder(r).definitionRow(task)
			fmt.Fprintln(digest, row.ID, row.Labels, row.Decoy, task.ConceptIndex, task.Generation, task.KeepActivations, task.AsksYesNo)
		}
		fmt.Fprintln(digest)
		return nil
	})
	return fmt.Sprintf("%d %x", plan.Trials, digest.Sum(nil)[:12]), err
}
