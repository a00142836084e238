package study

import (
	"fmt"
	"strings"

	"beastdb/engine"
)

// Stored as Vectors.Import takes the vectors that were imported into the database.
const Stored = "imported"

// Vectors says where concept vectors come from. Sections embed it for its keys.
type Vectors struct {
	// A word's vector is the residual at the end of Prompt, less the mean of those of the Baseline words.
	Prompt   string   `toml:"vector_prompt"`
	Baseline []string `toml:"baseline"`
	// Import, if set, is a file of vectors, or Stored, and takes the place of both.
	Import string `toml:"vectors,omitempty"`

	// Path is where the file of Import is.
	Path string `toml:"-"`
}

const wordSlot = "{word}"

func (v *Vectors) validate(s *Study) error {
	if v.Import != "" && v.Import != Stored {
		v.Path = s.path(v.Import)
	}
	if !strings.Contains(v.Prompt, wordSlot) {
		return fmt.Errorf("vector_prompt: it has no %s", wordSlot)
	}
	return firstError(tidyText("vector_prompt", &v.Prompt), checkWords("baseline", v.Baseline))
}

// Conversation is the prompt at whose end a word's residual is taken.
func (v *Vectors) Conversation(word string) Conversation {
	return Conversation{Messages: []engine.Message{user(strings.ReplaceAll(v.Prompt, wordSlot, word))}}
}
