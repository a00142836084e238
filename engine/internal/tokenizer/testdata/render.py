#!/usr/bin/env python3
"""Record how transformers renders generated templates, and any given ones, for template_test.go.

    render.py COUNT [TEMPLATE.jinja ...] > rendered.jsonl

Needs transformers and jinja2. rendered.jsonl holds the first 600. To try more, or published ones, write another file
and run `go test -run Jinja -recording FILE`.
"""

import json
import random
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from transformers.utils.chat_template_utils import _compile_jinja_template

CONVERSATIONS = [
    [("user", " Is it b, or café? \n"), ("assistant", "No.\x1c"), ("user", "It's \"<b>\" 😀\r\nor not")],
    [("system", "Be brief."), ("user", "Hi")],
    [("user", "Hi")],
]

TEXTS = [
    "'a b  c'", '" x\\n"', "''", "'caf\\u00e9'", "'it\\'s <b>'", "'A,b,,C'", "'a' 'b'", "'\\t1\\x41'", "'\\U0001F600'", "bos_token", "v",
    "messages[0].content", "messages[-1]['content']", "messages[1].role", "messages[1].content", "date_string", "strftime_now('%F %I %p, %-d %B')",
]
GRAMMAR = {
    "text": TEXTS + [
        "@text ~ @any", "@text + @text", "(@text) | trim", "(@text) | upper", "(@text) | title", "(@text) | capitalize", "(@text) | trim('a ')",
        "(@text) | replace('b', @text)", "(@text) | indent(2)", "(@text).strip()", "(@text).lstrip('\\n ')", "(@text).rstrip()",
        "(@text).title()", "(@text).lower()", "(@text).replace(' ', '', 1)", "(@text)[@number:]", "(@text)[:-1]", "(@text)[::-1]",
        "(@text) * 2", "(@text) | reverse", "(@list) | join(', ')", "(@list) | first", "(@list) | last", "(@list)[@number]",
        "(@any) | string", "(@any) | tojson", "(@any) | tojson(indent=2)", "(@any) | tojson(ensure_ascii=true)", "(@any) | default('d')",
        "(@any) | default('d', true)", "(@text if @truth else @text)", "(@text if @truth)", "(@text or @text)", "'%s-%d' % (@text, 2)",
        "'%s!' | format(@text)", "'{}-{}'.format(@text, @number)", "messages[0].get('name', 'n')", "'-'.join((@text).split())", "(@text) | safe",
    ],
    "number": [
        "0", "1", "2", "-1", "7", "ns.n", "@number + @number", "@number - @number", "@number * @number", "(@number) // 2", "(@number) % 3",
        "(@text) | length", "(@list) | length", "(@text).find('b')", "(@text).count('a')", "(@number) | abs", "'12' | int", "(@number) ** 2",
    ],
    "truth": [
        "true", "False", "add_generation_prompt", "enable_thinking", "tools", "missing", "not @truth", "@truth and @truth", "@truth or @truth",
        "(@any) is string", "(@any) is mapping", "(@any) is iterable", "(@any) is sequence", "(@any) is none", "(@any) is defined",
        "(@any) is number", "(@any) is not false", "@any == @any", "@number < @number", "0 < @number <= 2", "@text in @text", "@text not in @list",
        "(@text).startswith(('a', ' '))", "(@text).endswith('c')", "(@text).isspace()", "'role' in messages[0]", "@any",
        "messages | selectattr('role', 'equalto', 'tool')",
    ],
    "list": [
        "[]", "['b', 'A', 'a']", "[@text, @text]", "(@text).split()", "(@text).split(',')", "(@text).split(' ', 1)", "(@text).splitlines()",
        "(@list) + (@list)", "(@list)[1:]", "(@list)[::-1]", "(@list) | sort", "(@list) | unique | list", "(@list) | reverse | list",
        "(@list) | select | list", "(@list) | map('upper') | list", "messages | map(attribute='role') | list", "messages[0].keys() | list",
        "messages | rejectattr('role', 'eq', 'user') | map(attribute='content') | list", "range(@number) | list",
    ],
    "any": ["@text", "@text", "@number", "@truth", "@list", "none", "missing", "messages[0]", "{'k': @any, 'a': 1.5}", "(@number) / 2", "(1, @text)"],
    "space": ["", "", " ", "\n", "  ", "\n  ", " \n", "\n\n", "\t", "word", "a: ", ";\n", "\r\n"],
    "open": ["{%", "{%", "{%-", "{%-", "{%+"],
    "close": ["%}", "%}", "-%}", "+%}"],
    "part": [
        "@space{{ @text }}@space", "@space{{- @any }}@space", "@space{{ @text -}}@space", "@space{# note #}@space", "@space{#- note -#}@space",
        "@space@open set v = @text @close@space", "@space@open set ns.n = @number @close@space", "@part@part",
        "@space@open if @truth @close@part@open endif @close@space",
        "@space@open if @truth @close@part@open elif @truth @close@part@open else @close@part@open endif @close",
        "@space@open for v in @list @close@part{{ loop.index0 }}{{ ',' if not loop.last }}@open endfor @close{{ v }}",
        "@open for m in messages if m.role != 'assistant' @close@part{{ loop.revindex }}{{ m.content }}@open endfor @close@space",
        "@open for m in messages @close@open if loop.first @close@open continue @close@open endif @close{{ loop.previtem.role }}@part@open endfor @close",
        "@open for k, v in messages[0].items() @close{{ k }}@part@open break @close@open endfor @close",
        "@open macro f(a, b='b') @close@part{{ a }}{{ b }}@open endmacro @close@space{{ f(@text) }}",
        "@open macro g() @close@space{% set v = v[:1] ~ @text %}{% set ns.n = 3 %}{{ v }}@open endmacro @close@part{{ g() }}{{ v }}{{ ns.n }}",
        "@open set v @close@part@open endset @close{{ v }}", "@open filter trim @close@part@open endfilter @close",
        "@space@open generation @close@part@open endgeneration @close@space",
    ],
}


def grow(kind: str, depth: int, source: random.Random) -> str:
    """Picks a production, and past some depth one of the kind's first few, which end soon."""
    first, *rest = source.choice(GRAMMAR[kind] if depth < 3 or kind in ("space", "open", "close") else GRAMMAR[kind][:2]).split("@")
    for piece in rest:
        inner = next(name for name in GRAMMAR if piece.startswith(name))
        first += grow(inner, depth + 1 if kind != "part" or inner == "part" else source.choice([1, 2]), source) + piece[len(inner):]
    return first


def record(name: str, template: str, conversation: int, thinking: bool) -> dict[str, Any]:
    case = {"name": name, "template": template, "conversation": conversation, "thinking": thinking}
    try:
        text = _compile_jinja_template(template).render(
            messages=[{"role": role, "content": content} for role, content in CONVERSATIONS[conversation]],
            tools=None, documents=None, add_generation_prompt=True, enable_thinking=thinking, bos_token="<s>", eos_token="</s>",
            date_string="26 Jul 2024", strftime_now=datetime(2024, 7, 26).strftime)
    except Exception:  # noqa: BLE001 (a template can raise anything)
        return case
    # A text that holds a memory address is never the same twice.
    return case if " object at 0x" in text else case | {"text": text}


def main() -> None:
    print(json.dumps([[{"role": role, "content": content} for role, content in turns] for turns in CONVERSATIONS]))
    for seed in range(int(sys.argv[1])):
        template = "{% set ns = namespace(n=0) %}{% set v = 'v' %}" + grow("part", 1, random.Random(seed))
        print(json.dumps(record(str(seed), template, 0, False)))
    for path in map(Path, sys.argv[2:]):
        for conversation in range(len(CONVERSATIONS)):
            for thinking in (False, True):
                print(json.dumps(record(path.name, path.read_text(encoding="utf-8"), conversation, thinking)))


if __name__ == "__main__":
    main()
