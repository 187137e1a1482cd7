"""Masking secrets in text that is stored, reported or sent to a hosted judge.

A secret is known by its shape, by what stands around it (`rules.toml`) or by its name (`named.py`). Time is linear
in the text's length. Lines are kept, and ordinary source code is left as it is.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from replay_corpus.base.secrets import rules
from replay_corpus.base.secrets.named import is_secret_name, named_values

MASK = "<secret>"

_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)"
    r"""((?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+|[A-Za-z0-9+/=]{16,}+|[\s\\"',+#>]|(?<=\\)[nr]"""
    r"""|[A-Za-z0-9+/=]++(?=[\s\\]{0,4}n?(?:-----END|=)))*+)"""
)
_KEY_LINE = re.compile(r"(\\[nr])|[A-Za-z0-9+/=]{2,}+")

_LONG_WORD = re.compile(r"(?:(?<=\\[nrt])|(?<![A-Za-z0-9])(?!(?<=\\)[nrt]))[A-Za-z0-9]{32,}+")
# Random base-62 text changes between capitals, small letters and digits at 62% of its characters. Names in
# CamelCase do so at about a third.
_RANDOM_CHANGES = 0.45


def mask_secrets(text: str) -> str:
    """The text with each key, token and password replaced by `MASK`."""
    text = _masked(text, private_key_spans(text))
    lowered = text.lower()
    for rule in rules.load()["rule"]:
        if any(word in lowered for word in rule["words"]):
            text = _masked(text, rules.secret_spans(rule["match"], text))
    text = _masked(text, named_values(text))
    return _LONG_WORD.sub(lambda word: MASK if _looks_random(word[0][:200]) else word[0], text)


def mask_data(data: Any) -> Any:
    """JSON data with its secrets masked. A field with a secret's name has its whole value masked."""
    if isinstance(data, str):
        return mask_secrets(data)
    if isinstance(data, Mapping):
        return {
            mask_secrets(str(name)): (
                MASK if isinstance(value, str) and is_secret_name(str(name)) else mask_data(value)
            )
            for name, value in data.items()
        }
    return [mask_data(each) for each in data] if isinstance(data, list | tuple) else data


def private_key_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each line of each private key."""
    for key in _PRIVATE_KEY.finditer(text):
        yield from (line.span() for line in _KEY_LINE.finditer(text, *key.span(2)) if not line[1])


def _masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]])


def _looks_random(word: str) -> bool:
    classes = [0 if char.isdigit() else 1 if char.islower() else 2 for char in word]
    changes = sum(one != other for one, other in pairwise(classes))
    return len(set(classes)) == 3 and changes >= _RANDOM_CHANGES * len(word)
