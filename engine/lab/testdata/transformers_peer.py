#!/usr/bin/env python3
"""Time one batch of injection trials on Hugging Face transformers, to set beside `beastdb bench`.

It is given every advantage that a careful script would take: bf16, a full batch, and a preamble
that is computed once. Loading, vectors, scoring and storage are not timed. Tokens and vectors are
random, which costs the same. On glibc, MALLOC_TOP_PAD_=4000000000 MALLOC_MMAP_MAX_=0 spares it
page faults.
"""

import argparse
import time
from typing import Any

import torch
from transformers import AutoModelForCausalLM


@torch.inference_mode()
def time_batch(model: Any, trials: int, shared: int, injected: int, reply: int) -> float:
    config = model.config
    prompt = torch.randint(config.vocab_size, (1, shared + injected))
    vectors = torch.randn(trials, 1, config.hidden_size, dtype=model.dtype)

    began = time.perf_counter()
    cache = model(prompt[:, :shared], use_cache=True, logits_to_keep=1).past_key_values
    cache.batch_repeat_interleave(trials)
    # From here on the model reads injected tokens alone.
    block = model.model.layers[config.num_hidden_layers // 2]
    with block.register_forward_hook(lambda _block, _inputs, residual: residual + vectors):
        tokens = prompt[:, shared:].expand(trials, -1)
        for _ in range(reply):
            logits = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1).logits
            tokens = torch.multinomial(logits[:, -1].float().softmax(-1), 1)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a hub name or a folder")
    parser.add_argument("--trials", type=int, default=64)
    parser.add_argument("--shared", type=int, default=127, help="prompt tokens before the injection")
    parser.add_argument("--injected", type=int, default=25, help="prompt tokens from the injection on")
    parser.add_argument("--reply", type=int, default=48, help="tokens to sample")
    args = parser.parse_args()

    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.bfloat16)
    seconds = time_batch(model, args.trials, args.shared, args.injected, args.reply)
    print(f"{args.trials} trials in {seconds:.1f} s: {args.trials / seconds:.3f} trials/s")


if __name__ == "__main__":
    main()
