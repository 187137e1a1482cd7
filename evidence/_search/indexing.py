"""Keeping the index up to date. It is keyed by blob and path, so only a file that changed is read again."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import msgpack

from agent_hooks._base.store import Store
from evidence._search.chunk_index import ChunkIndex
from evidence._search.chunks import SourceFile
from evidence._search.file_index import FileIndex, make_entry
from evidence._search.scope import is_markdown, is_searchable_text, searchable
from evidence._search.terms import count_terms
from genome._files.roles import role
from genome._files.snapshot import Snapshot
from genome._index.index import Index
from genome._parsing.languages import language_of

FORMAT = 1
"""Raise it when chunks, terms or entries change."""
_FILES_PER_BATCH = 250
_SKIM_FROM_FILES = 100
_SKIM_SHARE = 0.25
_SKIM_TERMS = 12
_ENTRY = msgpack.Decoder(FileIndex)


def load_corpus(index: Index, store: Store, snapshot: Snapshot, question: str = "") -> tuple[ChunkIndex, int]:
    """The corpus, and how many files there was no time for. Those that `question` points to come first."""
    keys = {path: f"{snapshot.files[path].blob}:{path}" for path in searchable(snapshot)}
    saved = store.get_many(keys.values())
    entries = {path: _ENTRY.decode(saved.pop(key)) for path, key in keys.items() if key in saved}
    missing = [path for path in keys if path not in entries]
    if len(missing) > _SKIM_FROM_FILES and index.deadline.left() is not None:
        missing = _likeliest_first(index, snapshot, missing, question)
    waiting = iter(missing)
    while not index.deadline.passed() and (batch := list(islice(waiting, _FILES_PER_BATCH))):
        fresh = dict(_read(index, snapshot, batch))
        store.put_many({keys[path]: msgpack.encode(entry) for path, entry in fresh.items()})
        entries |= fresh
    return ChunkIndex(entries), len(keys) - len(entries)


def _read(index: Index, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[tuple[str, FileIndex]]:
    outlines = index.within(0.7).outlines(snapshot, paths)  # the rest of the time is for their words
    parsed = [path for path in paths if path in outlines or not language_of(path)]
    for path, data in index.deadline.during(snapshot.read(parsed)):
        chunks = []
        if is_searchable_text(path, data):
            definitions = outlines[path].definitions if path in outlines else ()
            chunks = SourceFile(data, definitions, markdown=is_markdown(path)).chunks
        yield path, make_entry(path, data, chunks)


def _likeliest_first(index: Index, snapshot: Snapshot, paths: Sequence[str], question: str) -> list[str]:
    """Looking for a few words in every file takes a small part of the time that parsing them would."""
    terms = [term.encode() for term in sorted(count_terms(question), key=len, reverse=True)[:_SKIM_TERMS]]

    def matches(text: bytes) -> int:
        return sum(map(text.lower().__contains__, terms))

    is_source = {path: bool(language_of(path)) and role(snapshot.inner(path)) == "source" for path in paths}
    found = {path: matches(path.encode(errors="replace")) for path in paths}
    by_path = sorted(paths, key=lambda path: (not is_source[path], -found[path]))
    for path, data in index.deadline.share(_SKIM_SHARE).during(snapshot.read(by_path if terms else ())):
        found[path] += matches(data)
    return sorted(by_path, key=lambda path: -found[path] * (1 + is_source[path]))
