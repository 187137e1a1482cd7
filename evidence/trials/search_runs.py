"""Search runs as cases: what the agent asked at its first search, and the lines that it ended on."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_hooks.plugin import Lines, SearchQuery
from replay_corpus import LineRange, Search, Session, Step, ToolCall, search_runs

_BASIC_SYNTAX = re.compile(r"\\.|[|(){}+?]")
_EXTENDED = re.compile(r"\b(?:rg|egrep)\b|\s-[a-zA-Z]*[EP]|--extended-regexp")
_CONTEXT = re.compile(r"\s(?:-[a-zA-Z]*?([ABC])|--(after-|before-|)context)[= ]?(\d{1,3})\b")
_IGNORES_CASE = re.compile(r"\b(?:rg|e?grep)(?: +-[\w=*.-]+)*? +(?:-[a-zA-Z]*i[a-zA-Z]*|--ignore-case) ")


class OwnSearch(NamedTuple):
    """One search of the agent's, in the form in which it can be run again."""

    pattern: str
    paths: tuple[str, ...]
    before: int
    after: int
    """Lines of context."""
    files_only: bool


class OwnCall(NamedTuple):
    """One call of the agent's that searched."""

    searches: Sequence[OwnSearch]
    output: int
    """The characters that it returned, or 0 if some were not from these searches."""


class SearchRun(NamedTuple):
    steps: range
    """Its positions among the session's steps."""
    question: SearchQuery
    """The agent's words, patterns and paths at the first step."""
    ended_on: Sequence[LineRange]
    """What the last step that reads read, in files that the session had not edited."""
    calls: Sequence[OwnCall]
    """Those of the first step."""
    later_output: int
    """The characters that the later steps' calls returned."""

    @property
    def searches(self) -> list[OwnSearch]:
        return [search for call in self.calls for search in call.searches]


def find_runs(session: Session) -> Iterator[SearchRun]:
    steps = session.steps
    return (run_at(steps, positions) for positions in search_runs(steps))


def run_at(steps: Sequence[Step], positions: range) -> SearchRun:
    first, *later = [steps[n] for n in positions]
    edited = {path for step in steps[: positions.start] for call in step.calls for path in call.edits}
    reads = (ranges for step in reversed(later) if (ranges := _ranges(step)))
    calls = [_own_call(call) for call in first.calls if call.searches]
    return SearchRun(
        positions,
        _question(first.text, [search for call in calls for search in call.searches]),
        [lines for lines in next(reads, []) if lines.path not in edited],
        calls,
        later_output=sum(call.result_size for step in later for call in step.calls),
    )


def holds_half(answer: Sequence[Lines], wanted: Lines) -> bool:
    held = {
        line
        for each in answer
        if each.path == wanted.path
        for line in range(max(each.start, wanted.start), min(each.end, wanted.end) + 1)
    }
    return 2 * len(held) >= wanted.end - wanted.start + 1


def holds_all(answer: Sequence[Lines], wanted: Sequence[Lines]) -> bool:
    """Of a wanted entry with no lines, the file's name is enough."""
    held = {(each.path, line) for each in answer for line in (0, *range(each.start, each.end + 1))}
    return all((each.path, line) in held for each in wanted for line in range(each.start, each.end + 1))


def _ranges(step: Step) -> list[LineRange]:
    return [lines for call in step.calls if not call.failed for lines in call.ranges]


def _question(text: str, searches: Sequence[OwnSearch]) -> SearchQuery:
    """One request for all that the searches cover."""
    paths = [path for each in searches for path in each.paths] if all(each.paths for each in searches) else []
    patterns = dict.fromkeys(each.pattern for each in searches)
    return SearchQuery(text=text, patterns=tuple(patterns), paths=tuple(dict.fromkeys(paths)))


def _own_call(call: ToolCall) -> OwnCall:
    """A shell command may also print a file, or search outside the repository."""
    searches = [
        OwnSearch(_pattern(call, each), tuple(_places(each)), *_context(call, each), each.files_only)
        for each in call.searches
        if each.query and not each.outside
    ]
    only_searches = call.kind == "search" and len(searches) == len(call.searches)
    return OwnCall(searches, call.result_size if only_searches else 0)


def _context(call: ToolCall, search: Search) -> tuple[int, int]:
    """The lines before and after a match that the call asked for."""
    if search.shell:
        flags = _CONTEXT.findall(str(call.input))
        asked = {short or long[:1].upper() or "C": int(lines) for short, long, lines in flags}
    else:
        names = {"-A": "A", "after": "A", "-B": "B", "before": "B", "-C": "C", "context": "C"}
        asked = {
            flag: int(value)
            for name, flag in names.items()
            if (value := str(call.input.get(name))).isdecimal()
        }
    both = asked.get("C", 0)
    return asked.get("B", both), asked.get("A", both)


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
