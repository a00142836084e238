package engine

import (
	"fmt"
	"slices"
)

// The work of a Run is a tree of segments. Each computes some positions of a sequence, and takes
// the cache for all earlier ones from its base:
//
//	stem      clean tokens that open several prompts, such as a preamble
//	clean     the rest of one prompt, with nothing injected
//	injected  that prompt from its first injected token on. Up to the injected layer it equals the
//	          clean segment, so its rows join the pass there, from the residuals which that one kept
//	job       one request's reply, and its prompt from the last token, or from the first that it reads
//
// Jobs that make the same edits from position 0 on, as an ablation does, have a tree of their own, in
// which those edits count as clean.
type segment struct {
	base     *segment
	tokens   []int32 // of the sequence, from position 0
	from, to int
	pushes   []push
	// entry is the layer at whose output the rows join, or fromEmbedding.
	entry int
	depth int // the blocks that this segment or one below it needs
	// kept holds the residuals of positions from to to, for each layer where others join.
	kept map[int][]float32
	job  *job // nil for a shared segment

	pages            []int32 // nil unless the segment is in the cache
	next             int     // the first position that is not yet computed
	waiting, running int     // jobs at or below it that have not started, and that have
}

const fromEmbedding = -1

// A push is an Injection whose vector is a row of the vectorTable.
type push struct {
	layer, from, to int
	vector          int32
	scale           float32
	op              Op
}

const (
	// A shorter stem saves less than its extra step and page cost.
	minStemTokens = 4
	maxStemDepth  = 4
)

// A promptGroup is the jobs whose tokens are the same up to where each takes over.
type promptGroup struct {
	tokens   []int32
	variants []*variant
	// cleanTo is the first position that any variant injects.
	cleanTo int
	// opening has the pushes that all its tree makes.
	opening []push
}

// A variant is the jobs of a promptGroup that inject those tokens alike.
type variant struct {
	pushes      []push // all that they make there, the opening ones too
	from, layer int    // of the earliest of the others
	jobs        []*job
}

// share gives each job a base.
func share(jobs []*job) {
	var rest []*job
	for _, alike := range groupByOpening(jobs) {
		opening := openingOf(alike[0])
		if groups := groupByPrompt(alike, opening); savesWork(groups) {
			plant(groups)
		} else {
			rest = append(rest, alike...)
		}
	}
	plant(groupByPrompt(rest, nil))
	for _, job := range jobs {
		for s := &job.segment; s != nil; s = s.base {
			s.waiting++
			s.depth = max(s.depth, job.depth)
		}
	}
}

func plant(groups []*promptGroup) {
	slices.SortFunc(groups, func(a, b *promptGroup) int { return slices.Compare(a.cleanTokens(), b.cleanTokens()) })
	growStems(groups, nil, 0)
}

// openingOf gives the pushes that start at position 0, as they are before the job takes over.
func openingOf(j *job) (opening []push) {
	for _, p := range j.pushes {
		if p.to >= j.from {
			p.to = End
		}
		if p.from == 0 {
			opening = append(opening, p)
		}
	}
	return opening
}

func groupByOpening(jobs []*job) (all [][]*job) {
	indexOf := map[string]int{}
	for _, job := range jobs {
		key := fmt.Sprint(openingOf(job))
		if _, known := indexOf[key]; !known {
			indexOf[key], all = len(all), append(all, nil)
		}
		all[indexOf[key]] = append(all[indexOf[key]], job)
	}
	return all
}

// savesWork weighs a tree of their own, which runs the opening tokens once through every block, against
// joining the clean tree, which runs them for each variant through the blocks above the first push.
func savesWork(groups []*promptGroup) bool {
	opening, depth, variants := groups[0].opening, groups[0].variants[0].jobs[0].depth, 0
	for _, g := range groups {
		variants += len(g.variants)
	}
	return opening != nil && variants*(depth-1-slices.MinFunc(opening, byLayer).layer) > depth
}

func byLayer(a, b push) int { return a.layer - b.layer }

func groupByPrompt(jobs []*job, opening []push) (groups []*promptGroup) {
	type variantKey struct {
		group  *promptGroup
		pushes string
	}
	byTokens, byPushes := map[string]*promptGroup{}, map[variantKey]*variant{}
	for _, job := range jobs {
		tokens := job.tokens[:job.from]
		group := byTokens[string(bytesOf(tokens))]
		if group == nil {
			group = &promptGroup{tokens: tokens, cleanTo: len(tokens), opening: opening}
			byTokens[string(bytesOf(tokens))] = group
			groups = append(groups, group)
		}
		own := variantOf(job, opening != nil)
		key := variantKey{group, fmt.Sprint(own.pushes)}
		if byPushes[key] == nil {
			byPushes[key] = own
			group.variants = append(group.variants, own)
			group.cleanTo = min(group.cleanTo, own.from)
		}
		byPushes[key].jobs = append(byPushes[key].jobs, job)
	}
	return groups
}

func variantOf(job *job, sharesOpening bool) *variant {
	v := &variant{from: job.from, layer: job.depth}
	for _, p := range job.pushes {
		p.to = min(p.to, job.from)
		if p.from < p.to {
			v.pushes = append(v.pushes, p)
		}
		if p.from < p.to && (p.from > 0 || !sharesOpening) {
			v.from, v.layer = min(v.from, p.from), min(v.layer, p.layer)
		}
	}
	return v
}

func (g *promptGroup) cleanTokens() []int32 { return g.tokens[:g.cleanTo] }

// growStems hangs sorted groups, which all open with base's tokens, below base.
func growStems(groups []*promptGroup, base *segment, depth int) {
	for len(groups) > 0 {
		first := groups[0].cleanTokens()
		alike, common := 1, len(first)
		for ; alike < len(groups) && depth < maxStemDepth; alike++ {
			length := commonLength(first, groups[alike].cleanTokens())
			if length < base.end()+minStemTokens {
				break
			}
			common = length
		}
		if alike == 1 {
			groups[0].attach(base)
		} else {
			growStems(groups[:alike], base.extend(first[:common], groups[0].opening), depth+1)
		}
		groups = groups[alike:]
	}
}

func (g *promptGroup) attach(stem *segment) {
	// A lone variant has no use for clean residuals past its first push.
	joining := len(g.variants) > 1
	clean := stem.extend(g.cleanTokens(), g.opening)
	if joining {
		clean = stem.extend(g.tokens, g.opening)
	}
	for _, v := range g.variants {
		base := clean
		if v.from < len(g.tokens) {
			base = &segment{base: clean, tokens: g.tokens, from: v.from, to: len(g.tokens), pushes: v.pushes, entry: fromEmbedding}
			if joining {
				base.join(v.layer, g.opening)
			}
		}
		for _, job := range v.jobs {
			job.base = base
		}
	}
}

// join has a segment take its base's residuals at a layer. Those are kept after the opening pushes,
// so it joins a layer earlier if its own must be made among some of them.
func (s *segment) join(layer int, opening []push) {
	if slices.ContainsFunc(opening, func(p push) bool { return p.layer == layer }) {
		s.entry = layer - 1 // which at layer 0 is fromEmbedding
	} else {
		s.entry = layer
	}
	s.pushes = slices.DeleteFunc(s.pushes, func(p push) bool { return p.layer < layer })
	if s.entry != fromEmbedding {
		s.base.kept[s.entry] = nil
	}
}

// extend returns a clean segment that ends where tokens do. A nil segment is the empty sequence.
func (s *segment) extend(tokens []int32, opening []push) *segment {
	if len(tokens) == s.end() {
		return s
	}
	return &segment{base: s, tokens: tokens, from: s.end(), to: len(tokens), pushes: opening, entry: fromEmbedding, kept: map[int][]float32{}}
}

func (s *segment) end() int {
	if s == nil {
		return 0
	}
	return s.to
}

func commonLength(a, b []int32) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
