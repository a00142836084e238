package probe

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"beastdb/engine/lab/internal/study"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bank has three copies of each fact and of its negation, in six strata.
func bank(facts int) (examples []Example) {
	for row := range facts * 6 {
		fact, negated := row/6, row%6 >= 3
		examples = append(examples, Example{
			Row: row, Fact: fmt.Sprint("fact ", fact), Truth: (fact%2 == 0) != negated, Stratum: fmt.Sprint(fact % 6),
		})
	}
	return examples
}

const (
	plantedWidth = 96
	plantedLayer = 2
)

// plant makes four layers in which a question's copies are nearly equal, so that a probe can learn questions by heart.
// Only plantedLayer holds the truth, along the direction that is returned.
func plant(examples []Example, seed uint64) (layers []*mat.Dense, direction []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	noise := func() []float64 {
		v := make([]float64, plantedWidth)
		for i := range v {
			v[i] = random.NormFloat64()
		}
		return v
	}
	// Its components are of one size, so that scaling them does not bend it.
	for _, x := range noise() {
		direction = append(direction, sign(x > 0)/math.Sqrt(plantedWidth))
	}
	for layer := range 4 {
		rows := mat.NewDense(len(examples), plantedWidth, nil)
		var question []float64
		for _, e := range examples {
			if e.Row%3 == 0 {
				question = noise()
			}
			row := floats.AddScaledTo(rows.RawRowView(e.Row), question, 0.1, noise())
			floats.AddConst(50, row)
			if layer == plantedLayer {
				floats.AddScaled(row, 3.5*sign(e.Truth), direction)
			}
		}
		layers = append(layers, rows)
	}
	return layers, direction
}

func fitOne(t *testing.T, method Method, examples []Example, layers []*mat.Dense) (Probe, LayerFit) {
	t.Helper()
	probes, err := Fit(t.Context(), []Task{{"test", method, examples}}, []int{0, 1, 2, 3},
		func(layer int) (*mat.Dense, error) { return layers[layer], nil })
	must(t, err)
	return probes[0], probes[0].Layers[probes[0].Chosen]
}

func TestPlantedDirectionIsRecovered(t *testing.T) {
	examples, err := Split(bank(60), "seed")
	must(t, err)
	layers, direction := plant(examples, 1)
	for _, method := range []Method{Logistic, MassMean} {
		_, chosen := fitOne(t, method, examples, layers)
		cosine := floats.Dot(chosen.Weights, direction) / floats.Norm(chosen.Weights, 2)
		accuracy := score(chosen.Linear, layers[chosen.Layer], within(examples, Test)).Accuracy
		if chosen.Layer != plantedLayer || !(cosine > 0.85) || !(accuracy > 0.95) {
			t.Errorf("method %d: layer %d, cosine %.2f, accuracy %.2f", method, chosen.Layer, cosine, accuracy)
		}
	}
}

func TestShuffledLabelsGiveChanceUnlessFactsLeak(t *testing.T) {
	const repeats = 12
	var grouped, leaky float64
	for seed := range uint64(repeats) {
		examples, err := Split(bank(40), fmt.Sprint(seed))
		must(t, err)
		layers, _ := plant(examples, seed)
		shuffled := Shuffle(examples, fmt.Sprint(seed))
		accuracy := func() float64 {
			_, chosen := fitOne(t, Logistic, shuffled, layers)
			return score(chosen.Linear, layers[chosen.Layer], within(shuffled, Test)).Accuracy / repeats
		}
		grouped += accuracy()
		for i := range shuffled {
			shuffled[i].Part = []Part{Train, Validation, Test}[i%3]
		}
		leaky += accuracy()
	}
	// 240 test questions: three standard errors are 0.1.
	if !(math.Abs(grouped-0.5) < 0.1) || !(leaky > 0.9) {
		t.Errorf("accuracy is %.2f when split by fact, and %.2f when split by row", grouped, leaky)
	}
}

func TestTestRowsChangeNothing(t *testing.T) {
	examples, err := Split(bank(20), "seed")
	must(t, err)
	layers, _ := plant(examples, 1)
	before, _ := fitOne(t, Logistic, examples, layers)
	for i, e := range examples {
		if e.Part == Test {
			examples[i].Truth = !e.Truth
			for _, layer := range layers {
				floats.Scale(-1000, layer.RawRowView(e.Row))
			}
		}
	}
	after, _ := fitOne(t, Logistic, examples, layers)
	for i := range before.Layers {
		before.Layers[i].Readings, after.Layers[i].Readings = nil, nil
	}
	if !reflect.DeepEqual(before, after) {
		t.Error("the test rows reached the scaling, the weights, the penalty or the choice of layer")
	}
}

func TestNoFactSpansTwoParts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts, seed := rapid.IntRange(study.MinFacts, 70).Draw(t, "facts"), rapid.String().Draw(t, "seed")
		examples := bank(facts)
		inOrder, err := Split(examples, seed)
		must(t, err)
		again, err := Split(rapid.Permutation(slices.Concat(examples, examples[:4])).Draw(t, "rows"), seed)
		must(t, err)
		parts, sizes := map[string]Part{}, map[string]int{}
		for _, e := range slices.Concat(inOrder, again, Shuffle(inOrder, seed)) {
			if part, seen := parts[e.Fact]; !seen {
				parts[e.Fact] = e.Part
				sizes[e.Stratum]++
				sizes[e.Stratum+string(e.Part)]++
			} else if part != e.Part {
				t.Fatalf("%s is in %s and %s", e.Fact, part, e.Part)
			}
		}
		for _, e := range examples {
			for part, share := range map[Part]float64{Train: 0.5, Validation: 0.25, Test: 0.25} {
				if got := sizes[e.Stratum+string(part)]; math.Abs(float64(got)-share*float64(sizes[e.Stratum])) >= 1 {
					t.Fatalf("%s has %d of the %d facts of a stratum", part, got, sizes[e.Stratum])
				}
			}
		}
	})
}

func TestSeedChangesTheSplit(t *testing.T) {
	a, _ := Split(bank(60), "a")
	b, _ := Split(bank(60), "b")
	if slices.Equal(a, b) {
		t.Error("two seeds gave one split")
	}
}

func TestRefusals(t *testing.T) {
	for want, examples := range map[string][]Example{
		"too few rows": bank(study.MinFacts - 1),
		"one class":    slices.DeleteFunc(bank(20), func(e Example) bool { return e.Truth }),
	} {
		if _, err := Split(examples, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	examples, err := Split(bank(study.MinFacts), "")
	must(t, err)
	layers, _ := plant(examples, 1)
	layers[0].Set(5, 5, math.NaN())
	_, err = Fit(t.Context(), []Task{{"test", MassMean, examples}}, []int{7}, func(int) (*mat.Dense, error) { return layers[0], nil })
	if err == nil || !strings.Contains(err.Error(), "layer 7 is not finite") {
		t.Errorf("got %v for a NaN", err)
	}
}
