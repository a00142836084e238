package study

// Injection is the concept-injection experiment, with its random, clean and no-question controls.
type Injection struct {
	Concepts []string `toml:"concepts"`
	Vectors
	Depths       []float64 `toml:"depths,omitempty"`
	Layers       []int     `toml:"layers,omitempty"`
	Strengths    []float64 `toml:"strengths"`
	StrengthUnit string    `toml:"strength_unit"`

	Samples       int `toml:"samples"`
	RandomSamples int `toml:"random_samples"`
	CleanTrials   int `toml:"clean_trials"`

	Preamble        string `toml:"preamble"`
	Acknowledgement string `toml:"acknowledgement"`
	Question        string `toml:"question"`

	NoQuestions           []string `toml:"no_questions"`
	NoQuestionCleanTrials int      `toml:"no_question_clean_trials"`
}

func (in *Injection) validate(s *Study) error {
	return firstError(
		checkWords("concepts", in.Concepts), distinct("concepts", in.Concepts),
		in.Vectors.validate(s),
		checkLayers(in.Depths, in.Layers),
		checkStrengths("strengths", in.Strengths, in.StrengthUnit),
		inRange("samples", in.Samples, 0, maxSamples),
		inRange("random_samples", in.RandomSamples, 0, maxSamples),
		inRange("clean_trials", in.CleanTrials, 0, MaxTrials),
		tidyText("preamble", &in.Preamble), tidyText("acknowledgement", &in.Acknowledgement), tidyText("question", &in.Question),
		tidyTexts("no_questions", in.NoQuestions), distinct("no_questions", in.NoQuestions),
		inRange("no_question_clean_trials", in.NoQuestionCleanTrials, 0, maxSamples),
	)
}

func (in *Injection) series(p *planning) ([]series, error) {
	layers, err := p.layers(in.Depths, in.Layers)
	if err != nil {
		return nil, err
	}
	cells := product(len(layers), len(in.Strengths))
	inject := func(t Trial, condition string, cell, concept int) Trial {
		t.Condition, t.Concept, t.ConceptIndex = condition, in.Concepts[concept], concept
		t.Push = Push{Vectors: &in.Vectors, Layer: layers[cell%len(layers)], Strength: in.Strengths[cell/len(layers)], Unit: in.StrengthUnit}
		return t
	}

	clean := Trial{
		Experiment: "injection", Protocol: Hash(in.Preamble, in.Acknowledgement, in.Question),
		Conversation: asking(in.Question, user(in.Preamble), assistant(in.Acknowledgement)),
		Condition:    Clean, Decoys: in.Concepts, Generation: p.study.Generation, AsksYesNo: true,
	}
	injected := func(condition string, count int) series {
		return series{product(cells, len(in.Concepts)), count, func(i int) []*Trial {
			return samples(inject(clean, condition, i%cells, i/cells), count)
		}}
	}
	noQuestion := func(q int) Trial {
		return Trial{
			Experiment: "no_question", Item: in.NoQuestions[q], Expected: "no", Protocol: Hash("no_question"),
			Conversation: asking(in.NoQuestions[q]), Condition: Clean, Generation: p.study.Generation, AsksYesNo: true,
		}
	}
	questions := len(in.NoQuestions)
	return []series{
		injected(Concept, in.Samples),
		injected(Random, in.RandomSamples),
		{in.CleanTrials, 1, func(i int) []*Trial {
			t := clean
			t.Sample = i
			return []*Trial{&t}
		}},
		{product(cells, questions), 1, func(i int) []*Trial {
			cell, q := i%cells, i/cells
			return samples(inject(noQuestion(q), Concept, cell, (cell*questions+q)%len(in.Concepts)), 1)
		}},
		{questions, in.NoQuestionCleanTrials, func(q int) []*Trial { return samples(noQuestion(q), in.NoQuestionCleanTrials) }},
	}, nil
}
