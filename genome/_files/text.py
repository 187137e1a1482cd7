"""A file's text as UTF-8, whatever its encoding, and a notebook's as its cells. Parsing and matching read this."""

import codecs
import re
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from itertools import accumulate
from typing import Literal, NamedTuple, cast

from genome._files.notebook import is_notebook, read_cells

# fmt: off
Encoding = Literal[
    "utf-8", "latin-1", "cp932", "euc_jp", "gb18030", "cp950", "cp949", "cp866", "cp874", "koi8-u",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258",
    "iso8859-2", "iso8859-4", "iso8859-5", "iso8859-6", "iso8859-7", "iso8859-8", "iso8859-13",
]
# fmt: on
"""Python's names for what `encoding_of` can find, and `latin-1`, which stands for any bytes."""

# The detector means these names as browsers do, with the characters that Windows added.
_SUPERSETS = {"shift_jis": "cp932", "big5": "cp950", "euc_kr": "cp949", "gbk": "gb18030"}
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
    try:
        data.decode()
    except UnicodeDecodeError:
        from chardetng_py import detect  # type: ignore[import-untyped]

        name = codecs.lookup(detect(data)).name
        return cast(Encoding, _SUPERSETS.get(name, name))
    return "utf-8"


def _with_quotes(data: bytes, start: int, end: int) -> tuple[int, int]:
    """The whole line of the file, if the string has that line to itself."""
    before = _BEFORE_STRING.search(data, max(0, start - _MAX_INDENT), start)
    after = _AFTER_STRING.match(data, end)
    return (before.start(), after.end()) if before and after else (start, end)
