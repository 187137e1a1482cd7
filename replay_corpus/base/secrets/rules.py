"""The masking rules of `rules.toml`. They are read, and each is compiled, only when it is first needed."""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from replay_corpus.base.lines import lines_with

_PARTS = {
    "{value}": r"""(?P<quote>["'])?(?P<secret>(?![-$<{%\[\\])(?(quote)[^\n"']++|[^\s"'`]++))""",
    # A key may follow an escaped line break or a URL-encoded sign directly.
    "{start}": r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))",
    "{not_words}": r"(?!(?:[a-z]{1,15}+[_.-]){1,12}+(?:[a-z]{1,15}+\.?)?(?![\w*.-]))",
    "{arguments}": r"(?: [^\s|;&]{1,100}+){0,8}?",
}


@cache
def load() -> dict[str, Any]:
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), "rules.toml"), "rb") as file:
        return tomllib.load(file)


def names(*groups: str) -> str:
    """An expression for the names in these groups. `password` includes `password-in-other-languages`."""
    return "|".join(row["match"] for name, row in load()["names"].items() if name.startswith(groups))


def secret_spans(expression: str, text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each secret that a rule's expression finds."""
    for start, end in parts_with_names(text) if "{password}" in expression else [(0, len(text))]:
        yield from (match.span("secret") for match in compiled(expression).finditer(text, start, end))


def matching_spans(text: str, *, shapes: bool) -> Iterator[tuple[int, int]]:
    """What is found by the rules that know a secret by its shape, or else by all the other rules."""
    lowered = text.lower()
    for rule in load()["rule"]:
        if rule.get("shape", False) == shapes and any(map(lowered.__contains__, rule["words"])):
            yield from secret_spans(rule["match"], text)


def parts_with_names(text: str, *more_words: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each run of lines that may hold a name, with the line that follows it."""
    lowered = text.replace("\u0130", "i").lower()  # the one letter whose lower case is longer
    start = end = 0
    for line_start, line_end in lines_with(_name_hints(*more_words), lowered):
        if line_start >= end:
            if end:
                yield start, end
            start = line_start
        end = lowered.find("\n", line_end) + 1 or len(text)
    if end:
        yield start, end


@cache
def _name_hints(*more_words: str) -> set[str]:
    words = {word for group in load()["names"].values() for word in group["words"]}.union(more_words)
    return {word for word in words if not any(other in word for other in words - {word})}


@cache
def compiled(expression: str) -> re.Pattern[str]:
    for part, meaning in {**_PARTS, "{password}": names("password"), "{key}": names("key")}.items():
        expression = expression.replace(part, meaning)
    return re.compile(expression, re.IGNORECASE)
