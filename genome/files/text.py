"""A file's text as UTF-8, whatever its encoding, and a notebook's as its cells. Parsing and matching read this."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from genome.files.encodings import Encoding as Encoding
from genome.files.encodings import decode, split_lines
from genome.files.notebook import is_notebook, read_cells
from genome.files.roles import ContentKind, content_kind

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
    """Lines count from 1, and only a line feed ends one."""

    def __init__(self, path: str, data: bytes, encoding: Encoding = "utf-8") -> None:
        self.path = path
        self.data = data
        """The file's exact bytes."""
        decoded, self.encoding = decode(data, encoding)
        text = decoded.encode()
        self.text = data if text == data else text
        """In UTF-8, with no byte order mark. If that changes nothing, it is `data` itself."""
        self.code = self.text
        """The text, with spaces in place of whatever a parser should not see."""
        self.cells: Sequence[int] = ()
        """In a notebook, the number of each line's cell."""

    @cached_property
    def kind(self) -> ContentKind:
        return content_kind(self.path, self.data if is_notebook(self.path) else self.text)

    @cached_property
    def has_invalid_bytes(self) -> bool:
        """Whether some bytes are not valid in its encoding, so that the text has U+FFFD in their place."""
        try:
            self.data.decode(self.encoding)
        except UnicodeDecodeError:
            return True
        return False

    @cached_property
    def string(self) -> str:
        """The text, with every line ending in a plain line feed."""
        return self.text.decode().replace("\r\n", "\n").removesuffix("\n") + "\n"

    @cached_property
    def line_starts(self) -> list[int]:
        """Where each line starts in `data`, and then where the last one ends."""
        return list(accumulate(map(len, split_lines(self.data, self.encoding)), initial=0))

    def place(self, line: int) -> FilePlace:
        return FilePlace(line, self.line_starts[line - 1], self.line_starts[line])


class NotebookText(FileText):
    """The source of each cell, one after another. Jupyter saves only UTF-8."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data, self.encoding = path, data, "utf-8"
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


def read_text(path: str, data: bytes, encoding: Encoding = "utf-8") -> FileText:
    """`encoding` is that of a file with no byte order mark."""
    return NotebookText(path, data) if is_notebook(path) else FileText(path, data, encoding)


def _with_quotes(data: bytes, start: int, end: int) -> tuple[int, int]:
    """The whole line of the file, if the string has that line to itself."""
    before = _BEFORE_STRING.search(data, max(0, start - _MAX_INDENT), start)
    after = _AFTER_STRING.match(data, end)
    return (before.start(), after.end()) if before and after else (start, end)
