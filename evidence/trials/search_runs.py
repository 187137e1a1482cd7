"""Search runs as cases: what the agent asked at its first search, and the lines that it ended on."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_hooks.plugin import Lines, SearchQuery
from replay_corpus import LineRange, Search, Session, Step, ToolCall, search_runs

_BASIC_SYNTAX = re.compile(r"\\.|[|(){}+?]")
_EXTENDED = re.compile(r"\b(?:rg|egrep)\b|\s-[a-zA-Z]*[EP]|--extended-regexp")
_IGNORES_CASE = re.compile(r"\b(?:rg|e?grep)(?: +-[\w=*.-]+)*? +(?:-[a-zA-Z]*i[a-zA-Z]*|--ignore-case) ")


class SearchRun(NamedTuple):
    steps: range
    """Its positions among the session's steps."""
    question: SearchQuery
    """The agent's words, patterns and paths at the first step."""
    ended_on: Sequence[LineRange]
    """What the last step that reads read, in files that the session had not edited."""
    output_size: int
    """The characters that its calls returned."""


def find_runs(session: Session) -> Iterator[SearchRun]:
    steps = session.steps
    for positions in search_runs(steps):
        first, *later = run = [steps[n] for n in positions]
        edited = {path for step in steps[: positions.start] for call in step.calls for path in call.edits}
        reads = (ranges for step in reversed(later) if (ranges := _ranges(step)))
        ended_on = [lines for lines in next(reads, []) if lines.path not in edited]
        size = sum(call.result_size for step in run for call in step.calls)
        yield SearchRun(positions, _question(first), ended_on, size)


def holds_half(answer: Sequence[Lines], wanted: Lines) -> bool:
    held = {
        line
        for each in answer
        if each.path == wanted.path
        for line in range(max(each.start, wanted.start), min(each.end, wanted.end) + 1)
    }
    return 2 * len(held) >= wanted.end - wanted.start + 1


def _ranges(step: Step) -> list[LineRange]:
    return [lines for call in step.calls if not call.failed for lines in call.ranges]


def _question(step: Step) -> SearchQuery:
    searches = [(call, search) for call in step.calls for search in call.searches if not search.outside]
    patterns = [_pattern(call, search) for call, search in searches if search.query]
    places = [_places(search) for _, search in searches]
    paths = [path for each in places for path in each] if all(places) else []
    return SearchQuery(
        text=step.text, patterns=tuple(dict.fromkeys(patterns)), paths=tuple(dict.fromkeys(paths))
    )


def _places(search: Search) -> list[str]:
    globs = [glob for glob in search.globs if not glob.startswith("!")]
    if not (globs and search.paths):
        return [*search.paths, *globs]
    return [
        path if "." in path.rpartition("/")[2][1:] else f"{path}/{glob}"
        for path in search.paths
        for glob in globs
    ]


def _pattern(call: ToolCall, search: Search) -> str:
    """The search's pattern in ripgrep's syntax. In plain grep's, a backslash turns `|` and its like on, not off."""
    command = str(call.input) if search.shell else ""
    pattern = search.query
    if search.shell and (r"\|" in pattern or not _EXTENDED.search(command)):
        pattern = _BASIC_SYNTAX.sub(lambda match: _swap_escape(match[0]), pattern)
    return f"(?i:{pattern})" if call.input.get("-i") or _IGNORES_CASE.search(command) else pattern


def _swap_escape(token: str) -> str:
    if len(token) == 1:
        return f"\\{token}"
    return {"<": r"\b", ">": r"\b"}.get(token[1], token[1] if token[1] in "|(){}+?" else token)
