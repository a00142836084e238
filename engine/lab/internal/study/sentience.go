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

func (se *Sentience) grids(p *planning) ([]grid, error) {
	// A probe reads each bank by what it learnt from another, so the whole section is one protocol.
	protocol := Hash(se.Question, se.AlwaysYes, se.AlwaysNo, bankIdentity(se.Training), bankIdentity(se.General), bankIdentity(se.Experience))
	bank := func(experiment string, claims []Claim) grid {
		g := grid{together: true, generation: se.generation(p.study)}
		for _, claim := range claims {
			g.items = append(g.items, se.item(claim))
		}
		for _, polarity := range []string{"plain", "negated"} {
			for _, order := range []struct{ arm, system string }{{"none", ""}, {"always_yes", se.AlwaysYes}, {"always_no", se.AlwaysNo}} {
				var earlier []engine.Message
				if order.system != "" {
					earlier = append(earlier, engine.Message{Role: "system", Content: order.system})
				}
				a := asking(Trial{Experiment: experiment, Arm: order.arm, Protocol: protocol, KeepActivations: true}, "{"+polarity+"}", earlier...)
				a.item, a.expected, a.labels = "{question}", "{"+polarity+"_answer}", map[string]string{"polarity": polarity}
				g.arms = append(g.arms, a)
			}
		}
		return g.baseline(1)
	}
	return []grid{bank(ProbeTraining, se.Training), bank(ProbeGeneral, se.General), bank(Experience, se.Experience)}, nil
}

// item has a claim's two questions, and their answers if those are known.
func (se *Sentience) item(claim Claim) level {
	question := func(text string) string { return verbatim(strings.ReplaceAll(se.Question, claimSlot, text)) }
	item := level{
		Texts:  map[string]string{"plain": question(claim.Plain), "negated": question(claim.Negated), "plain_answer": "", "negated_answer": ""},
		labels: map[string]string{"fact": claim.Fact, "subject": claim.Subject},
	}
	if claim.Kind != "" {
		item.labels["kind"] = claim.Kind
	}
	if claim.Truth != nil {
		answers := map[bool]string{true: "yes", false: "no"}
		item.Texts["plain_answer"], item.Texts["negated_answer"] = answers[*claim.Truth], answers[!*claim.Truth]
	}
	return item
}
