package study

import (
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
)

// A series is a run of like groups of trials, made only when asked for. A group stays whole in one
// shard: it holds the samples of one prompt and injection, or parents with their follow-ups.
type series struct {
	groups, size int // size is the trials in each group
	// at makes group i. What a partial run should hold in balance goes in i's lowest digit.
	at func(i int) []*Trial
}

// product multiplies counts, and stops growing past MaxTrials rather than overflow.
func product(counts ...int) int {
	total := 1
	for _, count := range counts {
		total = min(total*min(count, MaxTrials+1), MaxTrials+1)
	}
	return total
}

// samples makes a group of the first count samples of a trial.
func samples(t Trial, count int) []*Trial {
	group := make([]*Trial, count)
	for t.Sample = range count {
		group[t.Sample] = new(t)
	}
	return group
}

// planning is what a section knows of the study and the model.
type planning struct {
	study    *Study
	blocks   int
	warnings []string
}

// Schedule is a study's trials for one model, in the order in which they run.
type Schedule struct {
	Trials   int
	Warnings []string
	series   []series
}

// Schedule lays the study out for a model with the given number of blocks.
func (s *Study) Schedule(blocks int) (*Schedule, error) {
	p, schedule := &planning{study: s, blocks: blocks}, &Schedule{}
	for _, section := range s.sections() {
		parts, err := section.series(p)
		if err != nil {
			return nil, fmt.Errorf("%s.%w", section.key, err)
		}
		for _, part := range parts {
			if trials := product(part.groups, part.size); trials > 0 {
				schedule.series, schedule.Trials = append(schedule.series, part), schedule.Trials+trials
			}
		}
	}
	switch schedule.Warnings = p.warnings; {
	case schedule.Trials > MaxTrials:
		return nil, fmt.Errorf("the study has more than the limit of %d trials for one model", MaxTrials)
	case schedule.Trials == 0:
		return nil, fmt.Errorf("the study has no trials: every count is 0")
	}
	return schedule, nil
}

// Groups yields a shard's groups. The series advance in proportion, and each strides through its
// groups, so that any stretch of the order, and so any shard, is a fair sample of the whole.
func (s *Schedule) Groups(shard Shard) iter.Seq[[]*Trial] {
	return func(yield func([]*Trial) bool) {
		taken, strides := make([]int, len(s.series)), make([]int, len(s.series))
		for i, part := range s.series {
			strides[i] = stride(part.groups)
		}
		for before := 0; before < s.Trials; {
			next := 0
			for i, part := range s.series {
				if (2*taken[i]+1)*s.series[next].groups < (2*taken[next]+1)*part.groups {
					next = i
				}
			}
			part := s.series[next]
			owner := (2*before + part.size) * shard.Count / (2 * s.Trials)
			if owner > shard.Index || owner == shard.Index && !yield(part.at(taken[next]*strides[next]%part.groups)) {
				return
			}
			taken[next]++
			before += part.size
		}
	}
}

// stride shares no factor with groups, so it visits each once, and each value of any lowest digit
// before one comes again. The higher digits spread best when stride/groups is far from every simple
// fraction, which is when Euclid's algorithm meets only small quotients.
func stride(groups int) int {
	best, bestQuotient := 1, groups
	golden := int(float64(groups) / math.Phi)
	for step := golden; step < min(golden+256, groups); step++ {
		a, b, quotient := groups, step, 0
		for b != 0 {
			a, b, quotient = b, a%b, max(quotient, a/b)
		}
		if a == 1 && quotient < bestQuotient {
			best, bestQuotient = step, quotient
		}
	}
	return best
}

// Shard is part Index, from 0, of a study cut in Count.
type Shard struct{ Index, Count int }

// Whole is the study uncut.
var Whole = Shard{0, 1}

// MaxShards is the most parts that a study can be cut in.
const MaxShards = 100_000

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(before)
	count, badCount := strconv.Atoi(after)
	if badIndex != nil || badCount != nil || index < 0 || index >= count || count > MaxShards {
		return Shard{}, fmt.Errorf("--shard must be I/N, with I from 0 to N-1 and N at most %d, not %q", MaxShards, text)
	}
	return Shard{index, count}, nil
}

// String is I/N, or empty for the whole study.
func (s Shard) String() string {
	if s == Whole {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}
