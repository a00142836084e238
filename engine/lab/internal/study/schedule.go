package study

import (
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
)

// A series is a grid with its size worked out. Its groups are made only when asked for.
type series struct {
	*grid
	groups, size int // size is the trials in each group
}

// product multiplies counts, and stops growing past MaxTrials rather than overflow.
func product(counts ...int) int {
	total := 1
	for _, count := range counts {
		total = min(total*min(count, MaxTrials+1), MaxTrials+1)
	}
	return total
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
		grids, err := section.grids(p)
		if err != nil {
			return nil, fmt.Errorf("%s.%w", section.key, err)
		}
		for _, g := range grids {
			groups, size := g.size()
			if trials := product(groups, size); trials > 0 {
				schedule.series, schedule.Trials = append(schedule.series, series{&g, groups, size}), schedule.Trials+trials
			}
		}
	}
	schedule.Warnings = p.warnings
	switch {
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
			if owner > shard.Index || owner == shard.Index && !yield(part.group(taken[next]*strides[next]%part.groups)) {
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
