package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"beastdb/engine/internal/checkpoint"
	"beastdb/engine/internal/synthetic"
	"beastdb/engine/internal/tokenizer"
)

// Checkpoint is a model's config, tokenizer and chat template, and the way to its weights.
// It is safe for concurrent use until it is closed.
type Checkpoint struct {
	// Name is the hub name, or the last part of the folder's path.
	Name string
	// Revision is the hub's commit, and Licence is the model card's. Either may be empty.
	Revision, Licence string
	// Base is the model that an adapter names, with its commit. It is empty for a model with weights of its own.
	Base   string
	Family string

	Layers, Width, MaxPositions     int
	TokenizerSHA256, TemplateSHA256 string
	// Transcript, unless nil, is in use in place of a chat template.
	Transcript *Transcript
	// Until is the text that ends a reply in a format with no token for that, or empty. It is for Request.Until.
	Until string

	// config is baseConfig, as an adapter may have changed it.
	config, baseConfig checkpoint.Config
	description        string
	// named are the files of Name, and base those that hold the full weights. They differ only for an adapter.
	named, base files
	adapter     *checkpoint.Adapter

	tokenizer   *tokenizer.Tokenizer
	renderer    renderer
	reserved    *tokenizer.Reserved
	foldsSystem bool
	start       int32
	stops       []int32

	fetching sync.Mutex
	shards   checkpoint.Shards
	lookup   checkpoint.Lookup
	id       string
}

// Open finds a model or a LoRA adapter by its folder, its hub name (owner/name, with an optional @revision) or
// random:SHAPE. It reads only the small files, so that much can be refused before Fetch.
func Open(ctx context.Context, name string) (*Checkpoint, error) { return OpenAs(ctx, name, Format{}) }

// OpenAs is Open, with a format of the caller's for conversations.
func OpenAs(ctx context.Context, name string, format Format) (*Checkpoint, error) {
	if err := format.Check(); err != nil {
		return nil, err
	}
	c := &Checkpoint{}
	if err := c.open(ctx, name, format); err != nil {
		c.Close()
		return nil, fmt.Errorf("model %s: %w", name, err)
	}
	return c, nil
}

func (c *Checkpoint) open(ctx context.Context, name string, format Format) (err error) {
	if c.named, err = find(ctx, name, ""); err != nil {
		return err
	}
	c.Name, c.Revision, c.base = c.named.name, c.named.revision, c.named
	if err := c.openAdapter(ctx); err != nil {
		return err
	}
	data, err := c.base.read(ctx, "config.json")
	if err != nil {
		return err
	}
	if data == nil {
		return fmt.Errorf("%s has no config.json; beastdb reads Hugging Face checkpoints and PEFT adapters, not GGUF files", cmp.Or(c.Base, "it"))
	}
	if c.baseConfig, c.description, err = checkpoint.ParseConfig(data); err != nil {
		return fmt.Errorf("%s: %w", path.Join(c.Base, "config.json"), err)
	}
	c.config = c.baseConfig
	c.config.Tied = c.config.Tied && (c.adapter == nil || !c.adapter.Unties())
	c.Family, c.Layers, c.Width, c.MaxPositions = c.config.Family, c.config.Layers, c.config.Width, c.config.MaxPositions
	for _, from := range []files{c.base, c.named} {
		// A licence is only recorded, so a card that cannot be had stops nothing.
		card, _ := from.read(ctx, "README.md")
		c.Licence = cmp.Or(checkpoint.Licence(card), c.Licence)
	}
	return c.openText(ctx, format)
}

// Fetch downloads the weights if need be, checks them against the config, and returns a SHA-256 of
// both, and of any adapter. It calls progress, unless nil, while a file downloads.
func (c *Checkpoint) Fetch(ctx context.Context, progress func(file string, done, total int64)) (id string, err error) {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	if c.id != "" {
		return c.id, nil
	}
	// The adapter comes first: it is small, and may be refused.
	adapterID, err := c.fetchAdapter(ctx, progress)
	if err == nil {
		id, err = c.fetchBase(ctx, progress)
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("model %s: %w", c.Name, err), c.closeWeights())
	}
	if c.adapter != nil {
		id = hexSHA256([]byte(id + " adapted by " + adapterID))
	}
	c.id = id
	return id, nil
}

func (c *Checkpoint) fetchBase(ctx context.Context, progress func(file string, done, total int64)) (string, error) {
	if model, ok := c.base.source.(*synthetic.Model); ok {
		c.lookup = model.Tensor
		return hexSHA256([]byte(synthetic.Recipe + "\n" + c.description)), nil
	}
	if err := c.openShards(ctx, progress); err != nil {
		return "", err
	}
	c.lookup = c.shards.Tensor
	return c.shards.Identify(ctx, c.baseConfig, c.description)
}

const weightsFile, weightsIndex = "model.safetensors", "model.safetensors.index.json"

func (c *Checkpoint) openShards(ctx context.Context, progress func(file string, done, total int64)) error {
	// Where both exist, transformers also takes the single file.
	missing := c.base.addTo(ctx, &c.shards, weightsFile, progress)
	if !errors.Is(missing, fs.ErrNotExist) {
		return missing
	}
	data, err := c.base.read(ctx, weightsIndex)
	if err != nil {
		return err
	}
	if data == nil {
		return fmt.Errorf("%w; weights must be safetensors, in that file or listed in %s", missing, weightsIndex)
	}
	names, err := checkpoint.ShardNames(data)
	if err != nil {
		return fmt.Errorf("%s: %w", weightsIndex, err)
	}
	for _, name := range names {
		if err := c.base.addTo(ctx, &c.shards, name, progress); err != nil {
			return err
		}
	}
	return nil
}

// weights can be read until Close.
func (c *Checkpoint) weights() (*checkpoint.Weights, error) {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	switch {
	case c.lookup == nil:
		return nil, fmt.Errorf("model %s: the weights have not been fetched", c.Name)
	case c.adapter != nil:
		return c.adapter.Assemble(c.baseConfig, c.lookup)
	}
	return checkpoint.Assemble(c.config, c.lookup)
}

func (c *Checkpoint) closeWeights() error {
	c.lookup = nil
	if c.adapter == nil {
		return c.shards.Close()
	}
	return errors.Join(c.shards.Close(), c.adapter.Close())
}

// StopTokens lists, in order, the tokens that end a reply: those of the config, the generation
// config and the tokenizer, and the one with which the chat template ends the model's turn.
func (c *Checkpoint) StopTokens() []int32 { return slices.Clone(c.stops) }

// Close frees the tokenizer and closes the weights' files.
func (c *Checkpoint) Close() error {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	err := c.closeWeights()
	if c.tokenizer != nil {
		err = errors.Join(err, c.tokenizer.Close())
	}
	c.tokenizer = nil
	return err
}

func hexSHA256(data []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(data))
}
