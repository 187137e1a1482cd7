"""The brief map, which the hook sends unasked: the likeliest files with their matching lines, then others by folder."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from genome._map.blend import best_first, with_core
from genome._map.locations import Location
from genome._map.ranking import Ranking
from genome._map.text import Page, escaped, quoted, width

MAX_CHARS = 2000
"""Chosen with benchmarks/map_brief.py: a longer text names more of the files that agents search for, at a loss."""
LIKELIEST_FILES = 4
SYMBOLS_PER_FILE = 2
_CENTRAL_FILES = 3
_MIN_FILES = 20
_HEADING = "Repository map (a hint, not a full list). Likeliest files:"
_ROUGH_HEADING = "Repository map (a rough hint: not every file was read yet). Likeliest files:"
_OTHERS = "Others, by folder:"
# No task is about these, unless it names them.
_BOILERPLATE = re.compile(
    r"(?:(?:un)?licen[cs]e|copying|notice|authors|contributors|code[-_]of[-_]conduct)(?:[-.](?:mit|apache|bsd)[\w.-]*)?"
    r"(?:\.md|\.txt|\.rst)?|codeowners|funding\.yml|py\.typed"
    r"|\.(?:editorconfig|gitattributes|gitkeep|keep|mailmap|git-blame-ignore-revs|ds_store|\w*ignore)",
    re.IGNORECASE,
)


def default_files(ranking: Ranking) -> int:
    """The most files, unless the user set a size. More than a fifth of a repository is a listing, and no hint."""
    return max(_MIN_FILES, len(ranking.snapshot.files) // 5)


def brief_order(ranking: Ranking, rank: str) -> Iterator[str]:
    """The files that are worth a place, best first, with a few of the most central among them."""
    order: Iterable[str]
    if rank == "blend":
        order = with_core(best_first(ranking.scores), ranking.core[:_CENTRAL_FILES])
    else:
        order = ranking.scores_by(rank)
    for path in order:
        is_noise = path in ranking.inputs.copied or _BOILERPLATE.fullmatch(path.rpartition("/")[2])
        if not is_noise or path in ranking.signals.named:
            yield path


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
