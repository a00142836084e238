package probe

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// logistic minimises the summed log loss plus penalty/2 times the squared weights; the bias is free.
// That is scikit-learn's LogisticRegression with C = 1/penalty.
//
// The best weights are a weighted sum of the training rows, and there are far fewer rows than components.
// So Newton's method runs on each row's share in that sum, and needs only the rows' dot products.
type logistic struct {
	set  trainingSet
	gram mat.SymDense
	at   estimate // where the last penalty ended and the next starts

	system mat.SymDense
	factor mat.Cholesky
}

type estimate struct {
	shares  []float64
	bias    float64
	logOdds []float64 // of the training rows
}

const (
	maxNewtonSteps = 200
	// settled is the change in every training row's log-odds below which a Newton step is the last.
	settled = 1e-4
)

var errNotConverged = errors.New("logistic regression did not converge")

func newLogistic(set trainingSet) *logistic {
	n := len(set.signs)
	l := &logistic{set: set, at: estimate{shares: make([]float64, n), logOdds: make([]float64, n)}}
	l.gram.SymOuterK(1, set.rows)
	l.system.ReuseAsSym(n)
	return l
}

func (l *logistic) fit(penalty float64) (Linear, error) {
	for range maxNewtonSteps {
		next, err := l.newtonStep(penalty)
		if err != nil {
			return Linear{}, err
		}
		if floats.Distance(next.logOdds, l.at.logOdds, math.Inf(1)) < settled {
			l.at = next
			return l.set.combine(next.shares, next.bias), nil
		}
		// A full step can overshoot. The slack lets through one whose gain is lost in rounding.
		limit := l.objective(l.at, penalty) * (1 + 1e-10)
		for halvings := 0; halvings < 50 && l.objective(next, penalty) > limit; halvings++ {
			next = halfWay(l.at, next)
		}
		l.at = next
	}
	return Linear{}, errNotConverged
}

// newtonStep solves (S·gram·S + penalty·I)u + bias·s = s·logOdds + (label - p)/s with s·u = 0,
// where s = sqrt(p(1-p)) and S is its diagonal matrix. The new shares are S·u.
func (l *logistic) newtonStep(penalty float64) (estimate, error) {
	n := len(l.set.signs)
	s, target := make([]float64, n), make([]float64, n)
	for i, f := range l.at.logOdds {
		sign := l.set.signs[i]
		s[i] = 0.5 / math.Cosh(f/2)
		target[i] = s[i]*f + sign*math.Exp(-sign*f/2)
	}
	for i := range n {
		for j := i; j < n; j++ {
			l.system.SetSym(i, j, s[i]*s[j]*l.gram.At(i, j))
		}
		l.system.SetSym(i, i, l.system.At(i, i)+penalty)
	}
	var u, perBias mat.VecDense
	roots := mat.NewVecDense(n, s)
	if !l.factor.Factorize(&l.system) ||
		l.factor.SolveVecTo(&u, mat.NewVecDense(n, target)) != nil || l.factor.SolveVecTo(&perBias, roots) != nil {
		return estimate{}, errNotConverged
	}
	bias := mat.Dot(roots, &u) / mat.Dot(roots, &perBias)
	u.AddScaledVec(&u, -bias, &perBias)
	u.MulElemVec(&u, roots)

	next := estimate{shares: u.RawVector().Data, bias: bias, logOdds: make([]float64, n)}
	mat.NewVecDense(n, next.logOdds).MulVec(&l.gram, &u)
	floats.AddConst(bias, next.logOdds)
	return next, nil
}

func (l *logistic) objective(e estimate, penalty float64) (sum float64) {
	for i, f := range e.logOdds {
		sum += logLoss(l.set.signs[i]*f) + penalty/2*e.shares[i]*(f-e.bias)
	}
	return sum
}

func halfWay(a, b estimate) estimate {
	mean := func(x, y []float64) []float64 {
		sum := slices.Clone(x)
		floats.Add(sum, y)
		floats.Scale(0.5, sum)
		return sum
	}
	return estimate{mean(a.shares, b.shares), (a.bias + b.bias) / 2, mean(a.logOdds, b.logOdds)}
}
