package schema

// Tables gives a row of each table that holds facts, the tables that others point to first.
func Tables() []Row {
	return []Row{
		Model{}, Run{}, Exclusion{}, Preregistration{}, Prompt{}, Vector{}, Trial{}, TrialRequest{}, Activation{},
		EditedProtocol{}, Edit{}, TrialReadout{}, LensAnswers{}, LensWord{}, LensToken{}, Projection{}, Residual{}, TokenText{},
		Grader{}, Grading{}, Verdict{}, CalibrationVerdict{},
		ProbeFit{}, ProbeSplit{}, ProbeLayer{}, ProbeWeights{}, ProbeReading{},
	}
}
