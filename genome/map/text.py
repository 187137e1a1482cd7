"""The map as the agent reads it: files under their folders, within a budget of characters."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

ENTRIES_BEFORE_SYMBOLS = 120
"""When space is short, this many entries are placed before any symbol is."""
_ENTRIES_WITH_SYMBOLS = 40
_SYMBOLS_PER_ENTRY = 3
_MAX_PATH_CHARS = 500
_HEADING = "Repository map: a hint, not a full list of files."
_PLAIN = re.compile(r"[\w.@+=,~$#%&()\[\]{}/-]+(?: [\w.@+=,~$#%&()\[\]{}/-]+)*")


class Page(NamedTuple):
    text: str
    shown: list[str]
    """The paths that the text lists, best first."""


def lay_out(
    order: Iterable[str],
    symbols: Callable[[str], Sequence[str]],
    core: Collection[str],
    remarks: Sequence[str],
    max_chars: int,
) -> Page:
    """As many of the paths as fit, from the best down. The best ones and the core get their key symbols."""
    heading = _HEADING
    for remark in remarks:
        if width(f"{heading} {remark}") <= max_chars // 2:
            heading += f" {remark}"
    sheet = _Sheet(max_chars - width(heading))
    paths = filter(is_listable, order)
    has_room = all(map(sheet.add, islice(paths, ENTRIES_BEFORE_SYMBOLS)))
    for place, path in enumerate(sheet.shown):
        if place < _ENTRIES_WITH_SYMBOLS or path in core:
            sheet.annotate(path, symbols(path)[:_SYMBOLS_PER_ENTRY])
    if has_room:
        all(map(sheet.add, paths))
    return Page("\n".join([heading, *sheet.lines()]) if sheet.shown else "", sheet.shown)


class _Sheet:
    def __init__(self, room: int) -> None:
        self.shown: list[str] = []
        self._room = room
        self._folders: dict[str, dict[str, str]] = {}

    def add(self, path: str) -> bool:
        """False if it does not fit."""
        title, line = _title(path), f"  {quoted(path.rpartition('/')[2])}"
        if not self._spend(f"\n{line}" if title in self._folders else f"\n{title}\n{line}"):
            return False
        self._folders.setdefault(title, {})[path] = line
        self.shown.append(path)
        return True

    def annotate(self, path: str, symbols: Sequence[str]) -> None:
        note = f": {', '.join(map(escaped, symbols))}"
        if symbols and self._spend(note):
            self._folders[_title(path)][path] += note

    def lines(self) -> list[str]:
        return [line for title, entries in self._folders.items() for line in (title, *entries.values())]

    def _spend(self, text: str) -> bool:
        fits = width(text) <= self._room
        if fits:
            self._room -= width(text)
        return fits


def is_listable(path: str) -> bool:
    """False for a path so long that it would crowd out the others."""
    return len(quoted(path)) <= _MAX_PATH_CHARS


def _title(path: str) -> str:
    return quoted(f"{path.rpartition('/')[0] or '.'}/")


def quoted(name: str) -> str:
    """A name that could pass for the map's own text, for markup or for a terminal's codes is quoted and escaped."""
    return name if _PLAIN.fullmatch(name) else f'"{escaped(name)}"'


def escaped(name: str) -> str:
    return "".join(
        letter if letter.isprintable() and letter not in '<>`"\\' else _escape(letter) for letter in name
    )


def _escape(letter: str) -> str:
    code = ord(letter)
    return f"\\x{code:02x}" if code < 128 else letter.encode("unicode_escape").decode()


def width(text: str) -> int:
    """In UTF-8 bytes. Agents count those or UTF-16 units, of which there are never more."""
    return len(text.encode())
