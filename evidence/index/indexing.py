"""Keeping the chunks of a snapshot up to date: from memory, or else from the cache, or else by reading the file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import msgpack

from agent_hooks.base.memory import Memo
from evidence.index.chunk_index import ChunkIndex
from evidence.index.file_index import FileIndex, make_entry
from evidence.index.scope import Scope
from evidence.index.terms import count_terms
from genome.parsing.languages import language_of
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.store import Store

_FILES_PER_BATCH = 250
_SKIM_FROM_FILES = 100
_SKIM_SHARE = 0.25
_SKIM_TERMS = 12
_PARSING_SHARE = 0.7  # the rest of the time is for the words of the parsed files
_ENTRY = msgpack.Decoder(FileIndex)


class _Loaded(NamedTuple):
    keys: Mapping[str, str]
    """The cache key of each of the corpus's entries, by path."""
    corpus: ChunkIndex


_LOADED = Memo[_Loaded]()


def load_chunks(scope: Scope, store: Store, question: str, deadline: Deadline) -> ChunkIndex:
    """The scope's files, or as many as there is time for: first those that `question` points to."""
    last = _LOADED.last(scope.index.memory) or _Loaded({}, ChunkIndex({}))
    if last.keys == scope.keys:
        return last.corpus
    entries = {
        path: last.corpus.entries[path] for path, key in scope.keys.items() if last.keys.get(path) == key
    }
    changed = {path: key for path, key in scope.keys.items() if path not in entries}
    saved = store.get_many(changed.values(), deadline)
    entries |= {path: _ENTRY.decode(saved.pop(key)) for path, key in changed.items() if key in saved}
    missing = [path for path in changed if path not in entries]
    if len(missing) > _SKIM_FROM_FILES and deadline.left() is not None:
        missing = likeliest_first(scope, missing, question, deadline.share(_SKIM_SHARE))
    waiting = iter(missing)
    while not deadline.passed() and (batch := list(islice(waiting, _FILES_PER_BATCH))):
        fresh = dict(_read(scope, batch, deadline))
        store.put_many({changed[path]: msgpack.encode(entry) for path, entry in fresh.items()}, deadline)
        entries |= fresh
    corpus = ChunkIndex(entries, last.corpus)
    _LOADED.put(scope.index.memory, None, _Loaded({path: scope.keys[path] for path in entries}, corpus))
    return corpus


def _read(scope: Scope, paths: Sequence[str], deadline: Deadline) -> Iterator[tuple[str, FileIndex]]:
    outlines = scope.index.outlines(scope.snapshot, paths, deadline.share(_PARSING_SHARE))
    parsed = [path for path in paths if path in outlines or not language_of(path)]
    for file in deadline.during(scope.snapshot.texts(parsed)):
        definitions = outlines[file.path].definitions if file.path in outlines else ()
        yield file.path, make_entry(file, scope.chunks(file, definitions))


def likeliest_first(scope: Scope, paths: Sequence[str], question: str, deadline: Deadline) -> list[str]:
    """The paths, by how many of the question's words they hold. That takes far less time than parsing them."""
    terms = [term.encode() for term in sorted(count_terms(question), key=len, reverse=True)[:_SKIM_TERMS]]

    def matches(text: bytes) -> int:
        return sum(map(text.lower().__contains__, terms))

    is_source = {path: bool(language_of(path)) and scope.roles[path] == "source" for path in paths}
    found = {path: matches(path.encode(errors="replace")) for path in paths}
    by_path = sorted(paths, key=lambda path: (not is_source[path], -found[path]))
    for file in deadline.during(scope.snapshot.texts(by_path if terms else ())):
        found[file.path] += matches(file.text)
    return sorted(by_path, key=lambda path: -found[path] * (1 + is_source[path]))
