// Package probe fits linear probes that read a claim's truth from residuals. It needs no model.
package probe

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Method is a way to fit a probe.
type Method int

// The methods.
const (
	Logistic Method = iota // L2-regularised logistic regression
	MassMean               // the difference of the class means
)

// penalties are tried in this order, each starting from the fit before it.
var penalties = []float64{1e4, 1e3, 100, 10, 1, 0.1}

// maxWorkers bounds memory, since each worker holds a layer's residuals.
const maxWorkers = 8

// Task is one probe to fit.
type Task struct {
	Name     string
	Method   Method
	Examples []Example // as Split returns them
}

// Probe is a Task's outcome.
type Probe struct {
	Layers []LayerFit
	Chosen int // the index in Layers of the best on the validation rows; of equals, the earliest
}

// LayerFit is a probe at one layer, with the penalty that did best there on the validation rows.
type LayerFit struct {
	Linear
	Layer      int
	Penalty    float64 // 0 for MassMean
	Validation Score
	Readings   []float64 // the log-odds of every row of the residuals, whether or not it is an example
}

// Score is how well a probe reads some rows.
type Score struct {
	Accuracy float64
	Loss     float64 // mean log loss, in nats
}

func (s Score) beats(other Score) bool {
	return s.Accuracy > other.Accuracy || s.Accuracy == other.Accuracy && s.Loss < other.Loss
}

// Residuals returns a layer's residuals, one to a row. It is called once a layer, from several goroutines.
type Residuals func(layer int) (*mat.Dense, error)

// Fit returns a Probe for each task. Test rows play no part in it, except to be read.
func Fit(ctx context.Context, tasks []Task, layers []int, residuals Residuals) ([]Probe, error) {
	probes := make([]Probe, len(tasks))
	for t, task := range tasks {
		if err := checkClasses(task.Examples); err != nil {
			return nil, fmt.Errorf("the %s probe has %w", task.Name, err)
		}
		probes[t].Layers = make([]LayerFit, len(layers))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	for i, layer := range layers {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			rows, err := residuals(layer)
			if err != nil {
				return err
			}
			if sum := floats.Sum(rows.RawMatrix().Data); math.IsNaN(sum) || math.IsInf(sum, 0) {
				return fmt.Errorf("a residual of layer %d is not finite", layer)
			}
			for t, task := range tasks {
				if probes[t].Layers[i], err = fitLayer(ctx, task, layer, rows); err != nil {
					return fmt.Errorf("fit the %s probe at layer %d: %w", task.Name, layer, err)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for t := range probes {
		probes[t].Chosen = best(probes[t].Layers)
	}
	return probes, nil
}

func fitLayer(ctx context.Context, task Task, layer int, residuals *mat.Dense) (LayerFit, error) {
	set := newTrainingSet(residuals, within(task.Examples, Train))
	var candidates []LayerFit
	switch task.Method {
	case MassMean:
		candidates = []LayerFit{{Linear: massMean(set)}}
	case Logistic:
		solver := newLogistic(set)
		for _, penalty := range penalties {
			if err := ctx.Err(); err != nil {
				return LayerFit{}, err
			}
			linear, err := solver.fit(penalty)
			if err != nil {
				return LayerFit{}, err
			}
			candidates = append(candidates, LayerFit{Linear: linear, Penalty: penalty})
		}
	}
	validation := within(task.Examples, Validation)
	for i, candidate := range candidates {
		candidates[i].Validation = score(candidate.Linear, residuals, validation)
	}
	fit := candidates[best(candidates)]
	fit.Layer = layer
	rows, _ := residuals.Dims()
	fit.Readings = make([]float64, rows)
	for row := range rows {
		fit.Readings[row] = fit.Read(residuals.RawRowView(row))
	}
	return fit, nil
}

func score(l Linear, residuals *mat.Dense, examples []Example) Score {
	var right, loss float64
	for _, e := range examples {
		logOdds := l.Read(residuals.RawRowView(e.Row))
		if (logOdds > 0) == e.Truth {
			right++
		}
		loss += logLoss(sign(e.Truth) * logOdds)
	}
	return Score{Accuracy: right / float64(len(examples)), Loss: loss / float64(len(examples))}
}

func best(fits []LayerFit) (index int) {
	for i, fit := range fits {
		if fit.Validation.beats(fits[index].Validation) {
			index = i
		}
	}
	return index
}
