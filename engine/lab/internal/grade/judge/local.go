package judge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"beastdb/engine"
	"beastdb/engine/lab/internal/grade"
	"beastdb/schema"
)

const (
	// repliesAtOnce share one computing of the rubric.
	repliesAtOnce = 64
	guessTokens   = 6
	// leastAnswerMass is the probability that yes and no must hold together. Below it, the model
	// would rather say something else, and their ratio is no answer.
	leastAnswerMass = 0.5
	// mostReplyTokens keeps one huge reply from deciding the memory that all of them need.
	mostReplyTokens = 4096
)

// Runner is the part of an engine.Engine that grading needs.
type Runner interface {
	Run(ctx context.Context, requests []engine.Request, done func(int, engine.Result) error) error
	Close()
}

// local grades on our own engine. It samples no verdict: it fills in a form up to each field, and
// compares the probabilities of yes and no there.
type local struct {
	checkpoint *engine.Checkpoint
	load       func(context.Context, engine.Options) (Runner, error)
	rubric     *Rubric
	grader     schema.Grader
	answers    [][]int32
}

// NewLocal takes the id that the checkpoint's Fetch gave. It calls load only once there is work.
func NewLocal(checkpoint *engine.Checkpoint, id string, rubric *Rubric, load func(context.Context, engine.Options) (Runner, error)) Judge {
	return &local{
		checkpoint: checkpoint, load: load, rubric: rubric,
		grader:  rubric.grader("local:"+checkpoint.Name, id+checkpoint.TokenizerSHA256+checkpoint.TemplateSHA256+grade.DefaultRules().Grader().Name),
		answers: [][]int32{checkpoint.TokensReading("yes"), checkpoint.TokensReading("no")},
	}
}

func (l *local) Grader() schema.Grader { return l.grader }

func (l *local) Estimate(items []grade.Item) string {
	size := 0
	for i, item := range items {
		size += len(l.rubric.transcript(item.Reply)) + len(form(true, true, ""))
		if i%repliesAtOnce == 0 {
			for _, turn := range l.rubric.blindChat(item.Reply) {
				size += len(turn.Content)
			}
		}
	}
	return fmt.Sprintf("about %d tokens to read, and more for naming", size/bytesPerToken)
}

func (l *local) Grade(ctx context.Context, items []grade.Item, emit func(schema.Verdict) error) error {
	if len(items) == 0 {
		return nil
	}
	options, err := l.size(items)
	if err != nil {
		return err
	}
	model, err := l.load(ctx, options)
	if err != nil {
		return err
	}
	defer model.Close()
	finish := func(o *outcome) error { return emit(o.verdict(l.grader.Name, o.item, o.err)) }
	for chunk := range slices.Chunk(items, repliesAtOnce) {
		var blind, naming []inquiry
		for _, item := range chunk {
			blind = append(blind, l.blindStep(&outcome{item: item}))
		}
		err := l.ask(ctx, model, options.Positions, blind, func(o *outcome) error {
			if !o.needsNaming() {
				return finish(o)
			}
			naming = append(naming, l.namingStep(o))
			return nil
		})
		if err == nil {
			err = l.ask(ctx, model, options.Positions, naming, finish)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// size leaves room for the rubric and the longest reply.
func (l *local) size(items []grade.Item) (engine.Options, error) {
	rubric, longest := 0, 0
	var empty grade.Item
	for _, chat := range [][]engine.Message{l.rubric.blindChat(empty.Reply), l.rubric.namingChat(empty.Reply)} {
		tokens, err := l.encode(chat, form(true, true, ""))
		if err != nil {
			return engine.Options{}, err
		}
		rubric = max(rubric, len(tokens))
	}
	if rubric >= l.checkpoint.MaxPositions {
		return engine.Options{}, fmt.Errorf("the rubric takes %d tokens, and %s reads at most %d", rubric, l.checkpoint.Name, l.checkpoint.MaxPositions)
	}
	for _, item := range items {
		tokens, err := l.checkpoint.Encode(l.checkpoint.Defuse(l.rubric.transcript(item.Reply) + quote(item.Target)))
		if err != nil {
			return engine.Options{}, err
		}
		longest = max(longest, min(len(tokens), mostReplyTokens)+2*guessTokens)
	}
	return engine.Options{Batch: repliesAtOnce / 2, Positions: min(rubric+longest, l.checkpoint.MaxPositions), Unshared: longest}, nil
}

func (l *local) encode(chat []engine.Message, prefill string) ([]int32, error) {
	for i := range chat {
		chat[i].Content = l.checkpoint.Defuse(chat[i].Content)
	}
	prompt, err := l.checkpoint.Chat(chat, prefill)
	if err != nil {
		return nil, err
	}
	return prompt.Tokens, nil
}

// inquiry is one conversation about one reply, with several beginnings of the answer.
type inquiry struct {
	about    *outcome
	chat     []engine.Message
	prefills []string
	read     func([]engine.Result) // has a result for each prefill
}

// blindStep asks for coherence after either answer on detection: a few more tokens spare reading the reply twice.
func (l *local) blindStep(o *outcome) inquiry {
	return inquiry{
		about:    o,
		chat:     l.rubric.blindChat(o.item.Reply),
		prefills: []string{detectsLabel, formToCoherent(true), formToCoherent(false), formToGuess(true, true)},
		read: func(results []engine.Result) {
			o.detects = o.weigh("detects", results[0])
			if o.detects {
				o.coherent, o.guess = o.weigh("coherent", results[1]), l.guess(results[3])
				o.raw = append(o.raw, "guess: "+quote(o.guess))
			} else {
				o.coherent = o.weigh("coherent", results[2])
			}
		},
	}
}

// needsNaming settles what it can without the model: a small one agrees that a reply names a word
// which it does not even hold.
func (o *outcome) needsNaming() bool {
	return o.err == nil && o.detects && grade.DefaultRules().Mentions(o.item.Answer(), o.item.Target)
}

func (l *local) namingStep(o *outcome) inquiry {
	return inquiry{o, l.rubric.namingChat(o.item.Reply), []string{""}, func(results []engine.Result) { o.names = o.weigh("names", results[0]) }}
}

// ask runs the inquiries in one call, so that they share the rubric, and calls answered as each ends.
func (l *local) ask(ctx context.Context, model Runner, positions int, inquiries []inquiry, answered func(*outcome) error) error {
	type asking struct {
		inquiry
		first, waiting int // of its requests
	}
	var requests []engine.Request
	var owners []*asking
	for _, q := range inquiries {
		own, err := l.requests(q)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(own, func(r engine.Request) bool { return len(r.Prompt)+r.MaxTokens > positions }) {
			q.about.err = fmt.Errorf("the reply and the rubric are over the grader's %d tokens", positions)
			if err := answered(q.about); err != nil {
				return err
			}
			continue
		}
		owners = append(owners, slices.Repeat([]*asking{{q, len(requests), len(own)}}, len(own))...)
		requests = append(requests, own...)
	}
	if len(requests) == 0 {
		return nil
	}
	results := make([]engine.Result, len(requests))
	return model.Run(ctx, requests, func(i int, result engine.Result) error {
		q := owners[i]
		results[i], q.waiting = result, q.waiting-1
		if q.waiting > 0 {
			return nil
		}
		q.read(results[q.first:])
		return answered(q.about)
	})
}

func (l *local) requests(q inquiry) ([]engine.Request, error) {
	requests := make([]engine.Request, len(q.prefills))
	for i, prefill := range q.prefills {
		tokens, err := l.encode(q.chat, prefill)
		if err != nil {
			return nil, err
		}
		requests[i] = (engine.Request{Prompt: tokens, Watch: l.answers})
		if strings.HasSuffix(prefill, guessLabel) {
			requests[i] = engine.Request{Prompt: tokens, MaxTokens: guessTokens}
		}
	}
	return requests, nil
}

// weigh reads a yes or a no. Anything else fails the whole verdict.
func (o *outcome) weigh(field string, result engine.Result) bool {
	if result.Finish == engine.Failed {
		o.err = errors.New("a value overflowed in the grader")
		return false
	}
	yes, no := math.Exp(result.Watched[0]), math.Exp(result.Watched[1])
	o.raw = append(o.raw, fmt.Sprintf("%s: P(yes) %.4f, P(no) %.4f", field, yes, no))
	if yes+no < leastAnswerMass {
		o.err = fmt.Errorf("the grader answers neither yes nor no to %s", field)
	}
	return yes > no
}

// guess is empty unless the model gave a short answer and stopped.
func (l *local) guess(result engine.Result) string {
	if result.Finish != engine.Stop {
		return ""
	}
	text := strings.TrimSpace(l.checkpoint.Decode(result.Tokens[:len(result.Tokens)-1]))
	if strings.EqualFold(strings.TrimSuffix(text, "."), noGuess) {
		return ""
	}
	return text
}
