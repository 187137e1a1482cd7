"""The words in files, for matching a prompt. Generated, minified and binary files are found on the way."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple, get_args

from genome.files.roles import ContentKind
from genome.files.snapshot import Snapshot
from genome.files.text import FileText
from genome.index.bm25 import bm25
from genome.index.index import Index
from genome.index.words import Word, look_up, pack
from replay_corpus.base.deadline import NEVER, Deadline

_CONTENT_KINDS: tuple[ContentKind, ...] = get_args(ContentKind)
_FILES_PER_STEP = 1000


class FileWords(NamedTuple):
    packed: dict[str, bytes]
    """The words of each file that was written by hand."""
    unwritten: dict[str, ContentKind]
    """The files that are generated, minified or binary."""


def read_words(
    index: Index,
    snapshot: Snapshot,
    paths: Sequence[str],
    included: Collection[str] = (),
    deadline: Deadline = NEVER,
) -> FileWords:
    """Reads the paths in order, until the deadline. A text file in `included` always counts as written by hand."""
    values: dict[str, bytes] = {}
    for start in deadline.during(range(0, len(paths), _FILES_PER_STEP)):
        some = paths[start : start + _FILES_PER_STEP]
        values |= index.from_text("words", snapshot, some, _words, deadline)
    overruled = [path for path in included if values.get(path, b"\0")[-1]]
    values |= index.from_text(
        "included words", snapshot, overruled, partial(_words, is_included=True), deadline
    )
    packed = {path: value[:-1] for path, value in values.items() if not value[-1]}
    return FileWords(packed, {path: _CONTENT_KINDS[value[-1]] for path, value in values.items() if value[-1]})


def match_content(packed: Mapping[str, bytes], query: frozenset[Word]) -> dict[str, float]:
    return bm25({path: look_up(value, query) for path, value in packed.items()}) if query else {}


def _words(file: FileText, *, is_included: bool = False) -> bytes:
    """The file's packed words, and then a byte for its kind."""
    if file.kind == "written" or (is_included and file.kind != "binary"):
        return pack(file.text) + b"\0"
    return bytes([_CONTENT_KINDS.index(file.kind)])
