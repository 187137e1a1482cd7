"""The brief map as the agent reads it: the likeliest files with their matching lines, then others by folder."""

import heapq
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from os.path import commonprefix

from genome.map.likeliest import LIKELIEST_FILES
from genome.map.locations import Location
from genome.map.text import Page, escaped, quoted, width

_HEADING = "Repository map (a hint, not a full list). Likeliest files:"
_ROUGH_HEADING = "Repository map (a rough hint: not every file was read yet). Likeliest files:"
_OTHERS = "Others, by folder:"
# Times the logarithm of the characters that a file's entry takes. Chosen on the sessions of benchmarks/map_weights.py.
LENGTH_WEIGHT = 0.5


def write_brief(
    order: Iterable[str],
    locations: Mapping[str, Sequence[Location]],
    max_chars: int,
    *,
    preferred: Iterable[str] | None = None,
    complete: bool = True,
) -> Page:
    """As many of the paths as fit, best first. After the likeliest, they get room in the order of `preferred`."""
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
    room -= width(_OTHERS) + 1
    others = list(paths)
    wanted = others if preferred is None else list(preferred)
    count = bisect_right(range(1, len(wanted) + 1), room, key=lambda count: width(_tree(wanted[:count])))
    if listed := list(filter(set(wanted[:count]).__contains__, others)):
        lines.append(_OTHERS + _tree(listed))
        shown += listed
    return Page("\n".join(lines) if shown else "", shown)


def _tree(paths: Sequence[str]) -> str:
    """A line for each folder, indented under the folder that it is in, so that no part of a path is repeated."""
    folders: dict[tuple[str, ...], str] = defaultdict(str)
    for path in paths:
        *parts, name = path.split("/")
        folders[tuple(parts)] += f" {_word(name)}"
    at_root = folders.pop((), "")
    return (at_root and f"\n./:{at_root}") + "".join(_branches(folders, ""))


def _branches(folders: Mapping[tuple[str, ...], str], indent: str) -> Iterator[str]:
    groups = defaultdict(list)
    for parts in folders:
        groups[parts[0]].append(parts)
    for group in groups.values():
        shared = tuple(commonprefix(group))  # noqa: RUF071  # these are whole names, not letters
        names = folders.get(shared)
        yield f"\n{indent}{_word('/'.join(shared) + '/')}{f':{names}' if names else ''}"
        below = {parts[len(shared) :]: folders[parts] for parts in group if parts != shared}
        yield from _branches(below, f"{indent} ")


def best_for_length(paths: Sequence[str], scores: Mapping[str, float]) -> Iterator[str]:
    """The paths by score, less a charge for length. Only the first file of a folder pays for the folder's name."""

    def entry(path: str, text: str) -> tuple[float, str]:
        return LENGTH_WEIGHT * math.log(width(text)) - scores[path], path

    unlisted = defaultdict(list)
    for path in paths:
        unlisted[_split(path)[0]].append(path)
    queue = sorted(entry(path, "".join(_split(path))) for path in paths)
    taken = set()
    while queue:
        _, path = heapq.heappop(queue)
        if path not in taken:
            taken.add(path)
            yield path
            for neighbour in unlisted.pop(_split(path)[0], ()):
                heapq.heappush(queue, entry(neighbour, _split(neighbour)[1]))


def _split(path: str) -> tuple[str, str]:
    """The text that starts the folder's line, and the text that the file adds to that line."""
    folder, _, name = path.rpartition("/")
    return f"\n{_word((folder or '.') + '/')}:", f" {_word(name)}"


def _entry(path: str, locations: Sequence[Location]) -> str:
    places = [
        f"{escaped(symbol)} L{start}{f'-{end}' if end > start else ''}".lstrip()
        for symbol, start, end in locations
    ]
    return f"{quoted(path)}: {', '.join(places)}" if places else quoted(path)


def _word(name: str) -> str:
    """Spaces separate the names in a folder's line, so a name with a space is quoted."""
    return f'"{escaped(name)}"' if " " in name else quoted(name)
