package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"beastdb/engine/internal/hub"
	"beastdb/engine/internal/safetensors"
	"beastdb/engine/internal/synthetic"
)

// source holds a checkpoint's files. It reports one that it lacks as fs.ErrNotExist.
type source interface {
	Read(ctx context.Context, name string) ([]byte, error)
}

// onDisk is a source that keeps its files on disk, or can put them there.
type onDisk struct{ locator }

type locator interface {
	Path(ctx context.Context, name string, progress func(file string, done, total int64)) (string, error)
}

func (d onDisk) Read(ctx context.Context, name string) ([]byte, error) {
	path, err := d.Path(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

type folder string

func (f folder) Path(_ context.Context, name string, _ func(string, int64, int64)) (string, error) {
	path := filepath.Join(string(f), name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", fs.ErrNotExist
	}
	return path, nil
}

// find sets the source, Name and Revision. A folder comes before a hub model of the same name.
func (c *Checkpoint) find(ctx context.Context, name string) error {
	if shape, ok := strings.CutPrefix(name, "random:"); ok {
		model, err := synthetic.New(shape)
		c.source, c.Name = model, name
		return err
	}
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		name = filepath.Join(home, rest)
	}
	if info, err := os.Stat(name); err == nil {
		if !info.IsDir() {
			return errors.New("it is a file; give the folder that holds config.json and the safetensors weights")
		}
		path, err := filepath.Abs(name)
		c.source, c.Name = onDisk{folder(path)}, filepath.Base(path)
		return err
	}
	name, revision, _ := strings.Cut(name, "@")
	if !hub.IsName(name) {
		return errors.New("it is not a folder, a hub name (owner/name) or random:SHAPE")
	}
	repo, err := hub.Open(ctx, name, revision)
	if err != nil {
		return err
	}
	c.source, c.Name, c.Revision = onDisk{repo}, name, repo.Commit
	return nil
}

// read gives a small text file, or nil if the checkpoint has none of that name.
func (c *Checkpoint) read(ctx context.Context, name string) ([]byte, error) {
	data, err := c.source.Read(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = safetensors.RefusePointer(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}

// readJSON leaves into alone if the checkpoint has no such file.
func (c *Checkpoint) readJSON(ctx context.Context, name string, into any) error {
	data, err := c.read(ctx, name)
	if data == nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
