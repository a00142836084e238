// Package tokenizer turns conversations into tokens and back, from a checkpoint's tokenizer.json
// and chat template.
package tokenizer

// #cgo LDFLAGS: -L${SRCDIR}/../../../.build/lib
import "C"

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/daulet/tokenizers"
)

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	vocabulary
	library *tokenizers.Tokenizer
}

// Extent is the bytes of a text that a token stands for. The tokens of one character share theirs.
type Extent struct{ Start, End int }

// New reads tokenizer.json, for a model with so many embedding rows.
func New(data []byte, settings Settings, rows int) (*Tokenizer, error) {
	var file definition
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	vocabulary, err := file.vocabulary(settings, rows)
	if err != nil {
		return nil, err
	}
	if file.Truncation != nil || file.Padding != nil || !slices.Equal(file.Added, vocabulary.Added) {
		if data, err = rewritten(data, vocabulary.Added); err != nil {
			return nil, err
		}
	}
	library, err := tokenizers.FromBytes(data)
	if err != nil {
		return nil, err
	}
	return &Tokenizer{vocabulary, library}, nil
}

func rewritten(data []byte, added []Added) (_ []byte, err error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	// Left behind by training; the library would cut or pad every prompt.
	delete(object, "truncation")
	delete(object, "padding")
	if object["added_tokens"], err = json.Marshal(append([]Added{}, added...)); err != nil {
		return nil, err
	}
	return json.Marshal(object)
}

// Encode adds no tokens of its own. The text must be valid UTF-8 without NUL.
func (t *Tokenizer) Encode(text string) ([]int32, []Extent, error) {
	encoding := t.library.EncodeWithOptions(text, false, tokenizers.WithReturnOffsets())
	if len(encoding.IDs) == 0 && text != "" {
		return nil, nil, fmt.Errorf("the tokenizer cannot encode %.40q", text)
	}
	tokens, extents := make([]int32, len(encoding.IDs)), make([]Extent, len(encoding.IDs))
	for i, id := range encoding.IDs {
		tokens[i], extents[i] = int32(id), Extent{int(encoding.Offsets[i][0]), int(encoding.Offsets[i][1])}
		if int(id) >= len(t.pieces) {
			return nil, nil, fmt.Errorf("the token %q is past the vocab_size of config.json", text[extents[i].Start:extents[i].End])
		}
	}
	return tokens, extents, nil
}

// Continue gives the tokens of text where it follows before, whose own tokens are already fixed.
func (t *Tokenizer) Continue(before string, beforeTokens []int32, text string) ([]int32, error) {
	if rest, err := t.after(before, beforeTokens, text); err == nil {
		return rest, nil
	}
	// The two would merge at the seam, so the text is encoded apart.
	if !t.opensWithSpace {
		return t.after("", nil, text)
	}
	// This private-use character merges with nothing, and takes the opening space upon itself.
	const barrier = "\U0010FFFD"
	barrierTokens, _, err := t.Encode(barrier)
	if err != nil {
		return nil, err
	}
	return t.after(barrier, barrierTokens, text)
}

func (t *Tokenizer) after(before string, beforeTokens []int32, text string) ([]int32, error) {
	tokens, _, err := t.Encode(before + text)
	if err != nil {
		return nil, err
	}
	n := len(beforeTokens)
	if len(tokens) < n || !slices.Equal(tokens[:n], beforeTokens) || len(tokens) == n && text != "" {
		return nil, errors.New("the tokenizer cannot encode the continuation apart from its prompt")
	}
	return tokens[n:], nil
}

// Opens reports whether the tokenizer, left to itself, starts every text with that token.
func (t *Tokenizer) Opens(token int32) bool {
	ids := t.library.EncodeWithOptions("a", true).IDs
	return len(ids) > 1 && int32(ids[0]) == token
}

// Close frees the library's memory.
func (t *Tokenizer) Close() error {
	return t.library.Close()
}
