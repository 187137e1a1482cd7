"""Finding the rules of a CSS, SCSS or Less file, so that each can be cited whole under its selector."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from genome.files.encodings import split_lines

_COMMENT = rb"/\*.*?(?:\*/|\Z)|(?<![^\s;{}])//[^\n]*"
# Braces and semicolons inside a comment, a string, an address or an interpolation are no part of the structure.
_TOKEN = re.compile(
    rb"""(?=[/\\"'u#@{};])"""  # what a token starts with: checking that first is several times as fast
    rb"""(?:%b|\\.|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|url\([^)"'\n]*+|[#@]\{[^{}\n]*+\}|(?P<mark>[{};]))"""
    % _COMMENT,
    re.DOTALL,
)
_COMMENTS = re.compile(_COMMENT, re.DOTALL)
_REST_OF_LINE = re.compile(rb"[ \t]*+(?:/\*[^\n]*?\*/|//[^\n]*+)?\s*+")
_MAX_SELECTOR_CHARS = 80
_MAX_DEPTH = 16


class _Rule(NamedTuple):
    start: int
    """With the comments above it."""
    end: int
    selector: str
    """After those of the rules around it."""


def is_style_sheet(path: str) -> bool:
    return path.lower().endswith((".css", ".scss", ".less", ".pcss"))


def selectors_by_line(text: bytes, max_lines: int, max_bytes: int) -> list[str]:
    """For each line, counted from 1, the selector of the outermost rule around it that fits the limits.

    If none fits, it is that of the innermost. Outside every rule it is empty.
    """
    starts = list(accumulate(map(len, split_lines(text)), initial=0))
    selectors = [""] * len(starts)
    covered = 0
    for start, end, selector in sorted(_rules(text)):
        if start >= covered:
            first, last = bisect_right(starts, start), bisect_right(starts, end - 1)
            selectors[first : last + 1] = [selector] * (last + 1 - first)
            if last - first < max_lines and end - start <= max_bytes:
                covered = end
    return selectors


def _rules(text: bytes) -> Iterator[_Rule]:
    """A rule that is never closed runs to the end of the file."""
    around: list[_Rule] = []
    position = 0
    for token in _TOKEN.finditer(text):
        if token["mark"] == b"{":
            skipped = _REST_OF_LINE.match(text, position) if position else None
            start = skipped.end() if skipped else position
            words = _COMMENTS.sub(b" ", text[start : token.start()]).decode(errors="replace").split()
            outer = [around[-1].selector] if around else []
            around.append(_Rule(start, len(text), " ".join([*outer, *words])[:_MAX_SELECTOR_CHARS]))
        elif token["mark"] == b"}" and around:
            rule = around.pop()
            if len(around) < _MAX_DEPTH:
                yield rule._replace(end=token.end())
        if token["mark"]:
            position = token.end()
    yield from around[:_MAX_DEPTH]
