"""A snapshot's chunks, numbered by path and then by line, with BM25 over them.

The statistics are the snapshot's own, so a score never depends on what else the cache has seen.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from agent_hooks.base.memory import Memory
from evidence.index.chunks import Chunk
from evidence.index.file_index import ROW, FileIndex
from evidence.index.postings import Numbers as Numbers
from evidence.index.postings import Postings
from genome.index.bm25 import K1, B, rarity

Scores = NDArray[np.float64]
Vector = NDArray[np.float32]

_CHUNKS = msgpack.Decoder(list[Chunk])


class RankedChunk(NamedTuple):
    path: str
    chunk: Chunk
    prior: float


class ChunkIndex:
    """Threads may share one. It reuses the work of an `earlier` index for the files that have not changed."""

    def __init__(self, entries: Mapping[str, FileIndex], earlier: "ChunkIndex | None" = None) -> None:
        self.entries = entries
        self.paths = sorted(path for path, entry in entries.items() if entry.rows)
        ordered = {path: entries[path] for path in self.paths}
        self.rows = np.frombuffer(b"".join(entry.rows for entry in ordered.values()), ROW)
        counts = np.array([entry.chunk_count for entry in ordered.values()], np.intp)
        self.file_of: Numbers = np.repeat(np.arange(len(ordered)), counts)
        self.file_starts: Numbers = np.cumsum(counts) - counts
        self._postings: Postings = Postings(ordered, earlier._postings if earlier else None)
        self.memory: Memory = {}
        """What callers have worked out from these chunks, and keep for the next question."""
        self._decoded: dict[str, list[Chunk]] = {}
        if earlier:
            known = earlier._decoded.copy()  # another thread may be adding to it
            self._decoded = {
                path: known[path] for path in known if earlier.entries[path] is entries.get(path)
            }

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def file_numbers(self) -> dict[str, int]:
        return {path: number for number, path in enumerate(self.paths)}

    @cached_property
    def with_invalid_bytes(self) -> set[str]:
        return {path for path, entry in self.entries.items() if entry.has_invalid_bytes}

    def path(self, number: int) -> str:
        return self.paths[int(self.file_of[number])]

    def chunk(self, number: int) -> Chunk:
        file = int(self.file_of[number])
        return self.chunks_in(self.paths[file])[number - int(self.file_starts[file])]

    def chunks_in(self, path: str) -> Sequence[Chunk]:
        """The chunks of one of `paths`, in order."""
        if path not in self._decoded:
            self._decoded[path] = _CHUNKS.decode(self.entries[path].chunks)
        return self._decoded[path]

    def file_chunks(self, number: int) -> range:
        """The chunks of the file that this one is in."""
        file = int(self.file_of[number])
        end = self.file_starts[file + 1] if file + 1 < len(self.paths) else len(self)
        return range(self.file_starts[file], end)

    def holders(self, term: str) -> Numbers:
        """The chunks that have the term, in order."""
        return self._postings.look_up(term)[0]

    def rarity(self, term: str) -> float:
        return rarity(len(self.holders(term)), len(self))

    def bm25(self, terms: Iterable[str]) -> Scores:
        scores = np.zeros(len(self))
        for term in terms:
            numbers, counts = self._postings.look_up(term)
            scores[numbers] += rarity(len(numbers), len(self)) * counts / (counts + self._damping[numbers])
        return scores

    @cached_property
    def _damping(self) -> Scores:
        lengths = self.rows["terms"]
        mean = max(1, lengths.sum() / max(1, len(self)))
        damping: Scores = K1 * (1 - B + B * lengths / mean)
        return damping


def best_first(scores: Scores, count: int) -> Numbers:
    """The numbers of the highest scores above minus infinity. Ties go to the earlier chunk."""
    # Negated, since numpy takes twenty times as long to get past the many equal scores at the bottom.
    floor = -np.partition(-scores, count - 1)[count - 1] if count < len(scores) else -np.inf
    near = np.flatnonzero((scores >= floor) & (scores > -np.inf))
    return near[np.argsort(-scores[near], kind="stable")][:count]
