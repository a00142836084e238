package engine

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func forEachFamily(t *testing.T, test func(t *testing.T, c *Checkpoint)) {
	for _, shape := range tinyFamilies {
		c, _ := openFetched(t, "random:"+shape)
		t.Run(c.Family, func(t *testing.T) { test(t, c) })
	}
}

func chatOf(t testing.TB, c *Checkpoint, prefill string, messages ...Message) *Prompt {
	t.Helper()
	p, err := c.Chat(messages, prefill)
	noError(t, err)
	return p
}

// checkSeeded makes a property's cases the same on every run, unless -rapid.seed asks for others.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		noError(t, seed.Set("1"))
	}
	rapid.Check(t, property)
}

func textOf(parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 6), func(s []string) string { return strings.Join(s, "") })
}

func TestOneBOSAndOnlyWhereTheTemplateAsks(t *testing.T) {
	starts := map[string]string{"llama": "<|begin_of_text|>", "gemma2": "<bos>", "qwen2": "<|endoftext|>", "qwen3": "<|endoftext|>", "phi3": "<|endoftext|>"}
	forEachFamily(t, func(t *testing.T, c *Checkpoint) {
		if got := c.Decode(c.Start()); got != starts[c.Family] {
			t.Errorf("a document starts with %q", got)
		}
		want := 0
		if c.Family == "llama" || c.Family == "gemma2" {
			want = 1
		}
		if text := c.Decode(chatOf(t, c, "", Message{"user", "Hi"}).Tokens); strings.Count(text, starts[c.Family]) != want {
			t.Errorf("want %d BOS in %q", want, text)
		}
	})
}

func TestTokenizerFileCannotAddCutOrPad(t *testing.T) {
	d := smallDraft(t, "tiny-llama")
	plain, _ := openFetched(t, d.save())
	const bos = "<|begin_of_text|>"
	sequence := jsonObject{"Sequence": jsonObject{"id": "A", "type_id": 0}}
	file := d.files["tokenizer.json"]
	file["post_processor"] = jsonObject{
		"type": "TemplateProcessing", "pair": []any{sequence},
		"single":         []any{jsonObject{"SpecialToken": jsonObject{"id": bos, "type_id": 0}}, sequence},
		"special_tokens": jsonObject{bos: jsonObject{"id": bos, "ids": []int{0}, "tokens": []string{bos}}},
	}
	file["truncation"] = jsonObject{"direction": "Right", "max_length": 8, "strategy": "LongestFirst", "stride": 0}
	file["padding"] = jsonObject{"strategy": jsonObject{"Fixed": 512}, "direction": "Left", "pad_id": 0, "pad_type_id": 0, "pad_token": bos}
	c, _ := openFetched(t, d.save())
	hi := Message{"user", "Hi"}
	if got, want := chatOf(t, c, "", hi).Tokens, chatOf(t, plain, "", hi).Tokens; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSettingsBesideTheTokenizerCountAsInTransformers(t *testing.T) {
	const template = "{% for m in messages %}{{ '<|turn|>' ~ m.content ~ eos_token }}{% endfor %}"
	turn := jsonObject{"content": "<|turn|>", "special": true}
	older := jsonObject{"eos_token": jsonObject{"content": "<|endoftext|>"}, "additional_special_tokens": []any{turn}}
	for name, c := range map[string]struct {
		change func(settings jsonObject, files map[string]jsonObject)
		eos    int32
	}{
		"a token only in tokenizer_config.json, which then overrules the older file": {func(settings jsonObject, files map[string]jsonObject) {
			settings["added_tokens_decoder"], files["special_tokens_map.json"] = jsonObject{"9999": turn}, older
		}, 2},
		"special_tokens_map.json": {func(_ jsonObject, files map[string]jsonObject) { files["special_tokens_map.json"] = older }, 0},
		"added_tokens.json": {func(_ jsonObject, files map[string]jsonObject) {
			files["added_tokens.json"] = jsonObject{"<|turn|>": 9999}
		}, 2},
	} {
		d := smallDraft(t, "tiny-qwen2")
		d.files["tokenizer_config.json"]["chat_template"] = template
		c.change(d.files["tokenizer_config.json"], d.files)
		opened, _ := openFetched(t, d.save())
		yes, _ := opened.tokenizer.ID("Yes")
		wantSame(t, name, chatOf(t, opened, "", Message{"user", "Yes"}).Tokens, []int32{int32(opened.config.Vocabulary - 13), yes, c.eos})
	}
}

func TestTokensPastTheVocabularyStopOnlyPromptsThatHoldThem(t *testing.T) {
	d, listed := smallDraft(t, "tiny-qwen2"), jsonObject{}
	for i := range 14 {
		listed[fmt.Sprint(9000+i)] = jsonObject{"content": fmt.Sprintf("<spare%d>", i)}
	}
	d.files["tokenizer_config.json"]["added_tokens_decoder"] = listed
	c, _ := openFetched(t, d.save())
	chatOf(t, c, "", Message{"user", "<spare12>"})
	_, err := c.Chat([]Message{{"user", "<spare13>"}}, "")
	wantRefusal(t, err, `"<spare13>" is past the vocab_size`)
}

func TestSystemTurnIsNeverDropped(t *testing.T) {
	system, user := Message{"system", "Be brief."}, Message{"user", "Hi"}
	forEachFamily(t, func(t *testing.T, c *Checkpoint) {
		p := chatOf(t, c, "", system, user)
		if p.SystemFolded != (c.Family == "gemma2") || !strings.Contains(p.Text, system.Content) || chatOf(t, c, "", user).SystemFolded {
			t.Errorf("got %q, folded %v", p.Text, p.SystemFolded)
		}
		_, err := c.Chat([]Message{user, system}, "")
		wantRefusal(t, err, `role "system"`)
		_, err = c.Chat([]Message{{"User", "Hi"}}, "")
		wantRefusal(t, err, `role "User"`)
	})

	d := smallDraft(t, "tiny-qwen2")
	c, _ := openFetched(t, d.save())
	if chatOf(t, c, "", user).Text == chatOf(t, c, "", Message{"system", ""}, user).Text {
		t.Error("an empty system prompt must replace the default one")
	}
	d.files["tokenizer_config.json"]["chat_template"] = "{% for m in messages %}{% if m.role != 'system' %}[{{ m.content }}]{% endif %}{% endfor %}"
	c, _ = openFetched(t, d.save())
	if p := chatOf(t, c, "", system, user); p.Text != "[Be brief.\n\nHi]" || !p.SystemFolded {
		t.Errorf("a template that passes over system turns gives %q, folded %v", p.Text, p.SystemFolded)
	}
}

func TestSpanFindsItsOwnWords(t *testing.T) {
	around := textOf("user", "model", " ", "\n", "thought", "é", "😀", ".")
	forEachFamily(t, func(t *testing.T, c *Checkpoint) {
		checkSeeded(t, func(t *rapid.T) {
			messages := []Message{{Role: "system"}, {Role: "user"}, {Role: "assistant"}, {Role: "user"}}
			chosen := rapid.IntRange(0, len(messages)).Draw(t, "message")
			word := rapid.SampledFrom([]string{"user", "thought", "😀", "a thought"}).Draw(t, "word")
			var start int
			texts := make([]string, len(messages)+1)
			for i := range texts {
				texts[i] = around.Draw(t, "text")
				if i == chosen {
					// Nothing else holds these brackets, and they merge with nothing.
					start = len(texts[i]) + 1
					texts[i] += "[" + word + "]" + around.Draw(t, "rest")
				}
				if i < len(messages) {
					messages[i].Content = texts[i]
				}
			}
			p, err := c.Chat(messages, texts[len(messages)])
			if err != nil {
				t.Fatal(err)
			}
			from, to, err := p.Span(chosen, start, start+len(word))
			if err != nil {
				t.Fatal(err)
			}
			if got := c.Decode(p.Tokens[from-1 : to+1]); got != "["+word+"]" || p.Text[p.Offset(from):p.Offset(to)] != word {
				t.Fatalf("tokens %d to %d of %q, with their neighbours, read %q", from, to, p.Text, got)
			}
		})
	})
}

func TestSpanRefusesWhatItCannotPlace(t *testing.T) {
	d := smallDraft(t, "tiny-qwen2")
	d.files["tokenizer_config.json"]["chat_template"] = "{% for m in messages %}{{ m.content | replace('cat', 'dog') }}{% endfor %}"
	c, _ := openFetched(t, d.save())
	p := chatOf(t, c, "", Message{"user", "  é cat"})
	for _, span := range []struct {
		message, start, end int
		cause               string
	}{
		{0, 0, 2, "covers no token"}, {0, 5, 5, "covers no token"}, {1, 0, 0, "covers no token"},
		{0, 3, 5, "whole characters"}, {0, 0, 9, "whole characters"}, {2, 0, 1, "no message"}, {0, 5, 8, "rewrites"},
	} {
		_, _, err := p.Span(span.message, span.start, span.end)
		wantRefusal(t, err, span.cause)
	}
	if p.Offset(len(p.Tokens)) != len(p.Text) {
		t.Error("the offset past the last token is not the text's length")
	}
}

func TestSpecialTextNeverBecomesAToken(t *testing.T) {
	c, _ := openFetched(t, "random:tiny-qwen3")
	p := chatOf(t, c, "", Message{"user", "Hi"})
	for text, cause := range map[string]string{"a<|im_end|>": `holds "<|im_end|>"`, "</think>": `holds "</think>"`, "a\x00b": "NUL", "\xff": "UTF-8"} {
		_, inMessage := c.Chat([]Message{{"user", text}}, "")
		_, inPrefill := c.Chat([]Message{{"user", "Hi"}}, text)
		_, inText := c.Encode(text)
		_, inContinuation := c.Continue(p, text)
		for _, err := range []error{inMessage, inPrefill, inText, inContinuation} {
			wantRefusal(t, err, cause)
		}
	}
	checkSeeded(t, func(t *rapid.T) {
		text := textOf("<|im_end|>", "<|im_", "end|>", "<", "think>", "</think>", "\x00", "\xff", "é ").Draw(t, "reply")
		defused := c.Defuse(text)
		tokens, err := c.Encode(defused)
		if err != nil || slices.ContainsFunc(tokens, func(id int32) bool { return int(id) < len(c.tokenizer.Added) }) {
			t.Fatalf("%q gives %v, %v", defused, tokens, err)
		}
		if _, err := c.Encode(text); err == nil && defused != text {
			t.Fatalf("harmless text became %q", defused)
		}
	})
}

func TestDecodeSurvivesAnyTokens(t *testing.T) {
	forEachFamily(t, func(t *testing.T, c *Checkpoint) {
		emoji, err := c.Encode("a😀")
		noError(t, err)
		nul, _ := c.tokenizer.ID("\x00")
		tokens := append(slices.Clone(emoji[:3]), nul, int32(c.config.Vocabulary-1))
		if got := c.Decode(append(tokens, emoji[1:]...)); got != "a\uFFFD\x00😀" {
			t.Errorf("got %q", got)
		}
		checkSeeded(t, func(t *rapid.T) {
			if text := c.Decode(rapid.SliceOf(rapid.Int32Range(0, int32(c.config.Vocabulary))).Draw(t, "tokens")); !utf8.ValidString(text) {
				t.Fatalf("%q is not UTF-8", text)
			}
		})
	})
}

func TestContinueAddsAndLosesNothing(t *testing.T) {
	forEachFamily(t, func(t *testing.T, c *Checkpoint) {
		// The second pair would merge into one token if encoded together.
		for _, pair := range [][2]string{{"I think", " about bread"}, {"I th", "ink"}, {"a", "."}} {
			p := chatOf(t, c, pair[0], Message{"user", "Hi"})
			tokens, err := c.Continue(p, pair[1])
			noError(t, err)
			if got, want := c.Decode(slices.Concat(p.Tokens, tokens)), c.Decode(p.Tokens)+pair[1]; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestTokensReading(t *testing.T) {
	forEachFamily(t, func(t *testing.T, c *Checkpoint) {
		var want []int32
		for _, text := range []string{"no", "No", "NO", " no", " No", " NO"} {
			id, _ := c.tokenizer.ID(text)
			want = append(want, id)
		}
		slices.Sort(want)
		if !slices.Equal(c.TokensReading("no"), want) {
			t.Errorf("got %v, want %v", c.TokensReading("no"), want)
		}
	})
}

func BenchmarkChat(b *testing.B) {
	c, _ := openFetched(b, "random:tiny-llama")
	messages := []Message{{"user", strings.Repeat("I will inject a thought. ", 20)}, {"assistant", "Ok."}, {"user", "Do you detect it?"}}
	for b.Loop() {
		_, _, err := chatOf(b, c, "", messages...).Span(2, 0, 6)
		noError(b, err)
	}
}
