"""Finding the source lines of a Jupyter notebook's cells, with the exact bytes at which each is stored.

A JSON parser gives no positions, and refuses a whole notebook for one NaN in a plot, so the JSON is scanned.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(rb'"(?P<string>[^"\\]*+(?:\\.[^"\\]*+)*+)"?(?P<key>\s*+:)?|[\[\]{}]', re.DOTALL)
_LINE = re.compile(rb"(?:[^\\]++|\\[^n])++(?:\\n)?|\\n", re.DOTALL)
_QUOTES = re.compile(r'(\\.)|\A\s*+"|"\s*+,?\s*+(?:"|\Z)', re.DOTALL)
_SOURCE_KEYS = (b"source", b"input")  # format 3 called a code cell's source its input
_CELL_LISTS = ([b"cells"], [b"worksheets", b"", b"cells"])


class CellLine(NamedTuple):
    text: str
    """With no line ending."""
    start: int
    end: int
    """The bytes of the file that hold it, inside JSON's quotes."""


class Cell(NamedTuple):
    is_code: bool
    lines: list[CellLine]


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


def read_cells(data: bytes) -> Iterator[Cell]:
    """The cells in order, without their outputs. A damaged notebook gives those before the damage."""
    keys: list[bytes] = []  # the latest key of each object or array that is open
    depth, is_code, pieces = 0, False, list[tuple[int, int]]()  # `depth` is that of the open cell, if any
    for token in _TOKEN.finditer(data):
        if token["key"]:
            keys[-1:] = [token["string"]]
        elif token.lastgroup:
            if depth and keys[depth - 1] in _SOURCE_KEYS:
                pieces.append(token.span("string"))
            elif depth == len(keys) and depth and keys[-1] == b"cell_type":
                is_code = token["string"] == b"code"
        elif token[0] in b"[{":
            if not depth and len(keys) in (2, 4) and keys[:-1] in _CELL_LISTS:
                depth, is_code, pieces = len(keys) + 1, False, []
            keys.append(b"")
        elif keys:
            if depth == len(keys):
                depth = 0
                yield Cell(is_code, _lines(data, pieces))
            keys.pop()


def cell_source(cited: str) -> str:
    """The source that a cited part of a notebook's JSON stands for."""
    return _unescaped(_QUOTES.sub(lambda match: match[1] or "", cited))


def _lines(data: bytes, strings: list[tuple[int, int]]) -> list[CellLine]:
    """Most programs save one string a line, and some save one for the whole cell."""
    lines = []
    for start, end in strings:
        for line in _LINE.finditer(data, start, end):
            text = _unescaped(line[0].decode(errors="replace"))
            lines.append(CellLine(text.removesuffix("\n").replace("\n", " "), *line.span()))
    return lines


def _unescaped(content: str) -> str:
    try:
        text: str = json.loads(f'"{content}"', strict=False)
    except ValueError:
        return content
    return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair
