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
func (c *Checkpoint) openText(ctx context.Context, format Format) error {
	settings, err := c.base.readSettings(ctx)
	if err != nil {
		return err
	}
	// An adapter is often saved with the tokenizer and template that it was trained with.
	if c.Base != "" {
		own, err := c.named.readSettings(ctx)
		if err != nil {
			return err
		}
		template := cmp.Or(own.Template, settings.Template)
		if len(own.Named) > 0 {
			settings = own
		}
		settings.Template = template
	}
	if err := c.openTokenizer(ctx, settings); err != nil {
		return err
	}
	bos, hasBOS := c.tokenizer.ID(settings.Named["bos_token"])
	addsBOS := hasBOS && (settings.AddBOS || c.tokenizer.Opens(bos))

	template := tokenizer.AsJinjaReads(cmp.Or(format.Template, settings.Template))
	if format.Transcript != nil || template == "" {
		plain := transcriber{Transcript: cmp.Or(format.Transcript, &Transcript{}).Filled()}
		if addsBOS {
			plain.bos = settings.Named["bos_token"]
		}
		c.Transcript, c.renderer, template = &plain.Transcript, plain, plain.String()
	} else if c.renderer, err = tokenizer.NewTemplate(template, settings.Named); err != nil {
		return fmt.Errorf("chat template: %w", err)
	}
	between, err := c.probeTemplate(template)
	if err != nil {
		return err
	}
	turnEnd := c.addedTokenOpening(between)
	if label := strings.TrimSpace(between); turnEnd == "" && label != "" && (c.Transcript != nil || format.Template != "") {
		// A model that was not tuned on this format goes on to write the next turn itself.
		c.Until = label
		if space, _, _ := strings.Cut(between, label); strings.Contains(space, "\n") {
			c.Until = "\n" + label
		}
	}
	if err := c.findStops(ctx, settings.Named["eos_token"], turnEnd); err != nil {
		return err
	}
	c.reserved = c.tokenizer.Reserve(template, c.stops)

	// Many models name a BOS token that they never use.
	c.start = c.stops[0]
	if addsBOS || hasBOS && strings.Contains(settings.Template, "bos_token") {
		c.start = bos
	} else if end, ok := c.tokenizer.ID("<|endoftext|>"); ok {
		c.start = end
	}
	return nil
}

// readSettings takes the template from the first file that has one, of those that transformers reads.
func (f files) readSettings(ctx context.Context) (tokenizer.Settings, error) {
	settings, err := tokenizer.ReadSettings(func(name string, into any) error { return f.readJSON(ctx, name, into) })
	if err != nil {
		return settings, err
	}
	file, err := f.read(ctx, "chat_template.jinja")
	settings.Template = cmp.Or(string(file), settings.Template)
	if settings.Template == "" && err == nil {
		var processor struct {
			Template string `json:"chat_template"`
		}
		err = f.readJSON(ctx, "chat_template.json", &processor)
		settings.Template = processor.Template
	}
	return settings, err
}

func (c *Checkpoint) openTokenizer(ctx context.Context, settings tokenizer.Settings) error {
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
	if c.tokenizer, err = tokenizer.New(data, settings, c.config.Vocabulary); err != nil {
		return fmt.Errorf("tokenizer.json: %w", err)
	}
	return nil
}

// probeTemplate learns whether the template keeps a system turn, and what it writes between a reply and the next message.
func (c *Checkpoint) probeTemplate(source string) (between string, err error) {
	text, err := c.render([]Message{{"system", mark}, {"user", "a"}}, false)
	c.foldsSystem = err != nil || !strings.Contains(text, mark)

	if text, err = c.render([]Message{{"user", mark}, {"assistant", mark}, {"user", mark}}, false); err != nil {
		return "", err
	}
	parts := strings.Split(text, mark)
	if len(parts) < 4 {
		return "", errors.New("its chat template leaves messages out")
	}
	// A block that is closed for the template makes it another one.
	own, err := c.renderer.Render([]tokenizer.Turn{{Role: "user", Content: "a"}}, false)
	c.TemplateSHA256 = hexSHA256([]byte(source + closing(own)))
	return parts[2], err
}

// addedTokenOpening finds the special token, if any, with which a text starts.
func (c *Checkpoint) addedTokenOpening(text string) (token string) {
	for _, added := range c.tokenizer.Added {
		if added.Special && strings.HasPrefix(text, added.Text) {
			token = added.Text
		}
	}
	return token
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
