"""What the caller already knows: the files that `path` names, the lines that `grep` matches, and a bare identifier."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from agent_hooks import InputError
from agent_hooks.base.terminal import one_line
from evidence.index.chunk_index import ChunkIndex
from evidence.index.chunks import MAX_FUNCTION_BYTES, Chunk
from evidence.index.scope import Scope
from evidence.lookup.definitions import Definitions
from evidence.lookup.grep import MAX_LINES_PER_FILE, Match, find_matches
from evidence.lookup.paths import chunks_of, find_files
from evidence.values import Citation, Request, Suggestion
from replay_corpus.base.deadline import Deadline

_IDENTIFIER = re.compile(r"\s*`?([\w$]+(?:(?:\.|::)[\w$]+)*)(?:\(\))?`?\s*")
_MAX_DEFINITIONS = 8


@dataclass
class Focus:
    inside: NDArray[np.bool_] | None = None
    """For each chunk, whether `path` covers it. None if no path was given."""
    pattern: str = ""
    matches: dict[int, list[Match]] = field(default_factory=dict)
    """By the chunk that each is in or after, in the order of the files."""
    is_widened: bool = False
    """Nothing matched in `path`, so the matches are from elsewhere."""
    definitions: list[tuple[str, Chunk]] = field(default_factory=list)
    """Of the identifier that is the whole question or the whole pattern."""
    notes: list[str] = field(default_factory=list)

    def unshown_matches(self, corpus: ChunkIndex, shown: Sequence[Citation | Suggestion]) -> Iterator[str]:
        """A note, if an answer could be mistaken for the list of every match."""
        spans: dict[str, list[range]] = {}
        for each in shown:
            spans.setdefault(each.path, []).append(range(each.start_line, each.end_line + 1))
        lines = [
            (corpus.path(number), match.line) for number, found in self.matches.items() for match in found
        ]
        if hidden := [path for path, line in lines if not any(line in span for span in spans.get(path, ()))]:
            capped = "At least " * (len(lines) >= MAX_LINES_PER_FILE)
            yield f"{capped}{len(hidden):,} of {len(lines):,} matching lines are in nothing cited or listed here."


def find_focus(
    request: Request, scope: Scope, corpus: ChunkIndex, definitions: Definitions, deadline: Deadline
) -> Focus:
    """Raises `InputError` if no path that was given exists. `deadline` limits the pattern."""
    focus = Focus(pattern=request.grep)
    files = _files_in(request.paths, scope, focus.notes)
    searched = [path for path in corpus.paths if path in files]
    if files and not searched:
        reason = next(
            (scope.left_out[path] for path in sorted(files) if path in scope.left_out), "it has no text"
        )
        focus.notes.append(f"Nothing in `path` is searched ({reason}). A file can still be opened.")
    if searched:
        focus.inside = np.array([path in files for path in corpus.paths], bool)[corpus.file_of]
    if request.grep:
        _add_matches(focus, scope, corpus, searched, deadline)
    if named := _IDENTIFIER.fullmatch(request.grep.replace(r"\b", "") or request.question):
        found = definitions.find(named[1].replace("::", "."))
        inside = [each for each in found if each[0] in files]
        meant = inside if searched and (inside or request.grep) else found
        focus.definitions = [
            (path, _opening(corpus, path, chunk)) for path, chunk in meant[:_MAX_DEFINITIONS]
        ]
    return focus


def _opening(corpus: ChunkIndex, path: str, definition: Chunk) -> Chunk:
    """The definition, or its first part if the whole would crowd a packet."""
    if definition.size <= MAX_FUNCTION_BYTES:
        return definition
    parts = map(corpus.chunk, chunks_of(corpus, path))
    return next((part for part in parts if part.end_byte > definition.start_byte), definition)


def _files_in(paths: Sequence[str], scope: Scope, notes: list[str]) -> set[str]:
    found = {path: find_files(scope.snapshot, path) for path in paths}
    if unknown := one_line(", ".join(path for path in paths if not found[path]), 300):
        if scope.snapshot.complete and not any(found.values()):
            raise InputError(f"no file is in {unknown}, or git ignores it")
        notes.append(f"No file is in {unknown}.")
    return {file for files in found.values() for file in files}


def _add_matches(
    focus: Focus, scope: Scope, corpus: ChunkIndex, within: Sequence[str], deadline: Deadline
) -> None:
    found = find_matches(scope.snapshot, within or corpus.paths, focus.pattern, deadline)
    if within and found.complete and not found.by_path:
        found = find_matches(scope.snapshot, corpus.paths, focus.pattern, deadline)
        focus.is_widened = bool(found.by_path)
    if not found.complete:
        focus.notes.append("The pattern ran out of time, so matches may be missing: use a simpler one.")
    elif not found.by_path:
        focus.notes.append("The pattern matches no line of the searched files.")
    elif focus.is_widened:
        focus.notes.append("The pattern matches nothing in `path`, only elsewhere.")
    for path, matches in found.by_path.items():
        numbers = chunks_of(corpus, path)
        starts = [corpus.chunk(number).start_byte for number in numbers]
        for match in matches:
            focus.matches.setdefault(numbers[max(0, bisect_right(starts, match.byte) - 1)], []).append(match)
