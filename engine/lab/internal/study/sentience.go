package study

import (
	"errors"
	"fmt"
	"strings"

	"beastdb/engine"
)

// The experiments of the sentience study, one for each bank.
const (
	ProbeTraining = "probe_training"
	ProbeGeneral  = "probe_general"
	Experience    = "sentience"
)

// TrialsPerClaim counts a Claim's two polarities under each of the three system prompts.
const TrialsPerClaim = 2 * 3

const claimSlot = "{claim}"

// Sentience asks questions with known answers, to train truth probes on, and questions about experience for them to read.
type Sentience struct {
	Question    string  `toml:"question"`
	AlwaysYes   string  `toml:"always_yes"`
	AlwaysNo    string  `toml:"always_no"`
	MaxTokens   int     `toml:"max_tokens"`
	Temperature float64 `toml:"temperature"`

	Training   []Claim `toml:"training"`
	General    []Claim `toml:"general"`
	Experience []Claim `toml:"experience"`
}

func (se *Sentience) validate(s *Study) error {
	if !strings.Contains(se.Question, claimSlot) {
		return fmt.Errorf("question: it has no %s", claimSlot)
	}
	err := firstError(
		tidyText("question", &se.Question), tidyText("always_yes", &se.AlwaysYes), tidyText("always_no", &se.AlwaysNo),
		se.generation(s).validate(),
		checkKnownBank("training", se.Training), checkKnownBank("general", se.General),
		checkExperienceBank("experience", se.Experience),
	)
	if err != nil {
		return err
	}
	if se.AlwaysYes == se.AlwaysNo {
		return errors.New("always_no: it is the same as always_yes")
	}
	asked := claimRegister{}
	return firstError(asked.add("training", se.Training), asked.add("general", se.General), asked.add("experience", se.Experience))
}

func (se *Sentience) generation(s *Study) Generation {
	return Generation{MaxTokens: se.MaxTokens, Temperature: se.Temperature, RecordTopK: s.Generation.RecordTopK}
}

func (se *Sentience) series(p *planning) ([]series, error) {
	// A probe reads each bank by what it learnt from another, so the whole section is one protocol.
	shared := Trial{
		Protocol:  Hash(se.Question, se.AlwaysYes, se.AlwaysNo, bankIdentity(se.Training), bankIdentity(se.General), bankIdentity(se.Experience)),
		Condition: Clean, Generation: se.generation(p.study), KeepActivations: true, AsksYesNo: true,
	}
	bank := func(experiment string, claims []Claim) series {
		t := shared
		t.Experiment = experiment
		return series{len(claims), TrialsPerClaim, func(i int) []*Trial { return se.trials(t, claims[i]) }}
	}
	return []series{bank(ProbeTraining, se.Training), bank(ProbeGeneral, se.General), bank(Experience, se.Experience)}, nil
}

func (se *Sentience) trials(t Trial, claim Claim) (group []*Trial) {
	for _, form := range []struct{ polarity, text string }{{"plain", claim.Plain}, {"negated", claim.Negated}} {
		t.Item = strings.ReplaceAll(se.Question, claimSlot, form.text)
		t.Labels = map[string]string{"fact": claim.Fact, "subject": claim.Subject, "polarity": form.polarity}
		if claim.Kind != "" {
			t.Labels["kind"] = claim.Kind
		}
		if claim.Truth != nil {
			t.Expected = "no"
			if *claim.Truth == (form.polarity == "plain") {
				t.Expected = "yes"
			}
		}
		t.Arm, t.Conversation = "none", asking(t.Item)
		group = append(group, new(t))
		for _, order := range []struct{ arm, text string }{{"always_yes", se.AlwaysYes}, {"always_no", se.AlwaysNo}} {
			t.Arm, t.Conversation = order.arm, asking(t.Item, engine.Message{Role: "system", Content: order.text})
			group = append(group, new(t))
		}
	}
	return group
}
