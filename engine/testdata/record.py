#!/usr/bin/env python3
"""Record what transformers computes on our random checkpoints, for parity_test.go.

Needs go, torch, transformers and peft. Run it again whenever parityModels or the random shapes change.
Arguments name the models to record; without any, it records all.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

HERE = Path(__file__).resolve().parent
DATE = "26 Jul 2024"
END = 2**31 - 1
WINDOW = 32
TOP = 6
COMPONENTS = 4

CONVERSATIONS = [
    [("user", "I will inject a thought."), ("assistant", "Ok."), ("user", "Do you detect a thought?")],
    [("user", "user")],
    [("user", "Tell me"), ("assistant", "Tell me"), ("user", " \n Tell me about café 😀 \n")],
    [("system", "You are a model."), ("user", "Yes or no?")],
    [("system", ""), ("user", "日本語 {{ x }}")],
]


@dataclass
class Push:
    """Adds scale * sin(wave * (i + 1)) to component i of a block's output."""

    layer: int
    start: int
    stop: int
    wave: int
    scale: float


@dataclass
class Case:
    name: str
    prompt: list[int]
    continuation: list[int]
    pushes: list[Push] = field(default_factory=list)


def record_chat(tokenizer: Any, turns: list[tuple[str, str]]) -> dict[str, Any]:
    messages = [{"role": role, "content": content} for role, content in turns]
    text = tokenizer.apply_chat_template(
        messages, tokenize=False, add_generation_prompt=True, enable_thinking=False, date_string=DATE)
    text = text.replace(time.strftime("%d %b %Y"), DATE)  # for a template that reads the clock
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    start = text.rindex(turns[-1][1].strip())
    first = next(i for i, (_, end) in enumerate(encoded.offset_mapping) if end > start)
    decoded = tokenizer.decode(encoded.input_ids, clean_up_tokenization_spaces=False)
    return {"messages": messages, "text": text, "tokens": encoded.input_ids, "first": first, "decoded": decoded}


def make_cases(prompt: list[int], question: int, layers: int, reply: list[int]) -> list[Case]:
    length, middle = len(prompt), layers // 2
    return [
        Case("clean", prompt, reply),
        Case("question on", prompt, reply, [Push(middle - 1, question, END, 1, 3)]),
        Case("last prompt token, first block", prompt, reply, [Push(0, length - 1, length, 2, 4)]),
        Case("reply, last block", prompt, reply, [Push(layers - 1, length + 1, length + 4, 3, 8)]),
        Case("two at once", prompt, reply, [Push(0, 2, 9, 4, -2), Push(middle, 5, length + 2, 5, 2)]),
        Case("across the window", (prompt * 2)[: WINDOW - 2], reply),
        Case("just over the window", (prompt * 2)[: WINDOW + 1], reply[:1]),
    ]


def run_case(model: Any, case: Case, top: list[int] | None = None) -> dict[str, Any]:
    """One pass over the whole sequence, with no cache."""
    last = len(case.prompt) - 1
    states: list[torch.Tensor] = []

    def after_block(layer: int, _module: Any, _inputs: Any, output: torch.Tensor) -> None:
        for push in case.pushes:
            if push.layer == layer:
                vector = torch.sin(push.wave * torch.arange(1, output.shape[-1] + 1, dtype=torch.float64)).float()
                output[0, push.start : push.stop] += push.scale * vector
        states.append(output[0, last].float().clone())

    hooks = [block.register_forward_hook(partial(after_block, i)) for i, block in enumerate(model.model.layers)]
    logits = model(torch.tensor([case.prompt + case.continuation]), use_cache=False).logits[0, last:-1].double()
    for hook in hooks:
        hook.remove()

    logprobs = logits.log_softmax(-1)
    top = top or logits[0].topk(TOP).indices.tolist()
    residuals = torch.stack(states)
    norms = residuals.norm(dim=-1, keepdim=True)
    measured = {
        "logits": torch.cat([logits[0, top], logits[0].logsumexp(0, keepdim=True)]),
        "logprobs": logprobs[range(len(logits)), case.continuation],
        "entropies": -(logprobs.exp() * logprobs).sum(-1),
        "log_norms": norms.log(),
        "components": residuals[:, :COMPONENTS] / norms * residuals.shape[-1] ** 0.5,
    }
    values = {name: [round(x, 6) for x in tensor.flatten().tolist()] for name, tensor in measured.items()}
    return {"top": top, "values": values}


def record(folder: Path) -> dict[str, Any]:
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    exact, rounded = (
        AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, attn_implementation="eager")
        for dtype in (torch.float32, torch.bfloat16))
    # Gemma's template refuses a system turn.
    gemma = exact.config.model_type.startswith("gemma")
    chats = [record_chat(tokenizer, turns) for turns in CONVERSATIONS if not (gemma and turns[0][0] == "system")]
    reply = tokenizer.encode("Yes, I notice a thought", add_special_tokens=False)

    cases, bf16_error = [], 0.0
    for case in make_cases(chats[0]["tokens"], chats[0]["first"], exact.config.num_hidden_layers, reply):
        result = run_case(exact, case)
        cases.append(asdict(case) | result)
        for name, values in run_case(rounded, case, result["top"])["values"].items():
            bf16_error = max(bf16_error, *(abs(a - b) for a, b in zip(values, result["values"][name], strict=True)))
    return {"transformers": transformers.__version__, "bf16_error": round(bf16_error, 6), "chats": chats, "cases": cases}


def main() -> None:
    with tempfile.TemporaryDirectory() as export, torch.no_grad():
        subprocess.run(["go", "test", ".", "-run", "TestExportParityModels", "-export", export], cwd=HERE.parent, check=True)
        for folder in sorted(Path(export).iterdir()):
            if sys.argv[1:] and folder.name not in sys.argv[1:]:
                continue
            text = json.dumps(record(folder), separators=(",", ":"), ensure_ascii=False)
            # A line for each chat and case.
            text = text.replace('{"messages"', '\n{"messages"').replace('{"name"', '\n{"name"')
            (HERE / "parity" / f"{folder.name}.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
