package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"beastdb/engine/internal/checkpoint"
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

// files is a source that a user or an adapter has named.
type files struct {
	source
	name, revision string
}

// find takes a folder before a hub model of the same name. A revision in the name comes before the given one.
func find(ctx context.Context, name, revision string) (files, error) {
	if shape, ok := strings.CutPrefix(name, "random:"); ok {
		model, err := synthetic.New(shape)
		return files{source: model, name: name}, err
	}
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return files{}, err
		}
		name = filepath.Join(home, rest)
	}
	if info, err := os.Stat(name); err == nil {
		if !info.IsDir() {
			return files{}, errors.New("it is a file; give the folder that holds config.json and the safetensors weights")
		}
		path, err := filepath.Abs(name)
		return files{source: onDisk{folder(path)}, name: filepath.Base(path)}, err
	}
	name, own, _ := strings.Cut(name, "@")
	if !hub.IsName(name) {
		return files{}, errors.New("it is not a folder, a hub name (owner/name) or random:SHAPE")
	}
	repo, err := hub.Open(ctx, name, cmp.Or(own, revision))
	if err != nil {
		return files{}, err
	}
	return files{onDisk{repo}, name, repo.Commit}, nil
}

// has downloads the file, if it is on the hub.
func (f files) has(ctx context.Context, name string) bool {
	disk, ok := f.source.(onDisk)
	if !ok {
		return false
	}
	_, err := disk.Path(ctx, name, nil)
	return err == nil
}

func (f files) addTo(ctx context.Context, shards *checkpoint.Shards, name string, progress func(file string, done, total int64)) error {
	path, err := f.source.(onDisk).Path(ctx, name, progress)
	if err == nil {
		err = shards.Add(path)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// read gives a small text file, or nil if the checkpoint has none of that name.
func (f files) read(ctx context.Context, name string) ([]byte, error) {
	data, err := f.Read(ctx, name)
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
func (f files) readJSON(ctx context.Context, name string, into any) error {
	data, err := f.read(ctx, name)
	if data == nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
