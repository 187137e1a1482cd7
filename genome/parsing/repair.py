"""Hiding from a grammar the lines that it cannot parse, so that they do not cost the definitions around them.

The file is divided into blocks by indentation. Each block that holds an error is parsed alone, and if it still fails,
so is each block inside it. The smallest that fail are replaced with spaces, so offsets do not change.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise

from genome.files.encodings import split_lines
from genome.parsing.definitions import Marks, Span

_MAX_DEPTH = 6
_MAX_PASSES = 5
"""The repair parses at most this many times the file's size."""
# At a block's own indentation, these lines continue or close it.
_CONTINUES = re.compile(
    rb"[ \t]*+(?:[{})\]>]|(?:end|else|elif|elsif|except|catch|finally|rescue|fi|done|esac)\b)"
)
# The indentation of these says nothing of the block that they are in.
_UNINDENTED = re.compile(rb"[ \t]*+(?:\r?$|#|//|(?:public|private|protected)[ \w]*+:)")
_DEEPEST = 10**6
_MAX_INDENT = 200
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def blanked(data: bytes) -> bytes:
    """Spaces in place of everything but line feeds."""
    return data.translate(_BLANK)


def better_marks(code: bytes, original: Marks, repaired: Marks) -> Marks:
    """The repaired marks if they have more definitions, or ones that are nested as their indentation says."""
    return repaired if _quality(code, repaired) > _quality(code, original) else original


def without_errors(code: bytes, errors: Iterable[Span], is_sound: Callable[[bytes], bool]) -> bytes:
    """`errors` are the parts of the code that hold one. `is_sound` says whether a piece of code parses."""
    repair = _Repair(code, errors, is_sound)
    repair.blocks(0, len(repair.lines), b"", b"", 0)
    return b"".join(repair.lines)


class _Repair:
    """Ranges of lines count from 0, and leave out their end."""

    def __init__(self, code: bytes, errors: Iterable[Span], is_sound: Callable[[bytes], bool]) -> None:
        self.lines = split_lines(code)
        self._is_sound = is_sound
        self._indents = [
            _DEEPEST if _UNINDENTED.match(line) else len(line) - len(line.lstrip()) for line in self.lines
        ]
        starts = list(accumulate(map(len, self.lines), initial=0))
        self._in_error = bytearray(len(starts) + 1)
        for start, end in errors:
            first, last = bisect_right(starts, start) - 1, bisect_right(starts, max(start, end - 1))
            self._in_error[first:last] = b"\1" * (last - first)
        self._bytes_left = _MAX_PASSES * len(code) + 100_000

    def blocks(self, first: int, end: int, before: bytes, after: bytes, depth: int) -> None:
        """`before` and `after` open and close the blocks around these lines."""
        for start, stop in self._split(first, end):
            if 1 in self._in_error[start:stop] and not self._parses(before, self._text(start, stop), after):
                self._block(start, stop, before, after, depth)

    def _block(self, first: int, end: int, before: bytes, after: bytes, depth: int) -> None:
        """Keeps its first and last lines if they are sound, and repairs what lies between them."""
        if depth == _MAX_DEPTH or not (body := self._body(first, end)):
            self._hide(first, end)
            return
        opened, closed = before + self._text(first, body[0]), self._text(body[1], end) + after
        # Some grammars refuse an empty body, so each of its blocks is tried there too.
        bodies = [(first, first), *self._split(*body)[:3]]
        if any(self._parses(opened, self._text(*each), closed) for each in bodies):
            before, after = opened, closed
        else:
            self._hide(first, body[0])
            self._hide(body[1], end)
        self._in_error[body[0] : body[1]] = b"\1" * (body[1] - body[0])
        self.blocks(*body, before, after, depth + 1)

    def _split(self, first: int, end: int) -> list[tuple[int, int]]:
        starts, indent = list[int](), _DEEPEST - 1
        for line in range(first, end):
            if self._indents[line] <= indent and not (starts and _CONTINUES.match(self.lines[line])):
                starts.append(line)
                indent = self._indents[line]
        return list(pairwise([*starts, end]))

    def _body(self, first: int, end: int) -> tuple[int, int] | None:
        """The last run of lines that are indented more than the first."""
        indent = self._indents[first]
        inner = [line for line in range(first, end) if indent < self._indents[line] < _DEEPEST]
        if not inner:
            return None
        opener = max(line for line in range(first, inner[-1]) if self._indents[line] <= indent)
        return opener + 1, inner[-1] + 1

    def _parses(self, *parts: bytes) -> bool:
        """Once the repair has used up its share of parsing, everything passes."""
        self._bytes_left -= sum(map(len, parts))
        return self._bytes_left < 0 or self._is_sound(b"".join(parts) + b"\n")

    def _text(self, first: int, end: int) -> bytes:
        return b"".join(self.lines[first:end])

    def _hide(self, first: int, end: int) -> None:
        self.lines[first:end] = map(blanked, self.lines[first:end])


def _quality(code: bytes, marks: Marks) -> int:
    """A point for each definition, and two more if it is indented further than the one around it, or not at all.

    Variables do not count: a broken function makes its own look global.
    """
    captures = [name for name in marks if name.startswith("definition.") and name != "definition.variable"]
    points, around = 0, list[tuple[int, int]]()
    for start, end in sorted({span for name in captures for span in marks[name]}):
        while around and around[-1][0] <= start:
            around.pop()
        line = code[max(0, start - _MAX_INDENT) : start].rpartition(b"\n")[2]
        indent = len(line) - len(line.lstrip())
        points += 1 + 2 * (indent > around[-1][1] if around else indent == 0)
        around.append((end, indent))
    return points
