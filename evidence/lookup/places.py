"""Reading a place in a file as callers and the index spell it: the one parser for `open` and for candidates."""

import re
from collections.abc import Callable

from msgspec import Struct

from evidence.index.chunks import HASH_DIGITS
from evidence.values import Line

_LINES = r"(?P<first>\d{1,9})(?:-(?P<last>\d{1,9}))?"
# What may follow the path and its colon. The first that fits is used.
_SPELLINGS = (
    re.compile(rf"(?:(?P<symbol>.*):)?{_LINES}#(?P<hash>[0-9a-f]{{{HASH_DIGITS}}})"),  # from the index
    re.compile(rf"{_LINES}(?::.*| (?P<symbol>.+))?"),  # lines, a line of `grep -n`, or a citation's heading
    re.compile(rf"(?P<symbol>.+?)(?:\(\))?(?::{_LINES})?"),  # a name, perhaps with its line
)
_LINK = re.compile(r" \(\w+ of .*\)$")
_MAX_COLONS_IN_A_PATH = 3


class Place(Struct, kw_only=True):
    """Exact lines; the function around one line; a symbol; or else the whole file."""

    path: str
    start_line: Line | None = None
    end_line: Line | None = None
    symbol: str | None = None
    hash: str | None = None
    """Of the text that the lines had when the index listed them."""


def parse_place(text: str, find_file: Callable[[Place], str | None]) -> Place:
    """`find_file` gives the full path for each way to split the text, since a path may hold colons itself.

    If it finds none, the path is empty and the whole text is read as a name.
    """
    text = _LINK.sub("", text.strip().rstrip(","))
    for end in [match.start() for match in re.finditer(":|$", text)][: _MAX_COLONS_IN_A_PATH + 1]:
        place = _place(text[:end], text[end:].lstrip(": "))
        if place.path and (path := find_file(place)):
            place.path = path
            return place
    return _place("", text)


def _place(path: str, rest: str) -> Place:
    match = next(filter(None, (spelling.fullmatch(rest) for spelling in _SPELLINGS)), None)
    if match is None:
        return Place(path=path, symbol=rest or None)
    first, last = (int(match[name]) if match[name] else None for name in ("first", "last"))
    return Place(
        path=path, start_line=first, end_line=last, symbol=match["symbol"], hash=match.groupdict().get("hash")
    )
