package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// maxID keeps a damaged file from exhausting memory.
const maxID = 1 << 24

// Added is a token that is matched as a whole before the rest of a text is split.
type Added struct {
	ID      int32  `json:"id"`
	Text    string `json:"content"`
	Special bool   `json:"special"`

	WholeWord   bool `json:"single_word"`
	StripsLeft  bool `json:"lstrip"`
	StripsRight bool `json:"rstrip"`
	Normalised  bool `json:"normalized"`

	onlyIfMissing bool
}

// definition is the part of tokenizer.json that decoding needs. The library's own decoding returns
// nothing for a text that holds NUL, which a model under injection does produce.
type definition struct {
	Truncation, Padding any
	Added               []Added `json:"added_tokens"`
	Decoder             decoder
	Model               struct{ Vocab json.RawMessage }
}

type decoder struct {
	Type     string
	Decoders []decoder
	Start    int
	Prepend  string `json:"prepend_scheme"`
}

type vocabulary struct {
	// Added lists the added tokens.
	Added  []Added
	pieces []string // each token's bytes
	// opensWithSpace is SentencePiece's habit: encoding puts a space first, and decoding drops it.
	opensWithSpace bool
}

// addTokens gives the file's added tokens with those of the settings, numbered as transformers numbers them.
func (d *definition) addTokens(ids map[string]int32, settings Settings) []Added {
	all, places, next := slices.Clone(d.Added), map[string]int{}, int32(len(ids))
	for i, added := range all {
		places[added.Text], next = i, max(next, added.ID+1)
	}
	for _, token := range slices.Concat(settings.listed, settings.special) {
		i, present := places[token.Text]
		id, inVocabulary := ids[token.Text]
		switch {
		case token.Text == "" || present && token.onlyIfMissing:
		case present:
			token.ID, token.Special = all[i].ID, token.Special || all[i].Special
			all[i] = token
		default:
			token.ID = id
			if !inVocabulary {
				token.ID, next = next, next+1
			}
			all, places[token.Text] = append(all, token), len(all)
		}
	}
	return all
}

// vocabulary leaves out the added tokens past the model's embedding rows. Published tokenizers have some, for padding and images.
func (d *definition) vocabulary(settings Settings, rows int) (v vocabulary, err error) {
	var ids map[string]int32
	if err := json.Unmarshal(d.Model.Vocab, &ids); err != nil {
		return v, errors.New("it holds no BPE vocabulary")
	}
	if len(ids) > rows {
		return v, fmt.Errorf("it has %d tokens, but the vocab_size of config.json is %d", len(ids), rows)
	}
	v.Added = d.addTokens(ids, settings)
	var spell func(string) string
	for _, step := range append(d.Decoder.Decoders, d.Decoder) {
		switch step.Type {
		case "ByteLevel":
			spell = byteLevelSpeller()
		case "Replace", "ByteFallback":
			spell = spellSentencePiece
		case "Metaspace":
			spell, v.opensWithSpace = spellSentencePiece, step.Prepend != "never"
		case "Strip":
			v.opensWithSpace = step.Start > 0
		case "Sequence", "Fuse":
		default:
			return v, fmt.Errorf("the decoder %q is not supported", step.Type)
		}
	}
	if spell == nil {
		return v, errors.New("its decoder is neither byte-level nor SentencePiece")
	}

	for _, added := range v.Added {
		ids[added.Text] = added.ID
	}
	size := int32(0)
	for _, id := range ids {
		if id < 0 || id >= maxID {
			return v, fmt.Errorf("the token id %d is out of range", id)
		}
		size = max(size, id+1)
	}
	v.pieces = make([]string, size)
	for token, id := range ids {
		v.pieces[id] = spell(token)
	}
	v.pieces = v.pieces[:min(len(v.pieces), rows)]
	return v, nil
}

// ByteAlphabet is the printable character that stands for each byte in a byte-level vocabulary.
func ByteAlphabet() (alphabet [256]rune) {
	spare := rune(256)
	for b := range rune(256) {
		alphabet[b] = b
		if b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			alphabet[b] = spare
			spare++
		}
	}
	return alphabet
}

func byteLevelSpeller() func(string) string {
	values := map[rune]byte{}
	for b, r := range ByteAlphabet() {
		values[r] = byte(b)
	}
	return func(token string) string {
		piece := make([]byte, 0, len(token))
		for _, r := range token {
			b, ok := values[r]
			if !ok {
				return token // an added token, written as itself
			}
			piece = append(piece, b)
		}
		return string(piece)
	}
}

func spellSentencePiece(token string) string {
	if len(token) == len("<0x00>") && strings.HasPrefix(token, "<0x") && strings.HasSuffix(token, ">") {
		if b, err := strconv.ParseUint(token[3:5], 16, 8); err == nil {
			return string([]byte{byte(b)})
		}
	}
	return strings.ReplaceAll(token, "▁", " ")
}

// Decode always gives valid UTF-8. An id without a token reads as nothing.
func (v *vocabulary) Decode(tokens []int32) string {
	var raw strings.Builder
	for _, token := range tokens {
		if token >= 0 && int(token) < len(v.pieces) {
			raw.WriteString(v.pieces[token])
		}
	}
	// It replaces broken characters as Python and Rust do, and never fails.
	text, _ := unicode.UTF8.NewDecoder().String(raw.String())
	if v.opensWithSpace {
		return strings.TrimPrefix(text, " ")
	}
	return text
}

// Completes says whether the last of the tokens brings the end of a text.
func (v *vocabulary) Completes(tokens []int32, text string) bool {
	tail, last := "", -1
	for _, token := range slices.Backward(tokens) {
		if int(token) < len(v.pieces) {
			tail = v.pieces[token] + tail
		}
		if last < 0 {
			last = len(tail)
		}
		if len(tail) >= last+len(text) {
			break
		}
	}
	return strings.Contains(tail[max(0, len(tail)-last-len(text)+1):], text)
}

// Reading lists the tokens whose text, trimmed and in lower case, is word.
func (v *vocabulary) Reading(word string) []int32 {
	var tokens []int32
	for id, piece := range v.pieces {
		piece = strings.TrimSpace(piece)
		if strings.EqualFold(piece, word) && strings.ToLower(piece) == word {
			tokens = append(tokens, int32(id))
		}
	}
	return tokens
}

// ID finds the token that reads as exactly that text.
func (v *vocabulary) ID(text string) (int32, bool) {
	for _, added := range v.Added {
		if added.Text == text {
			return added.ID, int(added.ID) < len(v.pieces)
		}
	}
	for id, piece := range v.pieces {
		if piece == text && text != "" {
			return int32(id), true
		}
	}
	return 0, false
}
