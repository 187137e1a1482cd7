"""The user's own patterns, from config. They are tried before the built-in ones."""

import re
from collections.abc import Mapping
from typing import Any

from agent_hooks import InputError
from agent_hooks.base.errors import nearest
from agent_hooks.plugin import Failure
from triage.rule.kinds import KINDS
from triage.rule.parsing import parse
from triage.rule.patterns import Pattern

# A crafted expression can run for ever, so a repository's file may hold plain phrases only.
_WORDING_KEYS = {"patterns": "match", "phrases": "text"}


def own_patterns(settings: Mapping[str, Any]) -> list[Pattern]:
    """Raises `InputError` for one that is malformed."""
    patterns = []
    for setting, wording_key in _WORDING_KEYS.items():
        for number, row in enumerate(settings[setting], 1):
            try:
                patterns.append(_pattern(row, wording_key))
            except ValueError as error:
                raise InputError(f"config: entry {number} of triage.{setting} {error}") from None
    return patterns


def _pattern(row: Any, wording_key: str) -> Pattern:
    _check_keys(row, wording_key)
    if row["kind"] not in KINDS:
        raise ValueError(f"has the unknown kind {row['kind']!r:.60}{nearest(row['kind'], KINDS)}")
    status = row.get("status", [])
    statuses = status if isinstance(status, list) else [status]
    if not all(type(each) is int and 400 <= each <= 599 for each in statuses):
        raise ValueError("needs a status from 400 to 599, or a list of them")
    wording = row[wording_key]
    if wording_key == "text":
        wording = r"\s+".join(map(re.escape, wording.split()))
    try:
        re.compile(expression := f"(?i){wording}")
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    pattern = Pattern(
        name=row["name"],
        kind=row["kind"],
        stage="own",
        lasting=True,
        status=statuses,
        match=[expression],
        verbatim=True,
    )
    if "example" in row:
        example = Failure(message=str(row["example"]), status=statuses[0] if statuses else None)
        if not pattern.fits(parse(example)):
            raise ValueError("does not match its own example")
    return pattern


def _check_keys(row: Any, wording_key: str) -> None:
    needed = ("name", "kind", wording_key)
    if not isinstance(row, dict):
        raise ValueError(f"must be a table with {', '.join(needed)}")
    known = (*needed, "status", "example")
    for key in row.keys() - known:
        raise ValueError(f"has the unknown key {key!r:.60}{nearest(key, known)}")
    for key in needed:
        if not isinstance(row.get(key), str) or not row[key].strip():
            raise ValueError(f"needs {key}, as text")
