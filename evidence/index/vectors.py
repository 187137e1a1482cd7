"""Chunks as vectors. A text is embedded once, for every commit, worktree and process that needs it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from evidence.index.chunk_index import ChunkIndex, Vector, best_first
from evidence.index.embedding_model import DIMENSIONS, Embedder
from evidence.index.file_index import file_stem
from evidence.index.scope import Scope, is_code
from evidence.index.stores import WAS_ASKED, search_version
from evidence.index.terms import as_prose, spelled_out
from genome.files.snapshot import Snapshot
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.store import Store

# 64 tokens of distinct words rank as well as 256 of raw source, in a third of the time.
_CHUNK_TOKENS = 64
_QUESTION_TOKENS = 128
_CHARS_PER_TOKEN = 12
_CHUNKS_PER_WRITE = 64
# Search prefers the same kinds of chunk, and a longer one matches more questions.
_SOURCE, _CODE, _FUNCTION, _LOG_LENGTH = 1.5, 1.0, 1.0, 0.5

Progress = Callable[[int, int], None]
"""Called with the number of chunks embedded so far, and the total."""


class Vectors:
    def __init__(self, embedder: Embedder, store: Store, snapshot: Snapshot, corpus: ChunkIndex) -> None:
        self._embedder = embedder
        self._store = store
        self._snapshot = snapshot
        self._corpus = corpus

    def of_question(self, question: str) -> Vector:
        text = spelled_out(question[: _QUESTION_TOKENS * _CHARS_PER_TOKEN])
        return self._embedder.embed(self._embedder.tokens(text, _QUESTION_TOKENS))

    def of_chunks(
        self, numbers: Sequence[int], deadline: Deadline, progress: Progress | None = None
    ) -> dict[int, Vector]:
        """The cached vectors, and as many new ones as there is time for, in the order given."""
        contents = self._corpus.rows["key"][list(numbers)].tolist()
        keys = {
            n: f"chunk:{search_version()}:{content:x}" for n, content in zip(numbers, contents, strict=True)
        }
        known = self._cached(keys.values(), deadline)
        missing = list({keys[n]: n for n in numbers if keys[n] not in known}.values())
        if missing and deadline.left() is not None:
            self._store.put_many({WAS_ASKED: b"yes"}, deadline)
        for start in deadline.during(range(0, len(missing), _CHUNKS_PER_WRITE)):
            texts = self._texts(missing[start : start + _CHUNKS_PER_WRITE])
            known |= self._embed({keys[n]: text for n, text in texts}, deadline)
            if progress:
                progress(min(start + _CHUNKS_PER_WRITE, len(missing)), len(missing))
        found = [n for n in numbers if keys[n] in known]
        matrix = np.frombuffer(b"".join(known[keys[n]] for n in found), "<f2").reshape(-1, DIMENSIONS)
        return dict(zip(found, matrix.astype(np.float32), strict=True))

    def _cached(self, keys: Iterable[str], deadline: Deadline) -> dict[str, bytes]:
        """The store maps a chunk's key to the key of the model's input, and that to the vector."""
        inputs = {key: value.decode() for key, value in self._store.get_many(keys, deadline).items()}
        vectors = self._store.get_many(inputs.values(), deadline)
        return {key: vectors[inputs[key]] for key in inputs if inputs[key] in vectors}

    def _embed(self, texts: Mapping[str, str], deadline: Deadline) -> dict[str, bytes]:
        """The model reads only the start of a chunk, so an edit further down costs no new vector."""
        tokens = {key: self._embedder.tokens(text, _CHUNK_TOKENS) for key, text in texts.items()}
        inputs = {
            key: hashlib.blake2b(repr(ids).encode(), digest_size=12).hexdigest()
            for key, ids in tokens.items()
        }
        vectors = self._store.get_many(inputs.values(), deadline)
        unknown = {inputs[key]: ids for key, ids in tokens.items() if inputs[key] not in vectors}
        fresh = {key: _compact(self._embedder.embed(ids)) for key, ids in deadline.during(unknown.items())}
        vectors |= fresh
        done = [key for key in inputs if inputs[key] in vectors]
        self._store.put_many(fresh | {key: inputs[key].encode() for key in done}, deadline)
        return {key: vectors[inputs[key]] for key in done}

    def _texts(self, numbers: Sequence[int]) -> Iterator[tuple[int, str]]:
        files = dict(self._snapshot.read(dict.fromkeys(map(self._corpus.path, numbers))))
        for number in numbers:
            path, chunk = self._corpus.path(number), self._corpus.chunk(number)
            if path in files:
                words = list(dict.fromkeys(as_prose(chunk.text(files[path])).split()))[:_CHUNK_TOKENS]
                yield number, f"{as_prose(f'{file_stem(path)} {chunk.symbol}')}: {' '.join(words)}"


def likeliest_chunks(scope: Scope, corpus: ChunkIndex, count: int) -> list[int]:
    """Those to embed before anything is asked."""
    by_file = [_SOURCE * (scope.roles[path] == "source") + _CODE * is_code(path) for path in corpus.paths]
    rows = corpus.rows
    by_chunk = _FUNCTION * rows["is_function"] + _LOG_LENGTH * np.log1p(rows["terms"])
    numbers: list[int] = best_first(np.array(by_file)[corpus.file_of] + by_chunk, count).tolist()
    return numbers


def _compact(vector: Vector) -> bytes:
    return vector.astype("<f2").tobytes()
