"""A count of a log's steps and tokens that shares no code with the readers, for corpus_agreement.py."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

_CLAUDE_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def claude_code(log: Path) -> list[int]:
    """Steps, then tokens as input, cache writes, cache reads and output: from each reply's last record."""
    replies = {}
    for record in _records(log, b'"assistant"'):
        message = record.get("message") or {}
        if (
            record.get("type") == "assistant"
            and not record.get("isSidechain")
            and message.get("model") != "<synthetic>"
        ):
            id = message.get("id")
            replies[record.get("requestId") if id == "REDACTED" else id] = message.get("usage") or {}
    return [
        len(replies),
        *(sum(usage.get(field) or 0 for usage in replies.values()) for field in _CLAUDE_FIELDS),
    ]


def codex(log: Path) -> list[int]:
    """The same from Codex's running totals, whereas the reader adds up the usage of each call."""
    totals = [(0, 0, 0)]
    for record in _records(log, b'"token_count"'):
        if total := (record.get("payload", {}).get("info") or {}).get("total_token_usage"):
            totals.append((total["input_tokens"], total["cached_input_tokens"], total["output_tokens"]))
    # The total starts again from zero in a resumed session.
    steps = [
        after if after < before else [new - old for old, new in zip(before, after, strict=True)]
        for before, after in pairwise(totals)
        if after != before
    ]
    sent, cached, output = (sum(step[column] for step in steps) for column in range(3))
    return [len(steps), sent - cached, 0, cached, output]


def _records(log: Path, word: bytes) -> Iterator[dict]:
    with log.open("rb") as file:
        for line in file:
            if word in line:
                with suppress(ValueError):
                    yield json.loads(line)


COUNTERS = {"claude-code": claude_code, "codex": codex}
