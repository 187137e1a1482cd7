"""References: how the index spells a piece of source, and how `open` finds it again, perhaps after an edit.

A definition is `path:name:line`, and is found by its name. If the name fits several in its file, `#hash` follows.
Other lines are `path:first-last#hash`. Whatever has a hash is found by the hash of its text. A caller's own
`path:line` or `path:first-last` means those lines as they are now.
"""

import contextlib
import os
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from agent_hooks import InputError
from agent_hooks.base.terminal import one_line
from evidence.index.chunks import Chunk
from evidence.lookup.definitions import Definitions, ParsedFile
from evidence.lookup.paths import find_file, find_files, tidy_path
from evidence.lookup.places import Place, parse_place
from genome.files.listing import os_path
from genome.files.objects import output
from genome.files.snapshot import Snapshot
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.git import GitError

_LABEL_CHARS = 40
_MAX_WINDOW_LINES = 100
_HISTORY_SECONDS = 1


class Opened(NamedTuple):
    """What a reference stands for: source to cite, or else the outline of a file."""

    chunks: list[tuple[str, Chunk]]
    outlined: ParsedFile | None = None


def named_reference(path: str, chunk: Chunk) -> str:
    return f"{path}:{chunk.symbol}:{chunk.start_line}" + (f"#{chunk.overload}" if chunk.overload else "")


def hashed_reference(path: str, chunk: Chunk, data: bytes) -> str:
    label = _label(chunk.symbol)
    return f"{path}:{label}{':' * bool(label)}{chunk.start_line}-{chunk.end_line}#{chunk.hash(data)}"


def resolve(
    reference: str,
    snapshot: Snapshot,
    definitions: Definitions,
    why_withheld: Callable[[ParsedFile], str | None],
) -> Opened:
    """Raises `InputError` with the reason if the reference cannot be opened."""
    place = parse_place(reference, partial(_find_path, snapshot))
    if not place.path:
        found = definitions.find(place.symbol.replace("::", ".")) if place.symbol else []
        if place.hash:
            found = [each for each in found if each[1].overload == place.hash]
        if not found:
            raise InputError("no searched file has that path, or defines that name")
        return Opened([each for each in found if each[1].start_line == place.start_line] or found)
    if (file := next(definitions.parse([place.path]), None)) is None:
        raise InputError(f"{place.path} is too large, or cannot be read")
    if reason := why_withheld(file):
        raise InputError(f"{place.path} is withheld: {reason}")
    if place.start_line is None and not place.symbol:
        return Opened([], file)
    return Opened([(place.path, chunk) for chunk in find_chunks(file, place)])


def find_chunks(file: ParsedFile, place: Place) -> list[Chunk]:
    """For a place that has a line or a symbol. Raises `InputError` unless it is certain which source is meant."""
    first, last, source = place.start_line, place.end_line, file.source
    if first is None:
        return _by_name(file, place)
    if place.hash:
        return [_by_hash(file, place, first)]
    around = source.chunk_at(first)
    is_in_block = around and around.symbol == place.symbol and not around.is_function
    if place.symbol and not (last and is_in_block):
        (definition,) = _by_name(file, place)
        if not (last and definition.start_line == first):
            return [definition]
    if not 1 <= first <= source.line_count or (last is not None and last < first):
        raise InputError(f"{file.path} has lines 1-{source.line_count}")
    if last is None:
        return [around or source.lines(first, first)]
    within = around.symbol if around and last <= around.end_line else ""
    return [source.lines(first, min(last, source.line_count), within)]


def _find_path(snapshot: Snapshot, place: Place) -> str | None:
    """The file with that path, or else the only one whose path ends so, unless the one that was meant is gone."""
    named = tidy_path(place.path)
    exact = find_file(snapshot, place.path)
    if exact and (exact in (named, place.path) or os.path.isabs(place.path)):
        return exact
    name = re.split(r"[/\\]", place.path)[-1]
    files = [path for path in find_files(snapshot, place.path) if path.rpartition("/")[2] == name]
    if len(files) > 1:
        raise InputError(f"{len(files)} files have that name, such as {files[0]} and {files[1]}")
    # An index gives whole paths, so its reference never means a file in another folder.
    is_from_index = place.hash or (place.symbol and place.start_line)
    if files and (is_from_index or _was_committed(snapshot, named)):
        raise InputError(f"there is no {named} now. If you mean {files[0]}, give that path")
    return files[0] if files else None


def _was_committed(snapshot: Snapshot, path: str) -> bool:
    with contextlib.suppress(GitError, ValueError):
        if snapshot.commit:
            walk = ("rev-list", "--max-count=1", snapshot.commit, "--", f":(literal){os_path(path)}")
            return bool(output(snapshot.repo.root, *walk, deadline=Deadline(_HISTORY_SECONDS))[0])
    return False


def _by_name(file: ParsedFile, place: Place) -> list[Chunk]:
    """With a line there is exactly one. The line never chooses among overloads, since an edit may have moved them."""
    name, line = (place.symbol or "").replace("::", "."), place.start_line
    chunks = file.named(place.symbol or "") or file.named(name)
    if line is not None and chunks and chunks[0].symbol not in (name, place.symbol):  # only the end of a name
        chunks = [chunk for chunk in chunks if chunk.start_line <= line <= chunk.end_line]
    if not chunks:
        raise InputError(f"{file.path} does not define {name} now")
    if line is None or len(chunks) == 1:
        return chunks
    lines = ", ".join(str(chunk.start_line) for chunk in chunks)
    raise InputError(f"{file.path} defines {name} at lines {lines}: open one of those as path:line")


def _by_hash(file: ParsedFile, place: Place, first: int) -> Chunk:
    """The nearest lines that have the hash, and belong to the same symbol."""
    source, last, label = file.source, place.end_line, _label(place.symbol or "")

    def fits(chunk: Chunk) -> bool:
        return _label(chunk.symbol) == label and chunk.hash(file.data) == place.hash

    parts = source.chunks if last else map(source.definition, range(len(file.definitions)))
    found = list(filter(fits, parts))
    if (
        not found and last and 0 <= last - first < _MAX_WINDOW_LINES
    ):  # an edit nearby may change where blocks end
        for start in range(1, source.line_count - (last - first) + 1):
            window = source.lines(start, start + last - first)
            if window.hash(file.data) == place.hash and (around := source.chunk_at(start)):
                window.symbol = around.symbol
                found += filter(fits, [window])
    if not found:
        raise InputError(f"those lines of {file.path} have changed: open the file for its outline")
    return min(found, key=lambda chunk: abs(chunk.start_line - first))


def _label(symbol: str) -> str:
    return one_line(symbol.replace(",", ""), _LABEL_CHARS)
