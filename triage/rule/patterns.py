"""Patterns: the built-in ones in `data/patterns/`, and the user's own from config."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from triage.rule.parsing import ParsedError

_EXPRESSIONS = ("match", "also", "unless")
_FOLDER = Path(__file__).parents[1] / "data" / "patterns"
_TERM = re.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """Gives its kind to any error that meets all of its conditions."""

    name: str
    kind: str
    example: str = ""
    stage: str = "wording"
    lasting: bool = False
    """It names a cause that no retry can cure. Only such a pattern may stop an agent's own retries."""
    retry_for: float | None = None
    """Seconds for which retrying is worthwhile, if that is longer than usual."""
    codes: Sequence[str] = ()
    """One of these is the value of a field such as `code` or `type`."""
    types: Sequence[str] = ()
    """One of these is a class of the exception."""
    status: Sequence[int] = ()
    """The status is one of these. 0 stands for none."""
    upstream: Sequence[int] = ()
    """The status, or an upstream status quoted in the text, is one of these."""
    match: Sequence[str] = ()
    """One of these expressions is found. One with the groups `asked` and `limit` also needs asked >= limit."""
    also: str = ""
    """This expression is found too."""
    unless: str = ""
    """This one is not."""
    verbatim: bool = False
    """Expressions see `ParsedError.text`, and not `ParsedError.words`."""

    def fits(self, parsed: ParsedError) -> bool:
        text = parsed.text if self.verbatim else parsed.words
        return (
            (not self.codes or not parsed.codes.isdisjoint(self.codes))
            and (not self.types or not parsed.types.isdisjoint(self.types))
            and (not self.status or (parsed.status or 0) in self.status)
            and (not self.upstream or not parsed.statuses.isdisjoint(self.upstream))
            and (not self.match or any(_found(each, text) for each in self.match))
            and (not self.also or _found(self.also, text))
            and not (self.unless and _found(self.unless, text))
        )


@cache
def vocabulary() -> dict[str, str]:
    """The expressions that patterns share, by name."""
    terms: dict[str, str] = {}
    for name, expression in _load("common")["terms"].items():
        terms[name] = f"(?:{_expanded(expression, terms)})"
    return terms


def mentions(parsed: ParsedError, term: str) -> bool:
    """Whether the error has the words of a term from the shared vocabulary."""
    return _found(vocabulary()[term], parsed.words)


@cache
def built_in() -> tuple[Pattern, ...]:
    """In the order in which they are tried: stage by stage, and within a stage kind by kind."""
    common = _load("common")
    terms = vocabulary()
    patterns = [
        Pattern(
            kind=kind,
            **{key: _expanded(value, terms) if key in _EXPRESSIONS else value for key, value in row.items()},
        )
        for kind in common["kinds"]
        for row in _load(kind)["pattern"]
    ]
    return tuple(sorted(patterns, key=lambda pattern: common["stages"].index(pattern.stage)))


_compiled = cache(re.compile)  # on first use, since most errors meet only the first few patterns


def _found(expression: str, text: str) -> bool:
    compiled = _compiled(expression)
    match = compiled.search(text)
    if match and {"asked", "limit"} <= compiled.groupindex.keys():
        return float(match["asked"]) >= float(match["limit"])
    return match is not None


def _expanded(value: Any, terms: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_expanded(each, terms) for each in value]
    return _TERM.sub(lambda term: terms[term[1]], value)


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
