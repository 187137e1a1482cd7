"""Candidates that the caller names, in place of discovery's."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

import msgspec
from msgspec import Struct

from agent_hooks import InputError
from agent_hooks.base.files import read_text
from evidence.index.chunks import Chunk, SourceFile
from evidence.index.file_index import FileIndex, make_entry
from evidence.index.scope import BINARY, SECRET, Scope
from evidence.lookup.paths import find_file, tidy_path
from evidence.values import Line
from genome.parsing.outline import Definition

MAX_PLACES = 10_000
_MAX_FILE_BYTES = 20_000_000
# PATH:FIRST-LAST, PATH:LINE with whatever grep prints after it, or PATH::SYMBOL.
_SPELLED = re.compile(
    r"(?P<path>.+?)(?::(?P<first>\d{1,9})(?:-(?P<last>\d{1,9}))?(?::.*)?|::(?P<symbol>.+))?"
)


class Place(Struct, kw_only=True):
    """Exact lines; the function around one line; a symbol; or else the whole file."""

    path: str
    start_line: Line | None = None
    end_line: Line | None = None
    symbol: str | None = None


def read_places(path: Path) -> list[Place]:
    """A JSON list, the JSON that `ask` prints, or one place a line, as JSON or as text."""
    text = read_text(path, limit=_MAX_FILE_BYTES)
    try:
        try:
            listed = json.loads(text)
        except ValueError:
            lines = filter(None, map(str.strip, text.split("\n")))
            listed = [json.loads(line) if line.startswith(("{", '"')) else line for line in lines]
        if isinstance(listed, dict):
            listed = listed.get("citations", listed.get("candidates", [listed]))
        return as_places(listed if isinstance(listed, list) else [listed])
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"{path} is not a list of candidates: {error}") from None


def as_places(listed: Iterable[str | PurePath | Mapping[str, Any]]) -> list[Place]:
    places = []
    for number, item in enumerate([listed] if isinstance(listed, str) else listed, 1):
        if number > MAX_PLACES:
            raise InputError(f"there are more than {MAX_PLACES:,} candidates")
        if isinstance(item, PurePath):
            item = {"path": str(item)}
        elif isinstance(item, str) and (match := _SPELLED.fullmatch(item)):
            item = {"start_line": match["first"], "end_line": match["last"], **match.groupdict()}
        try:
            places.append(msgspec.convert(item, Place, strict=False))
        except msgspec.ValidationError as error:
            raise InputError(f"candidate {number}: {error}") from None
    return places


def supplied_entries(scope: Scope, places: Sequence[Place]) -> tuple[dict[str, FileIndex], list[str]]:
    """An index of those places alone, and the files that were withheld because they hold secrets."""
    snapshot = scope.snapshot
    by_path: dict[str, list[Place]] = {}
    withheld = []
    for place in places:
        # The whole path from the root decides: a name given from inside `secrets/` does not show it.
        path = find_file(snapshot, place.path)
        if scope.is_secret(path or tidy_path(place.path)):
            withheld.append(path or place.path)
        elif path and snapshot.files[path].blob:
            by_path.setdefault(path, []).append(place)
        else:
            where = snapshot.repo.root / snapshot.repo.folder
            raise InputError(
                f"the candidate {place.path} is not a readable file in {where}, or it is ignored"
            )
    outlines = scope.index.outlines(snapshot, by_path)
    entries = {}
    for file in snapshot.texts(by_path):
        path = file.path
        if (reason := scope.content_reason(file)) == BINARY:
            raise InputError(f"the candidate {path} is not text")
        if reason == SECRET:
            withheld.append(path)
            continue
        definitions = outlines[path].definitions if path in outlines else ()
        source = SourceFile(file, definitions)
        chunks = {
            (chunk.start_byte, chunk.end_byte): chunk
            for place in by_path[path]
            for chunk in _chunks(source, definitions, place)
        }
        entries[path] = make_entry(file, [chunks[span] for span in sorted(chunks)])
    return entries, list(dict.fromkeys(withheld))


def _chunks(source: SourceFile, definitions: Sequence[Definition], place: Place) -> list[Chunk]:
    first, last = place.start_line, place.end_line
    if last and not first:
        raise InputError(f"the candidate {place.path} has an end_line and no start_line")
    if first is None and place.symbol:
        named = [n for n, each in enumerate(definitions) if f".{each.qualified}".endswith(f".{place.symbol}")]
        if not named:
            raise InputError(f"the candidate {place.path} defines no {place.symbol}")
        return [source.definition(n) for n in named]
    if first is None:
        return source.chunks
    if not first <= (last or first) <= source.line_count:
        raise InputError(f"the candidate {place.path} has no lines {first}-{last or first}")
    around = [chunk for chunk in source.chunks if chunk.start_line <= first <= chunk.end_line]
    if last is None:
        return around or [source.lines(first, first)]
    chunk = source.lines(first, last, around[0].symbol if around else "")
    if (
        around
        and (doc := around[0].doc_lines)
        and first <= doc[0]
        and doc[1] <= last
        and doc != (first, last)
    ):
        chunk.doc_lines = doc
    return [chunk]
