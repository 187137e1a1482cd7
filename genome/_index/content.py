"""Matching the prompt against the words in files. Reading them also tells which ones nobody wrote by hand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

from genome._files.listing import ignore_rule
from genome._files.objects import decode
from genome._files.roles import ContentKind, content_kind
from genome._files.snapshot import Snapshot
from genome._index.bm25 import bm25
from genome._index.index import Index
from genome._index.words import Word, look_up, pack

_CONTENT_KINDS: tuple[ContentKind, ...] = get_args(ContentKind)
_FILES_PER_STEP = 1000
_ATTRIBUTE = re.compile(
    rb"^[ \t]*([^#\s]\S*)[ \t].*?([-!]?)linguist-(?:generated|vendored)(=false)?", re.MULTILINE
)


class Content(NamedTuple):
    match: dict[str, float]
    unwritten: dict[str, ContentKind]
    """The files that are generated, minified or binary."""


def match_content(index: Index, snapshot: Snapshot, paths: Sequence[str], query: frozenset[Word]) -> Content:
    """Goes through the paths in order, until the index's deadline."""

    def read(missing: list[str]) -> Iterator[tuple[str, bytes]]:
        for path, data in snapshot.read(missing):
            made = content_kind(path, data)
            yield path, pack(data if made == "written" else b"") + bytes([_CONTENT_KINDS.index(made)])

    documents = {}
    unwritten: dict[str, ContentKind] = {}
    for start in index.deadline.during(range(0, len(paths), _FILES_PER_STEP)):
        for path, value in index.by_blob(
            "words", snapshot, paths[start : start + _FILES_PER_STEP], read
        ).items():
            if (made := _CONTENT_KINDS[value[-1]]) != "written":
                unwritten[path] = made
            elif query:
                documents[path] = look_up(value[:-1], query)
    return Content(bm25(documents), unwritten)


def declared_copied(index: Index, snapshot: Snapshot, paths: Iterable[str]) -> set[str]:
    """The paths that the top `.gitattributes` marks as `linguist-generated` or `linguist-vendored`."""

    def read(missing: list[str]) -> Iterator[tuple[str, bytes]]:
        for path, data in snapshot.read(missing):
            rules = _ATTRIBUTE.findall(data)
            yield path, b"\n".join(b"!" * bool(unset or false) + pattern for pattern, unset, false in rules)

    name = f"{snapshot.repo.folder}/.gitattributes".lstrip("/")
    patterns = index.by_blob("attributes", snapshot, snapshot.files.keys() & {name}, read).get(name)
    if not patterns:
        return set()
    is_marked = ignore_rule(decode(patterns).splitlines(), name.removesuffix(".gitattributes"))
    return set(filter(is_marked, index.deadline.share(0.2).during(paths)))
