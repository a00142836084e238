package runner

import (
	"context"
	"slices"

	"beastdb/engine"
)

// thinks says that the task's answer follows a block of reasoning.
func (t *task) thinks() bool { return t.prompt.chat != nil && t.prompt.chat.Thinking != nil }

// reasoningRoom is the most tokens that stand between the prompt and the answer.
func (t *task) reasoningRoom() int {
	if !t.thinks() {
		return 0
	}
	return len(t.prompt.chat.Thinking.Opening) + *t.prompt.ThinkingBudget + engine.MaxClosingTokens
}

// beforeAnswer is all that the model has read when its answer starts.
func (t *task) beforeAnswer() []int32 {
	if t.reasoning.Tokens == nil {
		return t.prompt.Tokens
	}
	return slices.Concat(t.prompt.Tokens, t.reasoning.Tokens)
}

// think gives each task that needs it its reasoning, sampled under the task's own edits. It returns those that can go on to an answer.
func (r *run) think(ctx context.Context, tasks []*task, done func(*outcome) error) ([]*task, error) {
	var requests []engine.Request
	var thinkers []*task
	for _, t := range tasks {
		if t.stored {
			t.reasoning.Tokens = r.held.reasonings[t.id]
		} else if t.thinks() {
			thinking, sampling := t.prompt.chat.Thinking, r.prompts.thinking
			thinkers, requests = append(thinkers, t), append(requests, within(engine.Request{
				Prompt: slices.Concat(t.prompt.Tokens, thinking.Opening), Until: thinking.Until,
				MaxTokens: sampling.MaxTokens, Temperature: sampling.Temperature, Seed: Seed(t.id + " reasoning"),
			}, t.injections()))
		}
	}
	err := r.compute(ctx, requests, 0, func(i int, result engine.Result) (err error) {
		t := thinkers[i]
		if result.Finish == engine.Failed {
			r.meter.done++
			t.reasoning.Finish = engine.Failed
			return done(&outcome{task: t, result: result})
		}
		t.reasoning, err = t.prompt.chat.Conclude(result)
		return err
	})
	return slices.DeleteFunc(tasks, func(t *task) bool { return t.reasoning.Finish == engine.Failed }), err
}
