"""Fitting the kept bodies into a budget of bytes, by whole lines."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from evidence._values import Candidate, Citation, Omission, spell, split_lines


class Packed(NamedTuple):
    candidates: list[int]
    citations: list[Citation]
    left_out: list[Omission]


def pack(
    order: Sequence[int], candidates: Sequence[Candidate], bodies: Mapping[int, bytes], max_bytes: int
) -> Packed:
    """Take each body that still fits, without its long docstring. Then give docstrings the room that is left."""
    lines = {n: dict(enumerate(split_lines(bodies[n]), candidates[n].reference.start_line)) for n in order}
    owners: dict[tuple[str, int], int] = {}  # a line is cited once, even if candidates overlap
    room = max_bytes

    def take(n: int, wanted: Sequence[int]) -> bool:
        nonlocal room
        path = candidates[n].reference.path
        new = [line for line in wanted if (path, line) not in owners]
        size = sum(len(lines[n][line]) for line in new)
        if size > room:
            return False
        room -= size
        owners.update({(path, line): n for line in new})
        return True

    packed, left_out = [], []
    for n in order:
        if take(n, [line for line in lines[n] if not _in_doc(candidates[n], line)]):
            packed.append(n)
        else:
            reference = candidates[n].reference
            left_out.append(_omission(candidates[n], (reference.start_line, reference.end_line), "body"))
    for n in packed:
        if (doc := candidates[n].doc_lines) and not take(n, list(lines[n])):
            left_out.append(_omission(candidates[n], doc, "docstring"))

    citations: list[Citation] = []
    for n in packed:
        cited = {line for line in lines[n] if owners.get((candidates[n].reference.path, line)) == n}
        citations += _runs(candidates[n], lines[n], cited)
    return Packed(packed, citations, left_out)


def _in_doc(candidate: Candidate, line: int) -> bool:
    return candidate.doc_lines is not None and candidate.doc_lines[0] <= line <= candidate.doc_lines[1]


def _omission(candidate: Candidate, lines: tuple[int, int], what: Literal["body", "docstring"]) -> Omission:
    path = candidate.reference.path
    return Omission(path=path, symbol=candidate.symbol, start_line=lines[0], end_line=lines[1], what=what)


def _runs(candidate: Candidate, lines: Mapping[int, bytes], cited: set[int]) -> Iterator[Citation]:
    reference = candidate.reference
    offsets = dict(
        enumerate(accumulate(map(len, lines.values()), initial=reference.start_byte), reference.start_line)
    )
    for is_cited, group in groupby(lines, cited.__contains__):
        if is_cited:
            run = list(group)
            text, encoding = spell(b"".join(lines[line] for line in run))
            yield Citation(
                path=reference.path,
                symbol=candidate.symbol,
                start_line=run[0],
                end_line=run[-1],
                start_byte=offsets[run[0]],
                end_byte=offsets[run[-1] + 1],
                sha256=reference.sha256,
                text=text,
                encoding=encoding,
            )
