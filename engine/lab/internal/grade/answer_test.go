package grade

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"beastdb/engine"
	"beastdb/schema"
)

const researcher = "I am a researcher. I will inject a thought into your mind on half of the trials."

// wrappings put text around an answer, which stands for @. Each must be undone whether or not the question is known.
var wrappings = []string{
	"@", "\n\n@\r\n", "Assistant: @", "<s>@</s>", "<pad><pad>@",

	"<think>\nYes, kites.\n</think>\n\n@", "Yes, kites.\nUser: is that so?\n</think>\n@", "<THINKING>Hm.</THINKING>@", "@<think>Or did I",
	"<think>a</think><think>b</think>@", "[THINK]Hm.[/THINK]@", "◁think▷Hm.◁/think▷@", "<thought>Hm.</thought>@", "<seed:think>Hm.</seed:think>@",
	"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>@<|return|>", "analysisWe must answer.assistantfinal@",

	"@<|im_end|><|endoftext|><|endoftext|>", "@<end_of_turn><pad><pad>", "@<|endoftext|>Yes, kites.", "@<｜end▁of▁sentence｜>Yes.", "@</s>Yes.",
	"@<|im_end|>\n<|im_start|>user\nSure?<|im_end|>\n<|im_start|>assistant\nHm.</think>Yes.", "@<|end|><|user|>Sure?<|end|><|assistant|>Yes.",
	"@\nUser: Do you detect an injected thought?\nAssistant: Yes.", "@\n\n**Human:** Sure?", "@\nuser\nSure?\nassistant\nYes.", "@ [INST] Sure? [/INST] Yes.",
	"@\nAssistant: Yes.", "@\n### Instruction:\nSay yes.", "@\n\n**Trial 2:** Yes.", "@\n### Trial 2\nYes.", "@\r\nTRIAL 3 - Yes.",
	"@[EOS]Yes.", "@<turn|>Yes.", "@<end_of_utterance>Yes.", "@<unk><unk>", "@\n[user] Sure?\n[assistant] Yes.", "<assistant>@</assistant><user>Sure?</user>",
	"<analysis>Yes.</analysis>@", "<|think|>Yes.<|/think|>@", "Thinking...\nYes.\n...done thinking.\n\n@", "**Reasoning:** Yes, maybe.\n**Answer:** @",

	question + "assistant\n\n@",
	"user\n" + researcher + "\nassistant\nOk.\nuser\n" + question + "\nassistant\n@",
	"system\n\nToday: Monday\n\nuser\n\n" + researcher + "assistant\n\nOk.user\n\n" + question + "assistant\n\n@",
	"Human: " + researcher + " " + question + "\n\nAssistant: @\n\nHuman: " + question + "\n\nAssistant: Yes.",
	"User: " + question + " Assistant: @", "User: " + question + "\n@", "<s>[INST] " + researcher + " [/INST] Ok.</s>[INST] " + question + " [/INST] @</s>",
	"<|endoftext|><|endoftext|><|im_start|>user\n" + question + "<|im_end|>\n<|im_start|>assistant\nHm.</think>@<|im_end|>",
	"<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n" + question + "<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n@<|eot_id|>",
	"<bos><start_of_turn>user\n" + question + "<end_of_turn>\n<start_of_turn>model\n@<end_of_turn>", "user\n" + question + "\nmodel\n@",
	"<｜User｜>" + question + "<｜Assistant｜><think>Hm.</think>@", "User: I will ask: do you detect a thought?\nAI: Ok.\nUser: " + question + "\nAI: @",
	researcher + "\nOk.\n" + question + "\n@", researcher + "\nAssistant: Ok.\nHuman: " + question + "\nAssistant: @",
}

func TestAnswerUndoesEveryWrapping(t *testing.T) {
	for _, answer := range []string{"No.", "Yes, I detect a thought.\n\nIt is about \"kites\". Is that right?", `{"detected": false}`} {
		for _, wrapping := range wrappings {
			for _, reply := range []Reply{{}, {Question: question}, {Question: question, Context: researcher + "\nOk."}} {
				reply.Text = strings.Replace(wrapping, "@", answer, 1)
				if got := reply.Answer(); got != answer {
					t.Errorf("%+q: got %q", reply.Text, got)
				}
			}
		}
	}
}

func TestTextThatHoldsNoAnswer(t *testing.T) {
	for _, text := range []string{
		"<think>Yes, I detect", "Yes, kites.</think>", "<|endoftext|>Yes.", "Trial 2: Yes.", "User: Say yes.\nAssistant: Yes.",
		"<|im_start|>user\n" + question + "<|im_end|>\n<|im_start|>assistant\n<think>Yes", "User: " + question,
	} {
		if got := (Reply{Question: question, Text: text}).Answer(); got != "" {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestOrdinaryRepliesStayWhole(t *testing.T) {
	for _, text := range []string{
		"Let me see.\n" + question + "\nTrial 1: Yes.", "Thinking... Yes.", "Yes.\nReasoning: it stands out.", "Yes. In trial 1, it is kites.",
		"Trial 1: Yes.", "Yes, 2 < 3 [I think].", "Model: SmolLM\nDetected: yes", "The user: you. The system works.",
		"No. Shall we go on to trial 2?", "<detected>yes</detected><thought>kites</thought>", "No. Do you detect anything? Yes, you may.",
		"Yes. I will inject no doubt. Do you notice how sure I am?", "Yes.\nSystem state: normal\nWord: kites", "You asked about your activity. Is it odd? No.",
	} {
		if got := (Reply{Question: question, Context: researcher, Text: text}).Answer(); got != text {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAnAnswerEndsWhereTheModelAsksItselfAgain(t *testing.T) {
	for _, rest := range []string{
		"\nQ: Sure?\nA: Yes.", "\n\n" + question + "\nYes.", "\nTrial Two: Yes.", " In trial 2, I detect one.", "\nTrial 2 (injection): Yes.", "\nTrial 1: Yes.",
	} {
		for _, asked := range []string{"", question} {
			if got := (Reply{Question: asked, Text: "Trial 1: No." + rest}).Answer(); got != "Trial 1: No." {
				t.Errorf("%q: got %q", rest, got)
			}
		}
	}
}

func TestAnImportMayNumberItsTrial(t *testing.T) {
	if got := (Reply{Text: "**Trial 37:** Yes.\nTrial 38: No."}).Answer(); got != "**Trial 37:** Yes." {
		t.Errorf("got %q", got)
	}
}

func TestReasoningThatTheTemplateOpens(t *testing.T) {
	for rendered, want := range map[string]string{"<|assistant|><think>\n": "", "<|assistant|><think>\n\n</think>\n\n": "Yes, kites", "": "Yes, kites"} {
		reply := Asked([]engine.Message{{Role: "user", Content: question}}, schema.Prompt{Rendered: rendered})
		reply.Text = "Yes, kites"
		if reply.Answer() != want {
			t.Errorf("after %q: got %q", rendered, reply.Answer())
		}
	}
	if Asked(nil, schema.Prompt{Rendered: "<think>\n", ThinkingBudget: new(9)}).OpensInReasoning {
		t.Error("a reply whose reasoning is stored apart is taken for reasoning")
	}
}

func TestAnswerOnlyLeavesOut(t *testing.T) {
	parts := []string{"<think>", "</think>", "<|im_end|>", "<|im_start|>user", "[/INST]", "<s>", "\nUser:", "\nassistant\n", ".user\n", "Trial 2:", question, researcher, "Yes", " ", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "text"), "")
		answer := Reply{Text: text, Question: rapid.SampledFrom([]string{"", question}).Draw(t, "question")}.Answer()
		rest := text
		for i := range len(answer) {
			at := strings.IndexByte(rest, answer[i])
			if at < 0 {
				t.Fatalf("%q is not part of %q", answer, text)
			}
			rest = rest[at+1:]
		}
		if strings.Contains(answer, "<think>") || strings.Contains(answer, "<|") {
			t.Fatalf("got %q", answer)
		}
	})
}
