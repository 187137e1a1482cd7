"""References: how the index spells a piece of source, and how `open` finds it again, perhaps after an edit.

A definition is `path:name:line`, and is found by its name. Other lines are `path:first-last#hash`, and are found by
the hash of their text. A caller's own `path:line` or `path:first-last` means those lines as they are now.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from agent_hooks import InputError
from agent_hooks.base.terminal import one_line
from evidence.index.chunks import Chunk
from evidence.lookup.definitions import Definitions, ParsedFile
from evidence.lookup.paths import find_files
from evidence.values import sha256
from genome.files.snapshot import Snapshot

_HASH_DIGITS = 6
_LABEL_CHARS = 40
_LINK = re.compile(r" \(\w+ of .*\)$")
_HASHED = re.compile(rf"(?:.*:)?(\d{{1,9}})-(\d{{1,9}})#([0-9a-f]{{{_HASH_DIGITS}}})")
_NUMBERED = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?(?::.*| (.+))?")  # after a colon comes what grep printed
_NAMED = re.compile(r"(.+?)(?:\(\))?(?::(\d{1,9})(?:-\d{1,9})?)?")


class Opened(NamedTuple):
    """What a reference stands for: source to cite, or else the outline of a file."""

    chunks: list[tuple[str, Chunk]]
    outlined: ParsedFile | None = None


def named_reference(path: str, chunk: Chunk) -> str:
    return f"{path}:{chunk.symbol}:{chunk.start_line}"


def hashed_reference(path: str, chunk: Chunk, data: bytes) -> str:
    label = one_line(chunk.symbol.replace(",", ""), _LABEL_CHARS)
    return f"{path}:{label}{':' * bool(label)}{chunk.start_line}-{chunk.end_line}#{_hash(chunk, data)}"


def resolve(
    reference: str,
    snapshot: Snapshot,
    definitions: Definitions,
    why_withheld: Callable[[ParsedFile], str | None],
) -> Opened:
    """Raises `InputError` with the reason if the reference stands for nothing now."""
    path, rest = _split(_LINK.sub("", reference.strip().rstrip(",")), snapshot)
    if path is None:
        name, line = _name_and_line(rest)
        if not (found := definitions.find(name)):
            raise InputError("no searched file has that path, or defines that name")
        return Opened([each for each in found if each[1].start_line == line] or found)
    if (file := next(definitions.parse([path]), None)) is None:
        raise InputError(f"{path} is too large, or cannot be read")
    if reason := why_withheld(file):
        raise InputError(f"{path} is withheld: {reason}")
    if not rest:
        return Opened([], file)
    return Opened([(path, chunk) for chunk in _in_file(file, rest)])


def _split(reference: str, snapshot: Snapshot) -> tuple[str | None, str]:
    """The file and what follows it. A path may hold colons itself, and may be only the end of one."""
    ends = [match.start() for match in re.finditer(":|$", reference)]
    for end in ends[:4]:
        named = reference[:end]
        files = [path for path in find_files(snapshot, named) if _has_name(path, named)] if named else []
        if len(files) == 1:
            return files[0], reference[end:].lstrip(": ")
        if files:
            raise InputError(f"{len(files)} files have that name, such as {files[0]} and {files[1]}")
    return None, reference


def _has_name(path: str, named: str) -> bool:
    return path.rpartition("/")[2] in (named, re.split(r"[/\\]", named)[-1])


def _in_file(file: ParsedFile, rest: str) -> list[Chunk]:
    if hashed := _HASHED.fullmatch(rest):
        return [_by_hash(file, int(hashed[1]), int(hashed[2]), hashed[3])]
    if not (numbered := _NUMBERED.fullmatch(rest)):
        return _by_name(file, *_name_and_line(rest))
    first, last, symbol = int(numbered[1]), int(numbered[2]) if numbered[2] else None, numbered[3]
    around = next((each for each in file.source.chunks if each.start_line <= first <= each.end_line), None)
    if symbol and not (
        around and around.symbol == symbol and (around.start_line == first or not around.is_function)
    ):
        return _by_name(file, symbol, first)  # a citation's heading, from before an edit
    if not 1 <= first <= file.source.line_count or (last is not None and last < first):
        raise InputError(f"{file.path} has lines 1-{file.source.line_count}")
    if last is None:
        return [around or file.source.lines(first, first)]
    within = around.symbol if around and last <= around.end_line else ""
    return [file.source.lines(first, min(last, file.source.line_count), within)]


def _name_and_line(text: str) -> tuple[str, int | None]:
    named = _NAMED.fullmatch(text)
    return (named[1].replace("::", "."), int(named[2]) if named[2] else None) if named else ("", None)


def _by_name(file: ParsedFile, name: str, line: int | None) -> list[Chunk]:
    chunks = file.named(name)
    if not chunks:
        raise InputError(f"{file.path} does not define {name} now")
    if line is None or len(chunks) == 1:
        return chunks
    if in_place := [chunk for chunk in chunks if chunk.start_line == line]:
        return in_place
    lines = ", ".join(str(chunk.start_line) for chunk in chunks)
    raise InputError(f"{file.path} now defines {name} at lines {lines}: open one of those")


def _by_hash(file: ParsedFile, first: int, last: int, wanted: str) -> Chunk:
    """The nearest lines that have the hash."""
    source = file.source
    found = [chunk for chunk in source.chunks if _hash(chunk, file.data) == wanted]
    if not found and 0 <= last - first < 100:  # an edit nearby may have changed where blocks end
        starts = range(1, source.line_count - (last - first) + 1)
        windows = (source.lines(start, start + last - first) for start in starts)
        found = [chunk for chunk in windows if _hash(chunk, file.data) == wanted]
    if not found:
        raise InputError(f"those lines of {file.path} have changed: open the file for its outline")
    return min(found, key=lambda chunk: abs(chunk.start_line - first))


def _hash(chunk: Chunk, data: bytes) -> str:
    return sha256(data[chunk.start_byte : chunk.end_byte].replace(b"\r\n", b"\n"))[:_HASH_DIGITS]
