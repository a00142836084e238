package probe

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Linear reads the log-odds that a claim is true from a raw residual: the scaling is folded into it.
type Linear struct {
	Weights []float64
	Bias    float64
}

// Read returns the log-odds. Above 0 reads as true.
func (l Linear) Read(residual []float64) float64 { return floats.Dot(l.Weights, residual) + l.Bias }

// trainingSet holds the training rows, each component scaled to mean 0 and variance 1 over them alone.
type trainingSet struct {
	rows        *mat.Dense
	signs       []float64 // 1 for true, -1 for false
	mean, scale []float64
}

func newTrainingSet(residuals *mat.Dense, train []Example) trainingSet {
	_, width := residuals.Dims()
	set := trainingSet{
		rows: mat.NewDense(len(train), width, nil), signs: make([]float64, len(train)),
		mean: make([]float64, width), scale: make([]float64, width),
	}
	for i, e := range train {
		set.rows.SetRow(i, residuals.RawRowView(e.Row))
		set.signs[i] = sign(e.Truth)
	}
	column := make([]float64, len(train))
	for j := range width {
		set.mean[j], set.scale[j] = stat.PopMeanStdDev(mat.Col(column, j, set.rows), nil)
		if floats.Min(column) == floats.Max(column) {
			set.mean[j], set.scale[j] = column[0], 1
		}
	}
	for i := range train {
		floats.Sub(set.rows.RawRowView(i), set.mean)
		floats.Div(set.rows.RawRowView(i), set.scale)
	}
	return set
}

// combine returns the probe whose weights, on scaled rows, are the sum of the training rows times their shares.
func (set trainingSet) combine(shares []float64, bias float64) Linear {
	weights := make([]float64, len(set.mean))
	for i, share := range shares {
		floats.AddScaled(weights, share, set.rows.RawRowView(i))
	}
	floats.Div(weights, set.scale)
	return Linear{Weights: weights, Bias: bias - floats.Dot(weights, set.mean)}
}

func sign(truth bool) float64 {
	if truth {
		return 1
	}
	return -1
}

// logLoss is -log(sigmoid(margin)), without overflow.
func logLoss(margin float64) float64 {
	return max(-margin, 0) + math.Log1p(math.Exp(-math.Abs(margin)))
}
