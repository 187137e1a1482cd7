"""Chunks as vectors, cached by content: a function is embedded once for every commit that holds it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from agent_hooks._base.deadline import Deadline
from agent_hooks._base.store import Store
from evidence._search.chunk_index import ChunkIndex
from evidence._search.file_index import file_stem
from evidence._search.model import DIMENSIONS, Embedder
from evidence._search.terms import as_prose, spelled_out
from genome._files.snapshot import Snapshot

# 64 tokens of distinct words rank as well as 256 of raw source, in a third of the time ("Weights" in docs/lecter.md).
_CHUNK_TOKENS = 64
_QUESTION_TOKENS = 128
_CHARS_PER_TOKEN = 12
_CHUNKS_PER_WRITE = 64

Vector = NDArray[np.float32]
Progress = Callable[[int, int], None]
"""Is told how many chunks are embedded, and of how many."""


class Vectors:
    def __init__(self, embedder: Embedder, store: Store, snapshot: Snapshot, corpus: ChunkIndex) -> None:
        self._embedder = embedder
        self._store = store
        self._snapshot = snapshot
        self._corpus = corpus

    def of_question(self, question: str) -> Vector:
        text = spelled_out(question[: _QUESTION_TOKENS * _CHARS_PER_TOKEN])
        return self._embedder.embed(text, _QUESTION_TOKENS)

    def of_chunks(
        self, numbers: Sequence[int], deadline: Deadline, progress: Progress | None = None
    ) -> dict[int, Vector]:
        """Those that are cached, and of the others as many as there is time for, in the order given."""
        keys = {
            n: f"v:{key:x}" for n, key in zip(numbers, self._corpus.rows["key"][list(numbers)], strict=True)
        }
        known = self._store.get_many(keys.values())
        missing = list({keys[n]: n for n in numbers if keys[n] not in known}.values())
        for start in deadline.during(range(0, len(missing), _CHUNKS_PER_WRITE)):
            texts = deadline.during(self._texts(missing[start : start + _CHUNKS_PER_WRITE]))
            fresh = {keys[n]: _compact(self._embedder.embed(text, _CHUNK_TOKENS)) for n, text in texts}
            self._store.put_many(fresh)
            known |= fresh
            if progress:
                progress(min(start + _CHUNKS_PER_WRITE, len(missing)), len(missing))
        found = [n for n in numbers if keys[n] in known]
        matrix = np.frombuffer(b"".join(known[keys[n]] for n in found), "<f2").reshape(-1, DIMENSIONS)
        return dict(zip(found, matrix.astype(np.float32), strict=True))

    def _texts(self, numbers: Sequence[int]) -> Iterator[tuple[int, str]]:
        files = dict(self._snapshot.read(dict.fromkeys(map(self._corpus.path, numbers))))
        for number in numbers:
            path, chunk = self._corpus.path(number), self._corpus.chunk(number)
            if path in files:
                body = files[path][chunk.start_byte : chunk.end_byte].decode(errors="replace")
                words = list(dict.fromkeys(as_prose(body).split()))[:_CHUNK_TOKENS]
                yield number, f"{as_prose(f'{file_stem(path)} {chunk.symbol}')}: {' '.join(words)}"


def _compact(vector: Vector) -> bytes:
    return vector.astype("<f2").tobytes()
