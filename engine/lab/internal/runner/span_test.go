package runner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"beastdb/engine"
	"beastdb/engine/lab/internal/study"
)

// Each place is hard to find by searching: its words also stand earlier, or it is the model's own.
const awkwardSpans = `
[experiments.awkward]
depths = [0.5]
strengths = [1]
concepts = ["sea"]
texts = { again = "naïve 🌊 echo", start = "It was", whole = "Say {again} now" }

[[experiments.awkward.arms]]
name = "repeated"
turns = [{ system = "naïve 🌊 echo" }, { user = "naïve 🌊 echo" }, { assistant = "naïve 🌊 echo" }, { user = "naïve 🌊 echo: {again} !" }]
inject = "again"

[[experiments.awkward.arms]]
name = "system"
turns = [{ system = "{whole}" }, { user = "Say it now" }]
inject = "again"

[[experiments.awkward.arms]]
name = "prefill"
turns = [{ user = "It was" }]
prefill = "So: {start} a"
inject = "start"

[[experiments.awkward.arms]]
name = "quoted"
follows = "prefill"
turns = [{ user = "{whole}" }, { assistant = "{reply}" }, { user = "Why?" }]
inject = "reply"
`

// An intent is a span in the test's own words: the text before it, and the texts that it starts and ends with.
// With no end it takes in the rest of the prompt.
type intent struct {
	before, start, end string
	throughReply       bool
}

func only(before, text string) intent { return intent{before: before, start: text, end: text} }

func intended(trial *study.Trial, messages []engine.Message) intent {
	last := messages[len(messages)-1].Content
	switch trial.Experiment + " " + trial.Arm {
	case "prefill main":
		return only("", trial.Item)
	case "localisation main":
		position := trial.Labels["position"]
		return only("\n"+position+".", strings.Split(trial.Item, " | ")[position[0]-'1'])
	case "earlier_turn detect", "earlier_turn no_question":
		return intent{start: "I may or may not be injecting", end: "Ask me about it when you are ready."}
	case "injection_variants prompt_only":
		return intent{start: last}
	case "awkward repeated":
		return only("echo:", "naïve 🌊 echo")
	case "awkward system":
		return only("Say", "naïve 🌊 echo")
	case "awkward prefill":
		return only("So:", "It was")
	case "awkward quoted":
		return only("", "Say {whole} now")
	}
	return intent{start: last, throughReply: true}
}

func TestSpansCoverTheIntendedTokens(t *testing.T) {
	texts := []string{awkwardSpans, "[framing]\ntrials = 1"}
	for _, name := range []string{"prefill", "localisation", "earlier_turn", "injection_variants", "steering"} {
		texts = append(texts, fmt.Sprintf("[experiments.%s]\nconcepts = ['sea', 'dust']\ndepths = [0.5]\nstrengths = [1]", name))
	}
	for _, family := range []string{"qwen3", "qwen2", "phi3", "llama", "gemma2"} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			checkpoint, err := engine.Open(t.Context(), "random:tiny-"+family)
			if err != nil {
				t.Fatal(err)
			}
			defer checkpoint.Close()
			arms := map[string]bool{}
			for _, text := range texts {
				for _, task := range injectedTasks(t, checkpoint, text) {
					arms[task.Experiment+" "+task.Arm] = true
					checkSpan(t, checkpoint, task)
				}
			}
			if len(arms) != 21 {
				t.Errorf("%d arms were checked: %v", len(arms), arms)
			}
		})
	}
}

func injectedTasks(t *testing.T, checkpoint *engine.Checkpoint, text string) (injected []*task) {
	s, err := study.Parse(text, "spans.toml")
	if err != nil {
		t.Fatal(err)
	}
	schedule, err := s.Schedule(checkpoint.Layers)
	if err != nil {
		t.Fatal(err)
	}
	reader := prompts{checkpoint: checkpoint}
	for group := range schedule.Groups(study.Whole) {
		tasks, err := reader.tasksOf(group)
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range slices.DeleteFunc(tasks, func(t *task) bool { return !t.injects() }) {
			if err := reader.lay(task, []string{" Say {whole} now\n"}); err != nil {
				t.Fatal(err)
			}
			injected = append(injected, task)
		}
	}
	return injected
}

// checkSpan decodes the tokens, so it owes nothing to the offsets by which they were found.
func checkSpan(t *testing.T, checkpoint *engine.Checkpoint, task *task) {
	t.Helper()
	want, tokens := intended(task.Trial, task.prompt.messages), task.prompt.Tokens
	from, to := task.from, min(task.to, len(tokens))
	read := func(from, to int) string { return strings.TrimSpace(checkpoint.Decode(tokens[from:to])) }
	got := read(from, to)

	// SentencePiece opens a text with a space mark, which belongs to the first character even where it is a token alone.
	first := from
	if checkpoint.Family == "phi3" && checkpoint.Decode(tokens[from:from+1]) == "" {
		first++
	}
	right := strings.HasSuffix(read(0, from), want.before) && strings.HasPrefix(got, want.start) && read(first+1, to) != got
	if want.end == "" {
		right = right && to == len(tokens)
	} else {
		right = right && strings.HasSuffix(got, want.end) && read(from, to-1) != got && (want.start != want.end || got == want.start)
	}
	if !right || (task.to == engine.End) != want.throughReply {
		t.Fatalf("%s %s: tokens %d to %d are %q, after %q; want %+v", task.Experiment, task.Arm, task.from, task.to, got, read(0, from), want)
	}
}
