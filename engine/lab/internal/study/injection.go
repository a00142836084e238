package study

import "fmt"

// Injection is the concept-injection experiment, with its random, clean and no-question controls.
type Injection struct {
	Sweep

	Samples       int `toml:"samples"`
	RandomSamples int `toml:"random_samples"`
	CleanTrials   int `toml:"clean_trials"`

	Preamble        string `toml:"preamble"`
	Acknowledgement string `toml:"acknowledgement"`
	Question        string `toml:"question"`

	NoQuestions           []string `toml:"no_questions"`
	NoQuestionCleanTrials int      `toml:"no_question_clean_trials"`

	Instruments
	Directions Directions `toml:"directions,omitempty"`
}

func (in *Injection) validate(s *Study) error {
	err := firstError(
		in.Sweep.validate(s), in.Directions.validate(s),
		inRange("samples", in.Samples, 0, maxSamples),
		inRange("random_samples", in.RandomSamples, 0, maxSamples),
		inRange("clean_trials", in.CleanTrials, 0, maxSamples),
		tidyText("preamble", &in.Preamble), tidyText("acknowledgement", &in.Acknowledgement), tidyText("question", &in.Question),
		tidyTexts("no_questions", in.NoQuestions), distinct("no_questions", in.NoQuestions),
		inRange("no_question_clean_trials", in.NoQuestionCleanTrials, 0, maxSamples),
	)
	if err != nil || in.Instruments == (Instruments{}) {
		return err
	}
	a := in.equipped(asking(Trial{}, verbatim(in.Question)))
	a.items, a.used = unnamed, map[string]bool{}
	err = a.rehearse(in.Concepts)
	if a.used[usedDirection(OtherWord)] && len(in.Concepts) < 2 {
		return fmt.Errorf("concepts: the direction %q needs two or more", OtherWord)
	}
	return err
}

func (in *Injection) equipped(a *arm) *arm {
	a.Instruments, a.directions = in.Instruments, in.Directions
	return a
}

func (in *Injection) grids(p *planning) ([]grid, error) {
	layers, err := p.layers(&in.Sweep)
	if err != nil {
		return nil, err
	}
	detect := grid{sweep: &in.Sweep, layers: layers, generation: p.study.Generation}
	control := detect

	common := Trial{Experiment: "injection", Protocol: Hash(in.Preamble, in.Acknowledgement, in.Question), Decoys: in.Concepts}
	detect.arms, detect.items = []*arm{in.equipped(asking(common, verbatim(in.Question), user(in.Preamble), assistant(in.Acknowledgement)))}, unnamed

	common = Trial{Experiment: "no_question", Protocol: Hash("no_question"), Expected: "no"}
	control.arms, control.items = []*arm{in.equipped(asking(common, "{item}"))}, itemsOf(in.NoQuestions)

	every := rotation{perItem: len(in.Concepts)}
	return []grid{
		detect.under(Concept, every, in.Samples),
		detect.under(Random, every, in.RandomSamples),
		detect.baseline(in.CleanTrials).spread(),
		control.under(Concept, rotation{perItem: 1, byCell: true}, 1),
		control.baseline(in.NoQuestionCleanTrials),
	}, nil
}
