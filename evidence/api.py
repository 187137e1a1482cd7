"""`evidence.ask`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agent_hooks.plugin import Runtime
from evidence.lecter import ask_once
from evidence.loading import BY_HAND, NO_TIME_LIMITS
from evidence.lookup.given_candidates import as_places
from evidence.request import make_request
from evidence.trace.format import write_trace
from evidence.values import Judge, Packet


def ask(
    question: str = "",
    repo: str | os.PathLike[str] | None = None,
    *,
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None = None,
    grep: str | None = None,
    context: int | None = None,
    count: bool = False,
    open: str | Iterable[str] | None = None,
    at: str | None = None,
    judge: Judge | str | None = None,
    candidates: Iterable[str | Path | Mapping[str, Any]] | None = None,
    max_bytes: int | None = None,
    wait: bool = False,
    trace: str | os.PathLike[str] | None = None,
) -> Packet:
    """The source that answers a question. The arguments are those of `agent-hooks ask`.

    `grep` lists the lines that match a regular expression, and `context` cites that many lines around each.
    With `count`, each file's matches are counted instead of listed, and source is cited only for a question.
    `path` limits the pattern to some files, and favours them for a question. `open` returns only what it names:
    the `reference` of an entry in an earlier packet's `more`, or `path:line`, a name or a file.
    `judge` is your own, or a name such as `chat`. Each of `candidates` is like `app.py:10-42`, or a mapping
    with `path`, `start_line` and `end_line`. Raises `agent_hooks.InputError` for bad input.
    """
    name, own = (judge, None) if isinstance(judge, str) else (None, judge)
    runtime = Runtime.open(repo, {"evidence": {"max_bytes": max_bytes, "judge": name}})
    request = make_request(question, path, grep, open, max_bytes, context, count)
    places = None if candidates is None else as_places(candidates)
    made = ask_once(runtime, request, NO_TIME_LIMITS if wait else BY_HAND, at=at, places=places, judge=own)
    if trace is not None:
        write_trace(Path(trace), made)
    return made.packet
