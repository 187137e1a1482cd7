"""A file's text as UTF-8, whatever its encoding, and a notebook's as its cells. Parsing and matching read this."""

import re
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from itertools import accumulate
from typing import Literal, NamedTuple, cast, get_args

from genome.files.notebook import is_notebook, read_cells

Encoding = Literal[
    "utf-8", "latin-1", "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949", "cp1250", "cp1251", "cp1252"
]
"""Python's names for the encodings that are told apart. `latin-1` stands for any other bytes."""

_LEGACY = get_args(Encoding)[2:]
_BEFORE_STRING = re.compile(rb'(?<=\n)[ \t]*"\Z')
_AFTER_STRING = re.compile(rb'",?[ \t]*\r?\n')
_MAX_INDENT = 64
_MAGIC = re.compile(r"\s*[%!]")


class FilePlace(NamedTuple):
    """Where one line of the text is stored in the file."""

    line: int
    start: int
    end: int


class FileText:
    """`text` is the file's own bytes if it is in UTF-8. Lines count from 1, and only a line feed ends one."""

    def __init__(self, data: bytes) -> None:
        self.encoding = encoding_of(data)
        self.text = data if self.encoding == "utf-8" else data.decode(self.encoding, "replace").encode()
        self.code = self.text
        """The text, with spaces in place of whatever a parser should not see."""
        self.cells: Sequence[int] = ()
        """In a notebook, the number of each line's cell."""
        self._data = data

    def place(self, line: int) -> FilePlace:
        return FilePlace(line, self._starts[line - 1], self._starts[line])

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, BytesIO(self._data)), initial=0))


class NotebookText(FileText):
    """The source of each cell, one after another."""

    def __init__(self, data: bytes) -> None:
        self.encoding = "utf-8"
        self.cells = []
        self._places: list[FilePlace] = []
        text, code = [], []
        file_line, counted = 1, 0
        for number, cell in enumerate(read_cells(data), 1):
            for line in cell.lines:
                file_line += data.count(b"\n", counted, line.start)
                counted = line.start
                self._places.append(FilePlace(file_line, *_with_quotes(data, line.start, line.end)))
                self.cells.append(number)
                text.append(line.text.encode())
                is_parsed = cell.is_code and not _MAGIC.match(line.text)
                code.append(text[-1] if is_parsed else b" " * len(text[-1]))
        self.text, self.code = (b"\n".join([*lines, b""]) for lines in (text, code))

    def place(self, line: int) -> FilePlace:
        return self._places[line - 1]


def read_text(path: str, data: bytes) -> FileText:
    return NotebookText(data) if is_notebook(path) else FileText(data)


def encoding_of(data: bytes) -> Encoding:
    """Code is mostly ASCII, which drowns the few bytes that tell, so the detector is given the other lines."""
    try:
        data.decode()
    except UnicodeDecodeError:
        import chardet

        lines = b"\n".join(line.strip() for line in data.split(b"\n") if not line.isascii())
        found = chardet.detect(lines, include_encodings=_LEGACY, compat_names=False)["encoding"]
        return cast(Encoding, found or "latin-1")
    return "utf-8"


def _with_quotes(data: bytes, start: int, end: int) -> tuple[int, int]:
    """The whole line of the file, if the string has that line to itself."""
    before = _BEFORE_STRING.search(data, max(0, start - _MAX_INDENT), start)
    after = _AFTER_STRING.match(data, end)
    return (before.start(), after.end()) if before and after else (start, end)
