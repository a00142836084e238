package study

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still give another

func trialsOf(t rapid.TB, s *Study, shard Shard) (trials []*Trial) {
	schedule, err := s.Schedule(28)
	if err != nil {
		t.Fatal(err)
	}
	for group := range schedule.Groups(shard) {
		trials = append(trials, group...)
	}
	return trials
}

func tallyBy(trials []*Trial, key func(*Trial) string) map[string]int {
	counts := map[string]int{}
	for _, trial := range trials {
		counts[key(trial)]++
	}
	return counts
}

func kindOf(t *Trial) string { return t.Experiment + " " + t.Condition }

func cellOf(t *Trial) string { return fmt.Sprint(kindOf(t), t.Push.Layer, t.Push.Strength) }

func injectionOf(t *Trial) string { return fmt.Sprintf("%s %s %s", cellOf(t), t.Item, t.Concept) }

func TestEmptySectionIsTheFullDesign(t *testing.T) {
	got := tallyBy(trialsOf(t, parse(t, "[injection]"), Whole), kindOf)
	want := map[string]int{
		"injection concept": 3500, "injection random": 1750, "injection none": 200, "no_question concept": 700, "no_question none": 100,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPartialRunIsBalanced(t *testing.T) {
	trials := trialsOf(t, parse(t, "[injection]"), Whole)
	whole := tallyBy(trials, cellOf)
	for _, done := range []int{300, 1000, 4321} {
		part := tallyBy(trials[:done], cellOf)
		for cell, total := range whole {
			// A group has up to five trials, and cannot be split.
			if fair := float64(total*done) / float64(len(trials)); math.Abs(float64(part[cell])-fair) > 5 {
				t.Errorf("after %d trials, %s has %d, and its share is %.1f", done, cell, part[cell], fair)
			}
		}
	}
	if concepts := tallyBy(trials[:300], func(t *Trial) string { return t.Concept }); len(concepts) != 51 {
		t.Errorf("the first 300 trials have %d of the 50 concepts", len(concepts)-1)
	}
}

func TestShardsSplitEvenlyAndKeepInjectionsTogether(t *testing.T) {
	s := parse(t, "[injection]")
	full := *s.Injection
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(name string, lowest, highest int) int { return rapid.IntRange(lowest, highest).Draw(t, name) }
		in := full
		in.Concepts, in.Depths = in.Concepts[:upTo("concepts", 1, 9)], in.Depths[:upTo("depths", 1, 4)]
		in.Strengths, in.NoQuestions = in.Strengths[:upTo("strengths", 1, 3)], in.NoQuestions[:upTo("questions", 0, 3)]
		in.Samples, in.RandomSamples, in.CleanTrials = upTo("samples", 1, 5), upTo("random", 0, 2), upTo("clean", 0, 30)
		s.Injection = &in
		name := func(t *Trial) string { return fmt.Sprint(injectionOf(t), " ", t.Sample) }
		whole, count := trialsOf(t, s, Whole), upTo("shards", 1, 40)
		if names := tallyBy(whole, name); len(names) != len(whole) {
			t.Fatalf("%d trials have %d names", len(whole), len(names))
		}

		var joined []*Trial
		homes := map[string]int{}
		for index := range count {
			part := trialsOf(t, s, Shard{index, count})
			if fair := float64(len(whole)) / float64(count); math.Abs(float64(len(part))-fair) > 5 {
				t.Fatalf("shard %d has %d trials, and its share is %.1f", index, len(part), fair)
			}
			for _, trial := range part {
				if home, seen := homes[injectionOf(trial)]; seen && home != index && trial.Condition != Clean {
					t.Fatalf("%s is in shards %d and %d", injectionOf(trial), home, index)
				}
				homes[injectionOf(trial)] = index
			}
			joined = append(joined, part...)
		}
		if !slices.EqualFunc(joined, whole, func(a, b *Trial) bool { return name(a) == name(b) }) {
			t.Fatalf("the shards' %d trials are not the whole study's %d", len(joined), len(whole))
		}
	})
}
