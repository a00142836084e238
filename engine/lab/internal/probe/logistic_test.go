package probe

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func setOf(rows [][]float64, truth []bool) trainingSet {
	train := make([]Example, len(truth))
	for i := range train {
		train[i] = Example{Row: i, Truth: truth[i]}
	}
	return newTrainingSet(mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...)), train)
}

// The last ten rows of each case were neither scaled on nor trained on. testdata/scikit.py made the record.
func TestLogisticMatchesScikitLearn(t *testing.T) {
	var record struct {
		Cases []struct {
			Name  string
			Rows  [][]float64
			Truth []bool
			Fits  []struct {
				Penalty       float64
				Probabilities []float64
			}
		}
	}
	text, err := os.ReadFile("testdata/scikit.json")
	must(t, err)
	must(t, json.Unmarshal(text, &record))
	worst, compared := 0.0, 0
	for _, c := range record.Cases {
		solver := newLogistic(setOf(c.Rows, c.Truth))
		for _, want := range c.Fits {
			linear, err := solver.fit(want.Penalty)
			must(t, err)
			for i, p := range want.Probabilities {
				got := sigmoid(linear.Read(c.Rows[i]))
				if !(math.Abs(got-p) <= 1e-3) {
					t.Errorf("%s, penalty %g, row %d: got %.6f, want %.6f", c.Name, want.Penalty, i, got, p)
				}
				worst, compared = max(worst, math.Abs(got-p)), compared+1
			}
		}
	}
	if compared == 0 {
		t.Fatal("the record is empty")
	}
	t.Logf("the largest of %d differences is %.1e", compared, worst)
}

// Rows may repeat with either label, lie in a few dimensions or be far apart; the gradient must still vanish.
func TestLogisticReachesTheOptimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		n, distinct := rapid.IntRange(2, 40).Draw(t, "rows"), rapid.IntRange(1, 40).Draw(t, "distinct")
		width, copies := rapid.IntRange(1, 12).Draw(t, "width"), rapid.SampledFrom([]int{1, 200}).Draw(t, "copies")
		gap := rapid.SampledFrom([]float64{0, 1, 1000}).Draw(t, "gap")
		rows, truth := make([][]float64, n), make([]bool, n)
		for i := range rows {
			truth[i] = i == 0 || i > 1 && random.IntN(2) == 0
			row := make([]float64, width)
			for j := range row {
				row[j] = random.NormFloat64()/random.Float64() + gap*sign(truth[i])
			}
			rows[i] = slices.Repeat(row, copies)
			if i >= distinct {
				rows[i] = rows[i%distinct]
			}
		}
		set := setOf(rows, truth)
		solver := newLogistic(set)
		for _, penalty := range penalties {
			linear, err := solver.fit(penalty)
			must(t, err)
			gradient := floats.MulTo(make([]float64, len(set.scale)), linear.Weights, set.scale)
			floats.Scale(penalty, gradient)
			var forBias float64
			for i, row := range rows {
				miss := sigmoid(linear.Read(row)) - (1+set.signs[i])/2
				floats.AddScaled(gradient, miss, set.rows.RawRowView(i))
				forBias += miss
			}
			if steepest := floats.Norm(append(gradient, forBias), math.Inf(1)); !(steepest < 1e-6) {
				t.Fatalf("penalty %g: the gradient reaches %g", penalty, steepest)
			}
		}
	})
}

func TestMassMeanByHand(t *testing.T) {
	// The classes have means 2 and 8 and variance 1, so the log-odds are 6(x - 5).
	linear := massMean(setOf([][]float64{{1, 7}, {3, 7}, {7, 7}, {9, 7}, {7, 7}, {9, 7}}, []bool{false, false, true, true, true, true}))
	if got := slices.Concat(linear.Weights, []float64{linear.Bias}); !floats.EqualApprox(got, []float64{6, 0, -30}, 1e-4) {
		t.Errorf("got weights and bias %v", got)
	}
}
