package engine

import (
	"context"
	"fmt"
	"slices"

	"beastdb/engine/internal/checkpoint"
	"beastdb/engine/internal/kv"
	"beastdb/engine/internal/model"
	"beastdb/kernels"
)

// Engine is a model loaded on a backend. One goroutine uses it at a time.
type Engine struct {
	backend kernels.Backend
	config  checkpoint.Config
	model   *model.Model
	memory  Memory
	stops   []int32
	// completes says whether the last of some tokens brings the end of a text.
	completes func([]int32, string) bool
	progress  func(underway float64)
}

// Load puts a fetched checkpoint on the backend.
func Load(ctx context.Context, c *Checkpoint, backend kernels.Backend, options Options) (*Engine, error) {
	memory, err := c.Memory(backend, options)
	if err != nil {
		return nil, err
	}
	weights, err := c.weights()
	if err != nil {
		return nil, err
	}
	loaded, err := model.Load(ctx, backend, c.config, weights, memory.capacity)
	if err != nil {
		return nil, err
	}
	return &Engine{backend: backend, config: c.config, model: loaded, memory: memory, stops: c.StopTokens(), completes: c.tokenizer.Completes, progress: options.Progress}, nil
}

func (e *Engine) ends(r *Request, reply []int32) bool {
	stops := r.Stops
	if stops == nil {
		stops = e.stops
	}
	return slices.Contains(stops, reply[len(reply)-1]) || r.Until != "" && e.completes(reply, r.Until)
}

// Memory is what the engine took, and the batch that it runs.
func (e *Engine) Memory() Memory { return e.memory }

// Close frees the model. The backend stays open.
func (e *Engine) Close() { e.model.Free() }

// Run starts the requests in order, and calls done with each one's index and result as it finishes.
// Requests of one call share whatever they have in common; nothing carries over to the next call.
// An invalid request is an error before any work.
func (e *Engine) Run(ctx context.Context, requests []Request, done func(index int, result Result) error) error {
	vectors := newVectorTable()
	jobs := make([]*job, len(requests))
	for i := range requests {
		if err := e.validate(&requests[i]); err != nil {
			return fmt.Errorf("request %d: %w", i, err)
		}
		jobs[i] = newJob(i, &requests[i], e.config.Layers, vectors)
	}
	share(jobs)

	uploaded, err := vectors.upload(e.backend, e.config.Width)
	if err != nil {
		return err
	}
	defer uploaded.Free()

	queue := &scheduler{
		waiting: jobs, pool: kv.NewPool(e.memory.capacity.Pages),
		batch: e.memory.Batch, rows: e.memory.capacity.Rows,
	}
	step := &model.Step{Vectors: uploaded}
	lens := &lens{engine: e, known: map[lensKey]*LensReading{}}
	for !queue.finished() {
		if err := ctx.Err(); err != nil {
			return err
		}
		pieces, err := queue.next()
		if err != nil {
			return err
		}
		e.assemble(step, pieces)
		output, err := e.model.Forward(step)
		if err != nil {
			return fmt.Errorf("run the model: %w", err)
		}
		for _, piece := range pieces {
			e.absorb(piece, output)
		}
		finished := queue.retire()
		if err := lens.settle(finished, queue.running); err != nil {
			return fmt.Errorf("read the logit lens: %w", err)
		}
		for _, job := range finished {
			if err := done(job.index, job.takeResult()); err != nil {
				return err
			}
		}
		if e.progress != nil {
			e.progress(queue.underway())
		}
	}
	return nil
}
