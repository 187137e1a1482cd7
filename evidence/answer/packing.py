"""Fitting bodies into a budget of bytes, by whole lines. docs/trace.md specifies both ways."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from evidence.values import Budgets, Candidate, Citation, Omission, decode_exactly, split_lines
from genome.files.notebook import cell_source

NUMBERED_EVERY = 5
"""In the text for a model, a line shows its number if that is a multiple of this, or if it starts a citation."""
_SIZE_OFFSET = 400
_HEADING_BYTES = 14
"""What a hit takes in the text besides its lines, its path and its symbol."""


class Packed(NamedTuple):
    candidates: list[int]
    citations: list[Citation]
    left_out: list[Omission]


def pack(
    order: Sequence[int], candidates: Sequence[Candidate], bodies: Mapping[int, bytes], max_bytes: int
) -> Packed:
    """Take each body that still fits, without its long docstring. Then give docstrings the room that is left."""
    packer = _Packer(candidates, bodies, max_bytes)
    packed = [n for n in order if packer.take(n)]
    for n in packed:
        packer.take(n, with_doc=True)
    return packer.result(order, packed)


def pack_by_value(candidates: Sequence[Candidate], bodies: Mapping[int, bytes], budgets: Budgets) -> Packed:
    """Take the best few, and then the others by their score over the square root of their size, down to a limit."""
    packer = _Packer(candidates, bodies, budgets.max_bytes, budgets.max_files)
    best, others = list(bodies)[: budgets.best], list(bodies)[budgets.best :]
    values = {n: candidates[n].prior / math.sqrt(packer.code_size(n) + _SIZE_OFFSET) for n in others}
    worthwhile = sorted((n for n in others if values[n] >= budgets.min_value), key=lambda n: -values[n])
    packed = [n for n in (*best, *worthwhile) if packer.take(n, text_limit=budgets.text_bytes)]
    for n in (packed := sorted(packed)):
        if n in best:
            packer.take(n, with_doc=True, text_limit=budgets.text_bytes)
    return packer.result(sorted([*best, *worthwhile]), sorted(packed, key=lambda n: candidates[n].comes_last))


class _Line(NamedTuple):
    number: int
    start_byte: int
    data: bytes
    is_doc: bool


class _Packer:
    """Keeps track of which lines are taken: a line is cited once, even if candidates overlap."""

    def __init__(
        self, candidates: Sequence[Candidate], bodies: Mapping[int, bytes], max_bytes: int, max_files: int = 0
    ) -> None:
        self._max_files = max_files or math.inf
        self._candidates = candidates
        self._bodies = bodies
        self._lines = cache(lambda n: _lines(candidates[n], bodies[n]))
        self._room = max_bytes
        self._text_size = 0
        self._paths: set[str] = set()
        self._owners: dict[tuple[str, int], int] = {}

    def code_size(self, n: int) -> int:
        if self._candidates[n].doc_lines is None:
            return len(self._bodies[n])
        return sum(len(line.data) for line in self._lines(n) if not line.is_doc)

    def take(self, n: int, *, with_doc: bool = False, text_limit: float = math.inf) -> bool:
        """Take a candidate's lines if they fit. `text_limit` also counts line numbers and headings."""
        candidate = self._candidates[n]
        path = candidate.reference.path
        if path not in self._paths and len(self._paths) >= self._max_files:
            return False
        if path not in self._paths and self.code_size(n) > min(self._room, text_limit - self._text_size):
            return False  # none of its lines is taken yet, so they need not be looked at
        wanted = (line for line in self._lines(n) if with_doc or not line.is_doc)
        new = [line for line in wanted if (path, line.start_byte) not in self._owners]
        size = sum(len(line.data) for line in new)
        text_size = size + sum(map(_prefix_size, new))
        if not with_doc:
            text_size += _HEADING_BYTES + len(candidate.symbol) + (0 if path in self._paths else len(path))
        if size > self._room or self._text_size + text_size > text_limit:
            return False
        self._room -= size
        self._text_size += text_size
        self._paths.add(path)
        self._owners.update({(path, line.start_byte): n for line in new})
        return True

    def result(self, tried: Sequence[int], packed: list[int]) -> Packed:
        left_out = [self._omission(n, "body") for n in tried if n not in packed]
        for n in packed:
            path = self._candidates[n].reference.path
            if any((path, line.start_byte) not in self._owners for line in self._lines(n)):
                left_out.append(self._omission(n, "docstring"))
        return Packed(packed, [citation for n in packed for citation in self._citations(n)], left_out)

    def _omission(self, n: int, what: Literal["body", "docstring"]) -> Omission:
        candidate = self._candidates[n]
        reference = candidate.reference
        whole = (reference.start_line, reference.end_line)
        first, last = candidate.doc_lines if what == "docstring" and candidate.doc_lines else whole
        return Omission(
            path=reference.path, symbol=candidate.symbol, start_line=first, end_line=last, what=what
        )

    def _citations(self, n: int) -> Iterator[Citation]:
        """One for each unbroken run of the lines that the candidate took."""
        candidate = self._candidates[n]
        path = candidate.reference.path
        for is_cited, group in groupby(
            self._lines(n), lambda line: self._owners.get((path, line.start_byte)) == n
        ):
            if is_cited:
                run = list(group)
                data = b"".join(line.data for line in run)
                text, encoding = decode_exactly(data, candidate.encoding)
                readable = (
                    None if encoding == candidate.encoding else data.decode(candidate.encoding, "replace")
                )
                yield Citation(
                    path=path,
                    symbol=candidate.symbol,
                    start_line=run[0].number,
                    end_line=run[-1].number,
                    start_byte=run[0].start_byte,
                    end_byte=run[0].start_byte + len(data),
                    sha256=candidate.reference.sha256,
                    text=text,
                    encoding=encoding,
                    cell_source=cell_source(text) if candidate.is_cell else None,
                    readable=readable,
                )


def _prefix_size(line: _Line) -> int:
    if line.number % NUMBERED_EVERY == 0:
        return len(str(line.number)) + 1
    return 1 if line.data.strip(b"\r\n") else 0


def _lines(candidate: Candidate, body: bytes) -> list[_Line]:
    lines = split_lines(body, candidate.encoding)
    starts = accumulate(map(len, lines), initial=candidate.reference.start_byte)
    first_doc, last_doc = candidate.doc_lines or (0, 0)
    return [
        _Line(number, start, data, first_doc <= number <= last_doc)
        for number, (start, data) in enumerate(
            zip(starts, lines, strict=False), candidate.reference.start_line
        )
    ]
