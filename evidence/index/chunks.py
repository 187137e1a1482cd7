"""Cutting a file into what can be cited: whole functions, style rules, and blocks of the lines between them."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from msgspec import Struct

from evidence.index.style_sheets import is_style_sheet, selectors_by_line
from genome.files.encodings import Encoding, split_lines
from genome.files.masking import mask_file
from genome.files.notebook import cell_source
from genome.files.text import FileText
from genome.parsing.outline import Definition

MAX_FUNCTION_BYTES = 8000
"""Without its docstring. A larger one would crowd a packet, and is cut into its inner functions and blocks."""
HASH_DIGITS = 6
_BLOCK_LINES = 40
_BLOCK_BYTES = 2000
_LONG_DOC_BYTES = 120
_FUNCTIONS = ("function", "method", "macro")
_HEADING = re.compile(rb"#{1,6} +\S")
_HEADING_BYTES = 81
_WORD = re.compile(rb"[A-Za-z\x80-\xff]{2}")
_SCRIPT_TAG = re.compile(rb"\s*</?script\b[^>]*>\s*")


class Chunk(Struct, array_like=True, gc=False, kw_only=True):
    """Whole lines of a file. In a notebook they are whole lines of a cell, which may be a part of one of the file's."""

    symbol: str
    start_line: int
    end_line: int
    start_byte: int
    end_byte: int
    size: int
    """Its bytes without a long docstring."""
    doc_lines: tuple[int, int] | None = None
    is_function: bool = False
    calls: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    """Other names in it. A property, a callback or a class is used without being called."""
    encoding: Encoding = "utf-8"
    is_cell: bool = False
    overload: str = ""
    """Its hash, if it is a definition whose name also fits another in the file."""

    def hash(self, data: bytes) -> str:
        """Of its text, given its file's bytes. Line endings make no difference."""
        text = self.text(data).replace("\r\n", "\n").removesuffix("\n")
        return hashlib.sha256(text.encode()).hexdigest()[:HASH_DIGITS]

    def text(self, data: bytes) -> str:
        """Its source, given its file's bytes."""
        text = data[self.start_byte : self.end_byte].decode(self.encoding, "replace").removeprefix("\ufeff")
        return cell_source(text) if self.is_cell else text

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.symbol.rpartition(".")[0].rpartition(".")[2]


class SourceFile:
    """A file's lines and definitions.

    Public methods use the lines and bytes of the file itself. Private ones use those of its decoded text.
    """

    def __init__(self, file: FileText, definitions: Sequence[Definition] = ()) -> None:
        self._file = file
        self._text = self._file.text
        self._lines = [b"", *split_lines(self._text)]  # so that they count from 1
        self._starts = [*accumulate(map(len, self._lines), initial=0)]
        self._definitions = definitions
        self._children: dict[int | None, list[int]] = {}
        for index, definition in enumerate(definitions):
            self._children.setdefault(definition.parent, []).append(index)

    @property
    def line_count(self) -> int:
        """In a notebook, up to the last line of source."""
        return self._file.place(len(self._lines) - 1).line if len(self._lines) > 1 else 0

    @cached_property
    def chunks(self) -> list[Chunk]:
        """In the file's order. No two overlap."""
        found: list[Chunk] = []
        symbols = self._labels()
        line = 1
        for function in self._functions():
            if function.start_line >= line:
                found += [*self._blocks(line, function.start_line - 1, symbols), function]
                line = function.end_line + 1
        return [
            self._in_file(chunk, is_definition=chunk.is_function)
            for chunk in (*found, *self._blocks(line, len(self._lines) - 1, symbols))
        ]

    def chunk_at(self, line: int) -> Chunk | None:
        return next((each for each in self.chunks if each.start_line <= line <= each.end_line), None)

    def lines(self, first: int, last: int, symbol: str = "") -> Chunk:
        """Those lines. In a notebook they stop at the end of the first cell's source, so that no output is cited."""
        if cells := self._file.cells:
            file_lines = [self._file.place(line).line for line in range(1, len(cells) + 1)]
            first = min(bisect_left(file_lines, first) + 1, len(cells))
            last = max(first, min(bisect_right(file_lines, last), bisect_right(cells, cells[first - 1])))
        return self._in_file(self._span(first, last, symbol))

    def definition(self, index: int) -> Chunk:
        """With its decorators, and the comment above it."""
        return self._in_file(self._definition(index), is_definition=True)

    def _in_file(self, chunk: Chunk, *, is_definition: bool = False) -> Chunk:
        """Moves a chunk from its place in the text to its place in the file."""
        file = self._file
        if file.text is not file.data:
            first, last = file.place(chunk.start_line), file.place(chunk.end_line)
            chunk.start_line, chunk.start_byte = first.line, first.start
            chunk.end_line, chunk.end_byte = last.line, last.end
            chunk.encoding, chunk.is_cell = file.encoding, bool(file.cells)
        if is_definition and self._name_counts[chunk.symbol] > 1:
            chunk.overload = chunk.hash(file.data)
        return chunk

    @cached_property
    def _name_counts(self) -> Counter[str]:
        """How many definitions each name fits. `A.run` is fitted by `run` too."""
        names = (each.qualified.split(".") for each in self._definitions if each.kind != "impl")
        return Counter(".".join(parts[start:]) for parts in names for start in range(len(parts)))

    def _span(self, first: int, last: int, symbol: str = "") -> Chunk:
        start, end = self._starts[first], self._starts[last + 1]
        return Chunk(
            symbol=symbol, start_line=first, end_line=last, start_byte=start, end_byte=end, size=end - start
        )

    def _definition(self, index: int) -> Chunk:
        definition = self._definitions[index]
        doc, cells = definition.doc, self._file.cells
        first = min(definition.start_line, self._line_at(doc[0])) if doc else definition.start_line
        last = definition.end_line
        if cells:  # outputs lie between two cells
            cell = cells[definition.start_line - 1]
            first, last = max(first, bisect_left(cells, cell) + 1), min(last, bisect_right(cells, cell))
        chunk = self._span(first, last, definition.qualified)
        if doc and not cells and doc[1] - doc[0] > _LONG_DOC_BYTES and (lines := self._own_lines(*doc)):
            chunk.doc_lines = lines
            chunk.size -= self._span(*lines).size
        family = [self._definitions[member] for member in self._family(index)]
        chunk.is_function = definition.kind in _FUNCTIONS
        chunk.calls = tuple(dict.fromkeys(name for member in family for name in member.calls))
        chunk.mentions = tuple(dict.fromkeys(name for member in family for name in member.references))
        return chunk

    def _line_at(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def _functions(self) -> Iterator[Chunk]:
        """The outermost ones that are small enough."""
        covered = 0
        for index, definition in enumerate(self._definitions):
            start, end = definition.start_byte, definition.end_byte
            doc_bytes = definition.doc[1] - definition.doc[0] if definition.doc else 0
            is_stub = self._text.endswith(b"...", start, end)  # an overload's signature says nothing
            fits = end - start - doc_bytes <= MAX_FUNCTION_BYTES
            if definition.kind in _FUNCTIONS and start >= covered and fits and not is_stub:
                chunk = self._definition(index)
                if chunk.size <= MAX_FUNCTION_BYTES:
                    covered = end
                    yield chunk

    def _family(self, index: int) -> list[int]:
        family = [index]
        for member in family:
            family += self._children.get(member, ())
        return family

    def _own_lines(self, start: int, end: int) -> tuple[int, int] | None:
        """The lines of a range, unless it shares one with code."""
        first, last = self._line_at(start), self._line_at(end - 1)
        around = self._text[self._starts[first] : start] + self._text[end : self._starts[last + 1]]
        return None if around.strip() else (first, last)

    def _labels(self) -> list[str]:
        """For each line, the heading, style rule or definition that it belongs to."""
        if self._file.path.endswith((".md", ".mdx", ".markdown")):
            return self._headings()
        if is_style_sheet(self._file.path):
            return selectors_by_line(self._text, _BLOCK_LINES, _BLOCK_BYTES)
        return self._symbols()

    def _symbols(self) -> list[str]:
        """For each line, the innermost definition of several lines that it is in."""
        cells = self._file.cells
        symbols = ["", *(f"cell {cell}" for cell in cells)] if cells else [""] * len(self._lines)
        for definition in self._definitions:
            first, last = definition.start_line, definition.end_line
            if last - first > 1 and (definition.kind != "variable" or definition.parent is None):
                first = min(first, self._line_at(definition.doc[0])) if definition.doc else first
                symbols[first : last + 1] = [definition.qualified] * (last + 1 - first)
        return symbols

    def _headings(self) -> list[str]:
        symbols, heading, fenced = [], "", False
        for line in self._lines:
            fenced ^= line.lstrip().startswith(b"```")
            if not fenced and _HEADING.match(line):
                # A symbol is shown to the model. It is masked before it is cut, since half a key looks like none.
                masked = mask_file("heading.md", line.decode(errors="ignore")).encode()
                heading = masked.lstrip(b"# ")[:_HEADING_BYTES].decode(errors="ignore").strip()
            symbols.append(heading)
        return symbols

    def _blocks(self, first: int, last: int, symbols: Sequence[str]) -> Iterator[Chunk]:
        while first <= last:
            if not self._lines[first].strip():
                first += 1
                continue
            end = self._block_end(first, last, symbols)
            block = self._span(first, end, symbols[first])
            text = self._text[block.start_byte : block.end_byte]
            if _WORD.search(text) and not _SCRIPT_TAG.fullmatch(text):
                yield block
            first = end + 1

    def _block_end(self, first: int, last: int, symbols: Sequence[str]) -> int:
        """A block stays within one symbol. If it reaches the size limit, it ends at a blank line if one is near."""
        end = paragraph_end = first
        if cells := self._file.cells:
            last = min(last, bisect_right(cells, cells[first - 1]))
        for line in range(first + 1, last + 1):
            if not self._lines[line].strip():
                paragraph_end = end
            elif symbols[line] != symbols[first]:
                break
            elif line - first >= _BLOCK_LINES or self._starts[line + 1] - self._starts[first] > _BLOCK_BYTES:
                return paragraph_end if 2 * (paragraph_end - first) > end - first else end
            else:
                end = line
        return end
