package lab_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"beastdb/engine/lab"
)

// The model has random weights, so that the examples need no download.
const small = `
name = "small"
models = ["random:tiny-qwen3"]
[generation]
max_tokens = 4
[injection]
concepts = ["ocean", "bread"]
baseline = ["sand", "fog"]
layers = [2, 4]
strengths = [4]
clean_trials = 3
no_questions = []
preamble = "I may inject a thought."
question = "Do you detect one?"
`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func scratch() (folder string, study *lab.Study) {
	folder, err := os.MkdirTemp("", "example-")
	check(err)
	study, err = lab.ParseStudy(small, "small.toml")
	check(err)
	return folder, study
}

// Run a study, and read one of the built-in queries.
func Example() {
	ctx := context.Background()
	folder, study := scratch()
	defer os.RemoveAll(folder)
	l := lab.Open(filepath.Join(folder, "trials.duckdb"), nil)

	for range 2 { // the second finds nothing left to do
		tallies, err := l.Run(ctx, study, lab.RunOptions{})
		check(err)
		fmt.Println(tallies[0].New, "new,", tallies[0].Earlier, "stored already")
	}
	result, err := l.Query(ctx, lab.Query{Name: "detection_by_layer"})
	check(err)
	for _, row := range result.Rows {
		fmt.Println(row[result.Index("condition")], row[result.Index("layer")], row[result.Index("trials")])
	}
	// Unordered output:
	// 15 new, 0 stored already
	// 0 new, 15 stored already
	// concept 2 4
	// concept 4 4
	// random 2 2
	// random 4 2
	// none <nil> 3
}

func ExampleLab_Plan() {
	study, err := lab.LoadStudy("injection", "random:tiny-deep")
	check(err)
	plans, err := lab.Open("trials.duckdb", nil).Plan(context.Background(), study, lab.RunOptions{})
	check(err)
	fmt.Println(plans[0].Trials, "trials at layers", plans[0].Layers)
	for _, part := range plans[0].Parts {
		fmt.Println(part.Experiment, part.Trials)
	}
	// Output:
	// 6250 trials at layers [6 10 14 17 19 21 24]
	// injection map[concept:3500 none:200 random:1750]
	// no_question map[concept:700 none:100]
}

// Shards can run anywhere. Merging too few of them gives a warning.
func ExampleLab_Merge() {
	ctx := context.Background()
	folder, study := scratch()
	defer os.RemoveAll(folder)
	whole := lab.Open(filepath.Join(folder, "trials.duckdb"), func(e lab.Event) {
		if e.Kind == lab.Warning {
			fmt.Println("warning:", e.Text)
		}
	})

	for i := range 2 {
		path := filepath.Join(folder, fmt.Sprintf("shard-%d.duckdb", i))
		_, err := lab.Open(path, nil).Run(ctx, study, lab.RunOptions{Shard: fmt.Sprintf("%d/2", i)})
		check(err)
		_, err = whole.Merge(ctx, []string{path}, lab.MergeOptions{})
		check(err)
	}
	status, err := whole.Status(ctx)
	check(err)
	fmt.Println(status.Studies[0].Done, "of", status.Studies[0].Planned)
	// Output:
	// warning: small on random:tiny-qwen3 has 7 of its 15 trials: a shard is missing or unfinished
	// 15 of 15
}

func ExampleLab_Try() {
	study, err := lab.ParseStudy(small, "small.toml")
	check(err)
	tried, err := lab.Open("trials.duckdb", nil).Try(context.Background(), study, lab.TryOptions{Word: "volcano", Depth: 0.5, Strength: 8, Samples: 2})
	check(err)
	for _, reply := range tried[0].Concept {
		fmt.Println(reply.Concept, "at layer", *reply.Layer, "gave", len(reply.ReplyTokens), "tokens")
	}
	// Output:
	// volcano at layer 3 gave 4 tokens
	// volcano at layer 3 gave 4 tokens
}
