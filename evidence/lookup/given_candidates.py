"""Candidates that the caller supplies, which replace the search."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

import msgspec

from agent_hooks import InputError
from agent_hooks.base.files import read_text
from evidence.index.chunks import Chunk, SourceFile
from evidence.index.file_index import FileIndex, make_entry
from evidence.index.scope import BINARY, SECRET, Scope
from evidence.lookup.definitions import ParsedFile
from evidence.lookup.paths import find_file, tidy_path
from evidence.lookup.places import Place as Place
from evidence.lookup.places import parse_place
from evidence.lookup.references import find_chunks

MAX_PLACES = 10_000
_MAX_FILE_BYTES = 20_000_000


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
        if isinstance(item, str | PurePath):  # it is parsed once the files are known
            item = {"path": str(item)}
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
        if place == Place(path=place.path):
            parsed = parse_place(place.path, lambda each: find_file(snapshot, each.path))
            place = parsed if parsed.path else Place(path=_before_lines(place.path))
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
            for chunk in _chunks(ParsedFile(file, source, definitions), place)
        }
        entries[path] = make_entry(file, [chunks[span] for span in sorted(chunks)])
    return entries, list(dict.fromkeys(withheld))


def _before_lines(text: str) -> str:
    """The path of a place in no known file. A drive's letter is a part of it."""
    return text[:2] + text[2:].partition(":")[0]


def _chunks(file: ParsedFile, place: Place) -> list[Chunk]:
    first, last, source = place.start_line, place.end_line, file.source
    if last and not first:
        raise InputError(f"the candidate {place.path} has an end_line and no start_line")
    if place.hash or (place.symbol and not first):
        try:
            return find_chunks(file, place)
        except InputError:
            raise InputError(
                f"the candidate {place.path} defines no {place.symbol or 'such lines'}"
            ) from None
    if first is None:
        return source.chunks
    if not 1 <= first <= (last or first) <= source.line_count:
        raise InputError(f"the candidate {place.path} has no lines {first}-{last or first}")
    around = source.chunk_at(first)
    if last is None:
        return [around or source.lines(first, first)]
    chunk = source.lines(first, last, around.symbol if around else "")
    doc = around.doc_lines if around else None
    if doc and first <= doc[0] and doc[1] <= last and doc != (first, last):
        chunk.doc_lines = doc
    return [chunk]
