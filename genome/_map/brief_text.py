"""The brief map as the agent reads it: the likeliest files with their matching lines, then others by folder."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from genome._map.locations import Location
from genome._map.text import Page, escaped, quoted, width

LIKELIEST_FILES = 4
_HEADING = "Repository map (a hint, not a full list). Likeliest files:"
_ROUGH_HEADING = "Repository map (a rough hint: not every file was read yet). Likeliest files:"
_OTHERS = "Others, by folder:"


def write_brief(
    order: Iterable[str],
    locations: Mapping[str, Sequence[Location]],
    max_chars: int,
    *,
    complete: bool = True,
) -> Page:
    """As many of the paths as fit, from the best down."""
    lines = [_HEADING if complete else _ROUGH_HEADING]
    room = max_chars - width(lines[0])
    shown = []
    paths = iter(order)
    for path in islice(paths, LIKELIEST_FILES):
        forms = (_entry(path, locations.get(path, ())), quoted(path))
        if line := next((form for form in forms if width(form) < room), None):
            lines.append(line)
            shown.append(path)
            room -= width(line) + 1
    folders: dict[str, str] = {}
    room -= width(_OTHERS) + 1
    for path in paths:
        folder, _, name = path.rpartition("/")
        title = "" if folder in folders else f"\n{_word((folder or '.') + '/')}:"
        addition = f"{title} {_word(name)}"
        room -= width(addition)
        if room < 0:
            break
        folders[folder] = folders.get(folder, "") + addition
        shown.append(path)
    if folders:
        lines.append(_OTHERS + "".join(folders.values()))
    return Page("\n".join(lines) if shown else "", shown)


def _entry(path: str, locations: Sequence[Location]) -> str:
    places = [
        f"{escaped(symbol)} L{start}{f'-{end}' if end > start else ''}".lstrip()
        for symbol, start, end in locations
    ]
    return f"{quoted(path)}: {', '.join(places)}" if places else quoted(path)


def _word(name: str) -> str:
    """Spaces separate the names in a folder's line, so a name with a space is quoted."""
    return f'"{escaped(name)}"' if " " in name else quoted(name)
