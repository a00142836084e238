package lab

import (
	"context"
	"errors"

	"beastdb/engine"
	"beastdb/kernels"
	"beastdb/kernels/device"
)

// fetch downloads a model's weights if need be, and gives their id.
func (l *Lab) fetch(ctx context.Context, checkpoint *engine.Checkpoint) (string, error) {
	const megabyte = 1_000_000
	defer l.tell.idle()
	return checkpoint.Fetch(ctx, func(file string, done, total int64) {
		l.tell.Progress("MB of "+file, int(done/megabyte), int(total/megabyte))
	})
}

// openModel has the model's weights ready. If they are to run on a device, it first sees that they fit. The caller closes it.
func (l *Lab) openModel(ctx context.Context, name string, on *device.Choice) (checkpoint *engine.Checkpoint, id string, err error) {
	if checkpoint, err = engine.Open(ctx, name); err != nil {
		return nil, "", err
	}
	if on != nil {
		err = checkFit(checkpoint, *on)
	}
	if err == nil {
		id, err = l.fetch(ctx, checkpoint)
	}
	if err != nil {
		checkpoint.Close()
		return nil, "", err
	}
	return checkpoint, id, nil
}

func checkFit(checkpoint *engine.Checkpoint, choice device.Choice) error {
	backend, _, err := choice.Open()
	if err != nil {
		return err
	}
	_, err = checkpoint.Memory(backend, engine.Options{Batch: 1, Positions: 1})
	return errors.Join(err, backend.Close())
}

func (l *Lab) openDevice(choice device.Choice) (kernels.Backend, error) {
	backend, description, err := choice.Open()
	if err == nil {
		l.tell.note("device: %s", description)
	}
	return backend, err
}
