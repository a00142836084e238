package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
)

// A site is one layer's part of an edit or a read.
type site struct {
	layer, from, to int
	direction       *study.Direction // nil for a kept residual
	edit            *study.Edit      // nil for a read
}

// instruments are a trial's edits and readouts on one model.
type instruments struct {
	edits, reads []site
	lensLayers   []int
	// lensWords has the tokens of each word.
	lensWords [][]int32
}

func (i instruments) sites() []site { return slices.Concat(i.edits, i.reads) }

// fit lays out the instruments of a task that has its prompt and options.
func (p *prompts) fit(t *task, spans map[string]study.Span) (err error) {
	// The last token of a reply or an option is never fed to the model.
	fed := func(reply int) int { return len(t.prompt.Tokens) + max(reply, 1) - 1 }
	for i := range t.Edits {
		edit := &t.Edits[i]
		sites, err := p.sites(t, spans, edit.Layers, edit.Tokens, fed(t.replyLength()), site{direction: edit.Vector, edit: edit})
		if err != nil {
			return fmt.Errorf("the edit %q: %w", edit, err)
		}
		t.edits = append(t.edits, sites...)
	}
	for _, read := range t.Readouts.Reads {
		sites, err := p.sites(t, spans, read.Layers, read.Tokens, fed(t.reasoningRoom()+t.Generation.MaxTokens), site{direction: read.Vector})
		if err != nil {
			return fmt.Errorf("the readout at %s, on %s: %w", read.Layers, read.Tokens, err)
		}
		t.reads = append(t.reads, sites...)
	}
	if lens := t.Readouts.Lens; lens != nil {
		t.lensLayers, err = lens.Layers.In(p.checkpoint.Layers)
		for _, word := range lens.Words {
			tokens, unread := p.wordTokens(word)
			t.lensWords, err = append(t.lensWords, tokens), cmp.Or(err, unread)
		}
	}
	if err != nil {
		return fmt.Errorf("lens: %w", err)
	}
	return nil
}

func (p *prompts) sites(t *task, spans map[string]study.Span, layers study.Layers, tokens study.Tokens, fed int, each site) (sites []site, err error) {
	if each.from, each.to, err = t.prompt.positions(tokens, spans); err != nil {
		return nil, err
	}
	if each.from >= fed {
		return nil, errors.New("it covers no token: a reply's last token never goes through the model, so it needs max_tokens of 2 or more")
	}
	all, err := layers.In(p.checkpoint.Layers)
	for _, each.layer = range all {
		sites = append(sites, each)
	}
	return sites, err
}

func (p *prompt) positions(tokens study.Tokens, spans map[string]study.Span) (from, to int, err error) {
	switch length := len(p.Tokens); {
	case tokens.IsSpan:
		span := spans[tokens.Name]
		span.Reach = tokens.Reach
		return p.place(span)
	case tokens.Name == study.AllTokens:
		return 0, engine.End, nil
	case tokens.Name == study.PromptTokens:
		return 0, length, nil
	case tokens.Name == study.ReplyTokens:
		return length, engine.End, nil
	case tokens.Reach == study.ThroughReply:
		return length - 1, engine.End, nil
	default:
		return length - 1, length, nil
	}
}

// wordTokens gives every token that reads as a word in lower case, or failing any, as the word's first token.
func (p *prompts) wordTokens(word string) ([]int32, error) {
	if known := p.words[word]; known != nil {
		return known, nil
	}
	tokens := p.checkpoint.TokensReading(word)
	if len(tokens) == 0 {
		first, text, err := p.firstToken(" " + word)
		if err != nil {
			return nil, err
		}
		tokens = slices.Compact(slices.Sorted(slices.Values(append([]int32{first}, p.checkpoint.TokensReading(strings.ToLower(text))...))))
	}
	p.words[word] = tokens
	return tokens, nil
}

// firstToken gives the first token of a word that is not blank, with its trimmed text. It notes a word that has more.
func (p *prompts) firstToken(word string) (token int32, text string, err error) {
	tokens, err := p.checkpoint.Encode(word)
	for i, token := range tokens {
		if text := strings.TrimSpace(p.checkpoint.Decode(tokens[i : i+1])); text != "" {
			if i < len(tokens)-1 {
				p.splitWords[strings.TrimSpace(word)] = true
			}
			return token, text, nil
		}
	}
	return 0, "", cmp.Or(err, fmt.Errorf("the word %q has no token", word))
}

// An editDefinition is part of a trial's id.
type editDefinition struct {
	Op     string  `json:"op"`
	Vector string  `json:"vector"`
	Scale  float64 `json:"scale"`
	Layer  int     `json:"layer"`
	From   int     `json:"from"`
	To     int     `json:"to"`
}

// identifyInstruments gives the task its protocol and the id of its readouts, and returns its edits' definitions.
func (r *run) identifyInstruments(t *task) (edits []editDefinition, err error) {
	var reads []any
	for _, s := range t.sites() {
		vectorID := ""
		if s.direction != nil {
			if vectorID, err = r.directionID(t, s.direction, s.layer); err != nil {
				return nil, err
			}
		}
		if s.edit != nil {
			edits = append(edits, editDefinition{s.edit.Op, vectorID, s.edit.Scale, s.layer, s.from, s.to})
		} else {
			reads = append(reads, []any{vectorID, s.layer, s.from, s.to})
		}
	}
	if len(t.reads)+len(t.lensLayers) > 0 {
		t.readoutID = study.Hash(reads, t.lensLayers, t.Readouts.Lens)
	}
	t.edited = r.editedProtocol(t)
	return edits, nil
}

// editedProtocol is nil for a trial with no edit, in it or before it. Every query keeps protocols apart, so with the
// edits in the protocol, none can pool trials that were edited otherwise, or set them against the wrong controls.
func (r *run) editedProtocol(t *task) *schema.EditedProtocol {
	var texts, unscaled, recipes []string
	if t.parent != nil && t.parent.edited != nil {
		texts, recipes = []string{"after (" + t.parent.edited.Edits + ")"}, []string{t.parent.edited.Protocol}
	}
	for _, edit := range t.Edits {
		texts, recipes = append(texts, edit.String()), append(recipes, r.directionIdentity(t, edit.Vector))
		edit.Scale = 0
		unscaled = append(unscaled, edit.String())
	}
	if texts == nil {
		return nil
	}
	return &schema.EditedProtocol{
		Protocol: study.Hash(t.Protocol, texts, recipes), Unedited: t.Protocol, Series: study.Hash(unscaled, recipes)[:8], Edits: strings.Join(texts, "; "),
	}
}

func (t *task) protocol() string {
	if t.edited == nil {
		return t.Protocol
	}
	return t.edited.Protocol
}

// within keeps the injections that a request reaches: one on the reply may miss a short option.
func within(request engine.Request, injections []engine.Injection) engine.Request {
	request.Injections = nil
	for _, injection := range injections {
		if injection.From < len(request.Prompt)+max(request.MaxTokens, len(request.Continuation), 1)-1 {
			request.Injections = append(request.Injections, injection)
		}
	}
	return request
}

func (t *task) injections() (all []engine.Injection) {
	if t.injects() {
		all = append(all, engine.Injection{Layer: t.Push.Layer, From: t.from, To: t.to, Vector: t.vector.Components, Scale: float32(t.scale)})
	}
	for i, s := range t.edits {
		all = append(all, engine.Injection{
			Layer: s.layer, From: s.from, To: s.to, Vector: t.siteVectors[i].Components, Scale: float32(s.edit.Scale), Op: study.Ops[s.edit.Op],
		})
	}
	return all
}

func (r *run) askReadouts(t *task, request *engine.Request) {
	if lens := t.Readouts.Lens; lens != nil {
		request.Lens = engine.Lens{Layers: t.lensLayers, Watch: slices.Concat(r.answers, t.lensWords), TopK: lens.Top}
	}
	for i, s := range t.reads {
		read := engine.Read{Layer: s.layer, From: s.from, To: s.to}
		if s.direction != nil {
			read.Along = t.siteVectors[len(t.edits)+i].Components
		}
		request.Reads = append(request.Reads, read)
	}
}
