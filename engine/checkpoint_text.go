package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beastdb/engine/internal/tokenizer"
)

// openText reads all that concerns text: the tokenizer, the chat template and the special tokens.
func (c *Checkpoint) openText(ctx context.Context) error {
	settings, template, err := c.base.readSettings(ctx)
	if err != nil {
		return err
	}
	// An adapter is often saved with the tokenizer and template that it was trained with.
	if c.Base != "" {
		own, ownTemplate, err := c.named.readSettings(ctx)
		if err != nil {
			return err
		}
		if own.EOS != "" {
			settings = own
		}
		template = cmp.Or(ownTemplate, template)
	}
	if template == "" {
		return errors.New("it has no chat template; use the model's instruct version, or put a chat_template.jinja in its folder")
	}
	c.TemplateSHA256 = hexSHA256([]byte(template))
	if c.template, err = tokenizer.NewTemplate(template, settings); err != nil {
		return fmt.Errorf("chat template: %w", err)
	}
	if err := c.openTokenizer(ctx); err != nil {
		return err
	}
	turnEnd, err := c.probeTemplate()
	if err != nil {
		return err
	}
	if err := c.findStops(ctx, string(settings.EOS), turnEnd); err != nil {
		return err
	}
	c.reserved = c.tokenizer.Reserve(template, c.stops)

	// Many models name a BOS token that they never use.
	c.start = c.stops[0]
	if bos, ok := c.tokenizer.ID(string(settings.BOS)); ok &&
		(settings.AddBOS || c.tokenizer.Opens(bos) || strings.Contains(template, "bos_token")) {
		c.start = bos
	} else if end, ok := c.tokenizer.ID("<|endoftext|>"); ok {
		c.start = end
	}
	return nil
}

func (f files) readSettings(ctx context.Context) (settings tokenizer.Settings, template string, err error) {
	for _, name := range []string{"special_tokens_map.json", "tokenizer_config.json"} {
		if err := f.readJSON(ctx, name, &settings); err != nil {
			return settings, "", err
		}
	}
	file, err := f.read(ctx, "chat_template.jinja")
	return settings, settings.Source(file), err
}

func (c *Checkpoint) openTokenizer(ctx context.Context) error {
	data, err := c.named.read(ctx, "tokenizer.json")
	if data == nil && err == nil {
		data, err = c.base.read(ctx, "tokenizer.json")
	}
	if err != nil {
		return err
	}
	if data == nil {
		return errors.New("it has no tokenizer.json; transformers writes one when it saves a fast tokenizer")
	}
	c.TokenizerSHA256 = hexSHA256(data)
	if c.tokenizer, err = tokenizer.New(data); err != nil {
		return fmt.Errorf("tokenizer.json: %w", err)
	}
	if size := c.tokenizer.Size(); size > c.config.Vocabulary {
		return fmt.Errorf("tokenizer.json has %d tokens, but the vocab_size of config.json is %d", size, c.config.Vocabulary)
	}
	return nil
}

// probeTemplate learns whether the template keeps a system turn, and which added token, if any,
// ends the model's turn.
func (c *Checkpoint) probeTemplate() (turnEnd string, err error) {
	text, err := c.render([]Message{{"system", mark}, {"user", "a"}})
	c.foldsSystem = err != nil || !strings.Contains(text, mark)

	if text, err = c.render([]Message{{"user", mark}, {"assistant", mark}, {"user", mark}}); err != nil {
		return "", err
	}
	parts := strings.Split(text, mark)
	if len(parts) < 4 {
		return "", errors.New("its chat template leaves messages out")
	}
	for _, added := range c.tokenizer.Added {
		if added.Special && strings.HasPrefix(parts[2], added.Text) {
			turnEnd = added.Text
		}
	}
	return turnEnd, nil
}

func (c *Checkpoint) findStops(ctx context.Context, texts ...string) error {
	for _, name := range []string{"config.json", "generation_config.json"} {
		var file struct {
			Stops tokenIDs `json:"eos_token_id"`
		}
		if err := c.base.readJSON(ctx, name, &file); err != nil {
			return err
		}
		c.stops = append(c.stops, file.Stops...)
	}
	for _, text := range texts {
		if id, ok := c.tokenizer.ID(text); ok {
			c.stops = append(c.stops, id)
		}
	}
	// An id outside the vocabulary can never be sampled.
	c.stops = slices.DeleteFunc(c.stops, func(id int32) bool { return id < 0 || int(id) >= c.config.Vocabulary })
	slices.Sort(c.stops)
	c.stops = slices.Compact(c.stops)
	if len(c.stops) == 0 {
		return errors.New("it names no token that ends a reply; set eos_token_id in generation_config.json")
	}
	return nil
}

// tokenIDs is written as one id, a list or null.
type tokenIDs []int32

func (t *tokenIDs) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && data[0] != 'n' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]int32)(t))
}
