package synthetic

import (
	"math"
	"slices"
	"testing"
)

func TestWeightsDoNotDependOnHowTheyAreRead(t *testing.T) {
	const rows, cols = 500, 13 // rows start at every place in a group
	model, err := New("tiny-llama")
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string, from, count int) []float32 {
		values := make([]float32, count*cols)
		tensor, _ := model.Tensor(name, rows, cols)
		if err := tensor.ReadRows(values, from); err != nil {
			t.Fatal(err)
		}
		return values
	}
	whole := read("a", 0, rows)
	for row := range rows {
		if !slices.Equal(read("a", row, 1), whole[row*cols:][:cols]) {
			t.Fatalf("row %d differs when read alone", row)
		}
	}
	if slices.Equal(read("b", 0, rows), whole) {
		t.Error("two tensors are equal")
	}
	var squares float64
	for _, value := range whole {
		squares += float64(value * value)
	}
	if spread := math.Sqrt(squares / rows / cols); !(math.Abs(spread-0.06) <= 0.002) {
		t.Errorf("the spread is %v, want 0.06", spread)
	}
}
