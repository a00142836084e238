package probe

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// massMean points from the mean of the false rows to the mean of the true ones, and divides them half way.
// Its length gives the log-odds of two normal distributions, of one variance, along that line.
func massMean(set trainingSet) Linear {
	n := len(set.signs)
	counts := map[float64]float64{}
	for _, sign := range set.signs {
		counts[sign]++
	}
	shares := make([]float64, n)
	for i, sign := range set.signs {
		shares[i] = sign / counts[sign]
	}
	var direction, along mat.VecDense
	direction.MulVec(set.rows.T(), mat.NewVecDense(n, shares))
	along.MulVec(set.rows, &direction)

	centres := map[float64]float64{}
	for i, sign := range set.signs {
		centres[sign] += along.AtVec(i) / counts[sign]
	}
	gap := centres[1] - centres[-1]
	variance := 1e-6*gap*gap + 1e-12 // keeps the slope finite where the rows do not vary
	for i, sign := range set.signs {
		offset := along.AtVec(i) - centres[sign]
		variance += offset * offset / float64(n)
	}
	slope := gap / variance
	floats.Scale(slope, shares)
	return set.combine(shares, -slope*(centres[1]+centres[-1])/2)
}
