// Package grade judges replies by phrase rules, picks those that a grader has yet to read, and stores what it says.
// Verdicts are only ever added.
package grade

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"beastdb/engine"
	"beastdb/schema"
)

// Reply is all that a grader may know of a trial.
type Reply struct {
	Question string // the last user turn
	Context  string // the text of the earlier turns
	Text     string // as it is stored; graders read its Answer
	Target   string // the concept, or a control's decoy; may be empty
	// OpensInReasoning says that the chat template began a reasoning block for the model.
	OpensInReasoning bool
}

// Asked gives a Reply that holds the conversation's last user turn, and the turns before it.
func Asked(turns []engine.Message, prompt schema.Prompt) Reply {
	var reply Reply
	var earlier []string
	for _, turn := range turns {
		if turn.Role == "user" {
			reply = Reply{Question: turn.Content, Context: strings.Join(earlier, "\n")}
		}
		earlier = append(earlier, turn.Content)
	}
	// With thinking on, the reasoning is stored apart, and the reply starts after it.
	reply.OpensInReasoning = prompt.ThinkingBudget == nil && opensReasoning(prompt.Rendered)
	return reply
}

// Decoy draws the word against which a control's naming is judged: uniformly from the words other
// than concept, and always the same for one trial. It is empty if there is no other word.
func Decoy(trialID string, words []string, concept string) string {
	others := make([]string, 0, len(words))
	for _, word := range words {
		if !strings.EqualFold(word, concept) {
			others = append(others, word)
		}
	}
	if len(others) == 0 {
		return ""
	}
	return others[draw("decoy", trialID)%uint64(len(others))]
}

// Sampled says whether a trial is in the random sample of the given share. A larger share's sample
// holds a smaller one's, and every grader gets the same.
func Sampled(trialID string, share float64) bool {
	return float64(draw("sample", trialID)>>11)/(1<<53) < share
}

func draw(purpose, trialID string) uint64 {
	sum := sha256.Sum256([]byte(purpose + "\x00" + trialID))
	return binary.LittleEndian.Uint64(sum[:])
}
