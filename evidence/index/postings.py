"""Looking up which chunks hold a term, in an index that a few changed files do not have to sort again."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from evidence.index.file_index import COUNT_BITS, MAX_COUNT, TERM_SHIFT, FileIndex, term_bits

Numbers = NDArray[np.intp]

_BELOW_TERM = 2**TERM_SHIFT - 1
_NONE: Numbers = np.empty(0, np.intp)
_MAX_CHANGED_SHARE = 0.125


class Postings:
    """The postings of `entries`, whose chunks are numbered in that order.

    Those of the files that `earlier` had too stay in its sorted array, and their numbers are translated at each
    look-up. Only the other files' are sorted, until they are a large share of all. Sorting everything again
    would slow the first question after an edit (benchmarks/server_speed.py).
    """

    def __init__(self, entries: Mapping[str, FileIndex], earlier: "Postings | None" = None) -> None:
        self._changes: tuple[Numbers, _Sorted] | None = None
        starts = _first_chunks(entries)
        if earlier:
            base = earlier._base
            changed = {path: entry for path, entry in entries.items() if base.entries.get(path) is not entry}
            added = sum(len(entry.postings) for entry in changed.values())
            gone = sum(
                len(old.postings) for path, old in base.entries.items() if entries.get(path) is not old
            )
            if max(added, gone) <= _MAX_CHANGED_SHARE * base.postings.nbytes:
                self._base: _Sorted = base
                self._changes = base.numbers_now(entries, starts), _Sorted(changed, starts)
                return
        self._base = _Sorted(entries, starts)

    def look_up(self, term: str) -> tuple[Numbers, Numbers]:
        """The chunks that hold the term, in order, and how often each does."""
        bits = term_bits(term)
        found = self._base.of_term(bits)
        if self._changes:
            numbers_now, changed = self._changes
            if len(found):
                found = numbers_now[found >> COUNT_BITS] << COUNT_BITS | found & MAX_COUNT
                found = found[found >= 0]
            if len(added := changed.of_term(bits)):
                found = np.sort(np.concatenate([found, added]), kind="stable")
        return (found >> COUNT_BITS, found & MAX_COUNT) if len(found) else (_NONE, _NONE)


class _Sorted:
    """Some files' postings in one array, by term and then by chunk."""

    def __init__(self, entries: Mapping[str, FileIndex], starts: Mapping[str, int]) -> None:
        self.entries = entries
        self.postings = np.empty(sum(len(entry.postings) for entry in entries.values()) // 8, np.uint64)
        filled = 0
        for path, entry in entries.items():
            own = np.frombuffer(entry.postings, "<u8")
            np.add(own, np.uint64(starts[path] << COUNT_BITS), out=self.postings[filled : filled + len(own)])
            filled += len(own)
        self.postings.sort()
        self._as_ints = self.postings.data

    def of_term(self, bits: int) -> Numbers:
        """A term's postings, without the term. Most look-ups find none, and `bisect` says so sooner than numpy."""
        start = bisect_left(self._as_ints, bits)
        if start == len(self._as_ints) or self._as_ints[start] > bits | _BELOW_TERM:
            return _NONE
        end = bisect_right(self._as_ints, bits | _BELOW_TERM, start)
        return (self.postings[start:end] & np.uint64(_BELOW_TERM)).astype(np.intp)

    def numbers_now(self, entries: Mapping[str, FileIndex], starts: Mapping[str, int]) -> Numbers:
        """For each of its chunks, the number that it has among `entries`. Negative if its file has changed or gone."""
        counts = np.array([entry.chunk_count for entry in self.entries.values()], np.intp)
        gone = -int(counts.sum())
        moved = [starts[path] if entries.get(path) is old else gone for path, old in self.entries.items()]
        shifts = np.array(moved, np.intp) - (np.cumsum(counts) - counts)
        numbers: Numbers = np.arange(counts.sum()) + np.repeat(shifts, counts)
        return numbers


def _first_chunks(entries: Mapping[str, FileIndex]) -> dict[str, int]:
    starts, total = {}, 0
    for path, entry in entries.items():
        starts[path] = total
        total += entry.chunk_count
    return starts
