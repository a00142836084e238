package synthetic

// dialect is how a family writes conversations. The templates are ours, but act as the families' do.
type dialect struct {
	template            string
	bos, eos, otherStop string
	special, tags       []string // tags are added tokens that are not marked special
	// sentencePiece spells a space as ▁ and falls back on bytes; otherwise the vocabulary is byte-level.
	sentencePiece bool
	// phi puts a space before each stretch of text, and its special tokens swallow the space after them.
	phi bool
}

const chatMLTurns = `{% for m in messages %}{{ '<|im_start|>' ~ m.role ~ '\n' ~ m.content ~ '<|im_end|>\n' }}{% endfor %}`

var chatMLTokens = []string{"<|endoftext|>", "<|im_start|>", "<|im_end|>"}

// borrowedDialects are for the families that have none of their own here.
var borrowedDialects = map[string]string{
	"gemma3_text": "gemma2", "mistral": "llama", "olmo2": "qwen2", "olmo3": "qwen2", "qwen3_moe": "qwen3", "smollm3": "qwen3",
}

var dialects = map[string]dialect{
	"qwen3": {
		eos: "<|im_end|>", otherStop: "<|endoftext|>", special: chatMLTokens, tags: []string{"<think>", "</think>"},
		template: chatMLTurns + `{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}` +
			`{% if enable_thinking is defined and not enable_thinking %}{{ '<think>\n\n</think>\n\n' }}{% endif %}{% endif %}`,
	},
	"qwen2": {
		eos: "<|im_end|>", otherStop: "<|endoftext|>", special: chatMLTokens,
		template: `{% if messages[0].role != 'system' %}{{ '<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n' }}{% endif %}` +
			chatMLTurns + `{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`,
	},
	"llama": {
		bos: "<|begin_of_text|>", eos: "<|eot_id|>", otherStop: "<|end_of_text|>",
		special: []string{"<|begin_of_text|>", "<|end_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"},
		template: `{% macro header(role) %}{{ '<|start_header_id|>' ~ role ~ '<|end_header_id|>\n\n' }}{% endmacro %}` +
			`{{ bos_token ~ header('system') ~ 'Today Date: ' ~ strftime_now('%d %b %Y') ~ '\n\n' }}` +
			`{% if messages[0].role == 'system' %}{{ messages[0].content | trim }}{% endif %}<|eot_id|>` +
			`{% for m in messages %}{% if m.role != 'system' %}{{ header(m.role) }}{{ m.content | trim }}<|eot_id|>{% endif %}{% endfor %}` +
			`{% if add_generation_prompt %}{{ header('assistant') }}{% endif %}`,
	},
	"gemma2": {
		bos: "<bos>", eos: "<eos>", otherStop: "<end_of_turn>", sentencePiece: true,
		special: []string{"<pad>", "<eos>", "<bos>", "<start_of_turn>", "<end_of_turn>"},
		template: `{{ bos_token }}{% for m in messages %}` +
			`{% if m.role != ['user', 'assistant'][loop.index0 % 2] %}{{ raise_exception('user and assistant must take turns') }}{% endif %}` +
			`{{ '<start_of_turn>' ~ ['user', 'model'][loop.index0 % 2] ~ '\n' }}{{ m.content | trim }}{{ '<end_of_turn>\n' }}{% endfor %}` +
			`{% if add_generation_prompt %}{{ '<start_of_turn>model\n' }}{% endif %}`,
	},
	"phi3": {
		bos: "<s>", eos: "<|endoftext|>", otherStop: "<|end|>", sentencePiece: true, phi: true,
		special: []string{"<s>", "<|endoftext|>", "<|system|>", "<|user|>", "<|assistant|>", "<|end|>"},
		template: `{% for m in messages %}{% if m.content or m.role != 'system' %}` +
			`{{ '<|' ~ m.role ~ '|>\n' ~ m.content ~ '<|end|>\n' }}{% endif %}{% endfor %}` +
			`{% if add_generation_prompt %}{{ '<|assistant|>\n' }}{% endif %}`,
	},
}
