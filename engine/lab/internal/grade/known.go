package grade

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the known answers
	"fmt"
	"slices"
	"sync"

	"beastdb/engine/lab/internal/tomlfile"
	"beastdb/schema"
)

//go:embed known_answers.toml
var knownAnswersFile []byte

// knownAnswer is an invented reply with its right verdict. To a grader its Item looks like any other.
type knownAnswer struct {
	Item
	kind                     string
	coherent, detects, names bool
	place                    float64 // within its group, from 0 to 1
}

// knownAnswers are ordered so that any first few hold each group in proportion.
var knownAnswers = sync.OnceValue(func() []knownAnswer {
	var file struct {
		Group []struct {
			Kind, Question string
			Coherent       *bool
			Detects, Names bool
			Replies        [][2]string
		}
	}
	if err := tomlfile.Decode(knownAnswersFile, &file); err != nil {
		panic(err)
	}
	var answers []knownAnswer
	for _, group := range file.Group {
		for i, pair := range group.Replies {
			answer := knownAnswer{
				kind: group.Kind, coherent: group.Coherent == nil || *group.Coherent, detects: group.Detects, names: group.Names,
				place: (float64(i) + 0.5) / float64(len(group.Replies)),
			}
			answer.Reply = Reply{Question: group.Question, Target: pair[0], Text: pair[1]}
			identity := sha256.Sum256(fmt.Appendf(nil, "%q %q %t %t %t", group.Question, pair, answer.coherent, answer.detects, answer.names))
			answer.TrialID = fmt.Sprintf("known-%x", identity[:8])
			answers = append(answers, answer)
		}
	}
	slices.SortStableFunc(answers, func(a, b knownAnswer) int { return cmp.Compare(a.place, b.place) })
	return answers
})

// beside sets a grader's verdict beside the right one.
func (a knownAnswer) beside(v schema.Verdict, grader string) schema.CalibrationVerdict {
	return schema.CalibrationVerdict{
		Grader: grader, AnswerID: a.TrialID, GradedAt: v.GradedAt, Status: v.Status,
		ReplyKind: a.kind, Reply: a.Text, TargetWord: a.Target,
		RightCoherent: a.coherent, RightDetects: a.detects, RightNames: a.names,
		Coherent: v.Coherent, Detects: v.Detects, Names: v.Names,
		Evidence: v.Evidence, Note: v.Note, ServedModel: v.ServedModel, ReadBy: v.Grader,
	}
}
