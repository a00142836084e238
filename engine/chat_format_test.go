package engine

import (
	"slices"
	"strings"
	"testing"
)

func openAs(t *testing.T, name string, format Format) *Checkpoint {
	t.Helper()
	c, err := OpenAs(t.Context(), name, format)
	noError(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func TestBaseModelReadsATranscript(t *testing.T) {
	d := smallDraft(t, "tiny-llama")
	delete(d.files["tokenizer_config.json"], "chat_template")
	d.files["tokenizer_config.json"]["add_bos_token"] = true
	c := openAs(t, d.save(), Format{})
	messages := []Message{{"system", "A test."}, {"user", "Hi {text}"}, {"assistant", " Ok.\n"}, {"user", "Any thought?"}}
	const want = "<|begin_of_text|>A test.\n\nUser: Hi {text}\n\nAssistant: Ok.\n\nUser: Any thought?\n\nAssistant:"
	p := chatOf(t, c, "", messages...)
	wantSame(t, "the text, and what ends a reply", []string{p.Text, c.Until}, []string{want, "\nUser:"})
	option, err := c.Continue(p, "Yes")
	noError(t, err)
	wantSame(t, "an option", c.Decode(option), " Yes")

	p = chatOf(t, c, "I notice", messages...)
	for message, word := range map[int]string{3: " thought", 4: " notice"} {
		start := strings.Index(append(messages, Message{Content: "I notice"})[message].Content, word)
		from, to, err := p.Span(message, start, start+len(word))
		noError(t, err)
		wantSame(t, "with a prefill", []string{p.Text, c.Decode(p.Tokens[from:to])}, []string{want + " I notice", word})
	}
}

func TestAGivenFormatReplacesTheModelsOwn(t *testing.T) {
	const loop = "{% for m in messages %}"
	hashes := map[string]bool{openAs(t, "random:tiny-qwen2", Format{}).TemplateSHA256: true}
	for _, c := range []struct {
		format      Format
		text, until string
	}{
		{Format{Transcript: &Transcript{User: "Q: {text}\n", Assistant: "A: {text}\n"}}, "Q: Hi\nA:", "\nQ:"},
		{Format{Template: loop + "[{{ m.role }}] {{ m.content }} {% endfor %}[assistant]"}, "[user] Hi [assistant]", "[user]"},
		{Format{Template: loop + "{{ m.content }}<|im_start|>{% endfor %}\r\n"}, "Hi<|im_start|>", ""},
	} {
		opened := openAs(t, "random:tiny-qwen2", c.format)
		wantSame(t, "the format", []string{chatOf(t, opened, "", Message{"user", "Hi"}).Text, opened.Until}, []string{c.text, c.until})
		wantSame(t, "<|im_start|> stops a reply", slices.Contains(opened.StopTokens(), 1), c.until == "")
		hashes[opened.TemplateSHA256] = true
	}
	wantSame(t, "distinct hashes", len(hashes), 4)

	for cause, format := range map[string]Format{
		"not both":          {Template: loop, Transcript: &Transcript{}},
		"not a file's name": {Template: "chat_template.jinja"},
		"syntax error":      {Template: loop},
		"{text} once":       {Transcript: &Transcript{Assistant: "A:"}},
		"needs a label":     {Transcript: &Transcript{User: "{text}\n"}},
	} {
		wantRefusal(t, format.Check(), cause)
	}
}

func TestReplyEndsWithTheTokenThatCompletesItsText(t *testing.T) {
	c, _ := openFetched(t, narrowDraft(t, "tiny-qwen2").save())
	e := loadEngine(t, c, newCPU(t, 1))
	request := Request{Prompt: testPrompt[:5], MaxTokens: 40, Temperature: 1, Stops: []int32{}}
	whole := runOne(t, e, request)
	tried := 0
	for end := 3; end < len(whole.Tokens); end++ {
		// It starts some tokens back, and ends inside one.
		before, last := c.Decode(whole.Tokens[end-3:end-1]), c.Decode(whole.Tokens[end-1:end])
		if len(last) < 2 || strings.Contains(before+last, "\uFFFD") {
			continue
		}
		request.Until, tried = before+last[:1], tried+1
		got := runOne(t, e, request)
		wantSame(t, "until "+request.Until, []any{got.Finish, got.Tokens}, []any{Stop, whole.Tokens[:end]})
	}
	request.Until, request.Stops = "", whole.Tokens[1:2]
	wantSame(t, "with other stop tokens", runOne(t, e, request).Tokens, whole.Tokens[:2])
	if tried < 3 {
		t.Errorf("only %d texts were tried", tried)
	}
}

// opensRegardless is a template that starts a block of reasoning whatever enable_thinking says.
var opensRegardless = Format{Template: "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}<think>\n\n"}

func TestThinkingOffNeverLeavesABlockOpen(t *testing.T) {
	c := openAs(t, "random:tiny-qwen3", opensRegardless)
	p := chatOf(t, c, "Yes", Message{"user", "Hi"})
	wantSame(t, "the prompt", p.Text, "Hi<|im_end|><think>\n\n</think>\n\nYes")
	_, _, err := p.Span(0, 0, 2)
	noError(t, err)
	if c.TemplateSHA256 == hexSHA256([]byte(strings.TrimSuffix(opensRegardless.Template, "\n"))) {
		t.Error("the hash is that of the template as it leaves the block open")
	}
}

func TestReasoningIsClosedHoweverItEnds(t *testing.T) {
	hi := []Message{{"user", "Hi"}}
	// Qwen2's vocabulary has no token for a mark, as OLMo's has none.
	for opening, c := range map[string]*Checkpoint{"<think>\n": openAs(t, "random:tiny-qwen3", Format{}), "": openAs(t, "random:tiny-qwen2", opensRegardless)} {
		p, err := c.Think(hi)
		noError(t, err)
		wantSame(t, "the opening", []string{c.Decode(p.Thinking.Opening), p.Thinking.Until}, []string{opening, "</think>"})
		for _, ending := range []struct {
			sampled      string
			finish, want Finish
		}{{"Let me see.\n</think>", Stop, Closed}, {"Let me see.\n</think>", Length, Closed}, {"Let me see.", Length, Length}, {"Let me see.<|im_end|>", Stop, Stop}} {
			tokens, _, err := c.tokenizer.Encode(ending.sampled)
			noError(t, err)
			got, err := p.Conclude(Result{Finish: ending.finish, Tokens: tokens})
			noError(t, err)
			wantSame(t, ending.sampled, []any{got.Text, got.Finish, c.Decode(got.Tokens)}, []any{"Let me see.", ending.want, opening + "Let me see.\n</think>\n\n"})
		}
	}
	_, err := openAs(t, "random:tiny-llama", Format{}).Think(hi)
	wantRefusal(t, err, "no thinking to turn on")
}
