"""A snapshot's chunks, numbered by path and then by line, with BM25 over them.

The statistics are the snapshot's own, so a score never depends on what else the cache has seen.
"""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from evidence._search.chunks import Chunk
from evidence._search.file_index import COUNT_BITS, MAX_COUNT, ROW, TERM_SHIFT, FileIndex, term_bits

Numbers = NDArray[np.intp]
Scores = NDArray[np.float64]

_SATURATION, _LENGTH = 1.2, 0.75  # BM25's usual k1 and b
_BELOW_TERM = 2**TERM_SHIFT - 1
_CHUNKS = msgpack.Decoder(list[Chunk])


class ChunkIndex:
    def __init__(self, entries: Mapping[str, FileIndex]) -> None:
        self.paths = sorted(path for path, entry in entries.items() if entry.rows)
        ordered = [entries[path] for path in self.paths]
        self.rows = np.frombuffer(b"".join(entry.rows for entry in ordered), ROW)
        counts = np.array([len(entry.rows) // ROW.itemsize for entry in ordered], np.intp)
        self.file_of: Numbers = np.repeat(np.arange(len(ordered)), counts)
        self.file_starts: Numbers = np.cumsum(counts) - counts
        self._encoded = [entry.chunks for entry in ordered]
        self._decoded: dict[int, list[Chunk]] = {}
        self._postings = np.empty(sum(len(entry.postings) for entry in ordered) // 8, np.uint64)
        filled = 0
        for entry, start in zip(ordered, self.file_starts.tolist(), strict=True):
            own = np.frombuffer(entry.postings, "<u8")
            self._postings[filled : filled + len(own)] = own + np.uint64(start << COUNT_BITS)
            filled += len(own)
        self._postings.sort()

    def __len__(self) -> int:
        return len(self.rows)

    def path(self, number: int) -> str:
        return self.paths[int(self.file_of[number])]

    def chunk(self, number: int) -> Chunk:
        file = int(self.file_of[number])
        if file not in self._decoded:
            self._decoded[file] = _CHUNKS.decode(self._encoded[file])
        return self._decoded[file][number - int(self.file_starts[file])]

    def file_chunks(self, number: int) -> range:
        """The chunks of the file that this one is in."""
        file = int(self.file_of[number])
        end = self.file_starts[file + 1] if file + 1 < len(self.paths) else len(self)
        return range(self.file_starts[file], end)

    def holders(self, term: str) -> Numbers:
        """The chunks that have the term, in order."""
        return self._look_up(term)[0]

    def rarity(self, term: str) -> float:
        held = len(self.holders(term))
        return math.log(1 + (len(self) - held + 0.5) / (held + 0.5))

    def bm25(self, terms: Iterable[str]) -> Scores:
        scores = np.zeros(len(self))
        lengths = self.rows["terms"]
        damping = _SATURATION * (1 - _LENGTH + _LENGTH * lengths / max(1, lengths.sum() / max(1, len(self))))
        for term in terms:
            numbers, counts = self._look_up(term)
            scores[numbers] += self.rarity(term) * counts / (counts + damping[numbers])
        return scores

    def _look_up(self, term: str) -> tuple[Numbers, Numbers]:
        bits = term_bits(term)
        start, end = self._postings.searchsorted(np.array([bits, bits | _BELOW_TERM], np.uint64))
        found = (self._postings[start:end] & np.uint64(_BELOW_TERM)).astype(np.intp)
        return found >> COUNT_BITS, found & MAX_COUNT


def best_first(scores: Scores, count: int) -> Numbers:
    """The numbers of the highest scores above minus infinity. Ties go to the earlier chunk."""
    floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    near = np.flatnonzero((scores >= floor) & (scores > -np.inf))
    return near[np.argsort(-scores[near], kind="stable")][:count]
