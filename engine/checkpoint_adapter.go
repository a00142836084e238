package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"beastdb/engine/internal/checkpoint"
)

const (
	adapterConfigFile  = "adapter_config.json"
	adapterWeightsFile = "adapter_model.safetensors"
)

// openAdapter looks for an adapter among the named files. If there is one, it finds the base.
func (c *Checkpoint) openAdapter(ctx context.Context) error {
	data, err := c.named.read(ctx, adapterConfigFile)
	if data == nil {
		return err
	}
	config, err := checkpoint.ParseAdapterConfig(data)
	if err != nil {
		return fmt.Errorf("%s: %w", adapterConfigFile, err)
	}
	c.adapter = &checkpoint.Adapter{AdapterConfig: config}
	// As in transformers, weights beside an adapter are its base in a folder, and not on the hub.
	if c.named.revision == "" && c.named.has(ctx, "config.json") && (c.named.has(ctx, weightsFile) || c.named.has(ctx, weightsIndex)) {
		return nil
	}
	if config.Base == "" {
		return fmt.Errorf("%s names no base model; set base_model_name_or_path", adapterConfigFile)
	}
	if c.base, err = find(ctx, config.Base, config.Revision); err == nil && c.base.has(ctx, adapterConfigFile) {
		err = errors.New("it is an adapter itself; merge that one with PEFT's merge_and_unload first")
	}
	if err != nil {
		return fmt.Errorf("%s names the base model %s: %w", adapterConfigFile, config.Base, err)
	}
	c.Base = strings.TrimSuffix(c.base.name+"@"+c.base.revision, "@")
	return nil
}

// fetchAdapter gives a hash of the adapter alone, or "" if there is none.
func (c *Checkpoint) fetchAdapter(ctx context.Context, progress func(file string, done, total int64)) (string, error) {
	if c.adapter == nil {
		return "", nil
	}
	err := c.named.addTo(ctx, &c.adapter.Shards, adapterWeightsFile, progress)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w; an adapter's weights must be safetensors, not adapter_model.bin", err)
	}
	if err != nil {
		return "", err
	}
	id, err := c.adapter.Identify(ctx, c.baseConfig)
	if err != nil {
		return "", fmt.Errorf("%s: %w", adapterWeightsFile, err)
	}
	return id, nil
}
