"""Reading which files and lines a text points at, in the forms that maps, listings and search tools print."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from agent_hooks.trial import Lines

# Indentation, with the branches that `tree` draws and the marks of Markdown's lists and headings.
_MARGIN = re.compile(r"(?:[\s│├└─|]|[`+]?--+(?= )|(?:[-*+•]|#+|\d+[.)])(?= ))*")
_PHRASE = re.compile(r"[^,:;|`\"*\t]+")
_NAME = re.compile(r"[\w.@+~$%/\\-]+")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_RANGE = re.compile(r"(?::|#L|,? \(?lines? |: lines? )(\d{1,9})(?:(?:-|\u2013|\.\.)L?(\d{1,9})(?![\d-]))?")
_NUMBERED = re.compile(r"\s*(\d{1,9})[:|\t-]")
_GREP_CONTEXT = re.compile(r"-(\d{1,9})-")


class FileNames:
    """The files of one commit, and the ways in which a text may name them. `root` is where they are checked out."""

    def __init__(self, files: Iterable[str], root: str = "") -> None:
        self.files = frozenset(files)
        self._root = f"{root}/"
        self._folders = {""}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.files:
            folder, _, name = path.rpartition("/")
            self._by_name[name].append(path)
            while folder not in self._folders:
                self._folders.add(folder)
                folder = folder.rpartition("/")[0]

    def named_in(self, text: str) -> list[str]:
        """The files that a text names, in its order: by path, under or after their folder, or by a unique name."""
        found: list[str] = []
        nesting: list[tuple[int, str]] = []
        heading = ""
        for line in _COLOUR.sub("", text).splitlines():
            margin = _margin(line)
            if margin == len(line):
                continue
            nesting = [(depth, folder) for depth, folder in nesting if depth < margin]
            around = [nesting[-1][1] if nesting else heading]
            for position, (path, is_folder) in enumerate(self._scan(line[margin:], around)):
                if not is_folder:
                    found.append(path)
                elif position == 0:
                    nesting.append((margin, path))
                    # `ls -R` and Markdown do not indent what follows a heading.
                    heading = path if line.startswith("#") or line.endswith(":") else ""
        return list(dict.fromkeys(found))

    def lines_in(self, text: str) -> list[Lines]:
        """The lines that a search's output points at: `path:12`, `path:12-40`, or numbered lines under a path."""
        found: list[Lines] = []
        for line in _COLOUR.sub("", text).splitlines():
            if place := self._place_at_start(line):
                _extend(found, place)
            elif found and (number := _NUMBERED.match(line)):
                _extend(found, Lines(found[-1].path, int(number[1]), int(number[1])))
            else:
                for name in _NAME.finditer(line):
                    if (path := self._clean(name[0].rstrip("."))) in self.files:
                        _extend(found, _place(path, line, name.end()))
        return found

    def _scan(self, line: str, around: list[str]) -> Iterator[tuple[str, bool]]:
        """Each file or folder in a line, and whether it is a folder. A folder holds the names that follow it."""
        for phrase in _PHRASE.findall(line):
            phrase = phrase.strip()
            pending = [phrase]
            while pending:
                word = pending.pop()
                if (path := self._file(word, around)) is not None:
                    yield path, False
                elif (word.endswith("/") or word == line.rstrip(": ")) and (
                    folder := self._folder(word, around[-1])
                ) is not None:
                    around = [folder, around[-1]]
                    yield folder, True
                else:
                    pending += reversed(_parts(word))

    def _file(self, word: str, folders: list[str]) -> str | None:
        word = self._clean(word)
        same_name = self._by_name.get(word.rpartition("/")[2])
        if not same_name:
            return None
        for path in (*(f"{folder}/{word}" for folder in folders), word):
            if path in self.files:
                return path
        endings = [path for path in same_name if path.endswith(f"/{word}")]
        return endings[0] if len(endings) == 1 and "." in word else None

    def _folder(self, word: str, parent: str) -> str | None:
        if word in (".", "./"):
            return ""
        word = self._clean(word).rstrip("/")
        return next((path for path in (f"{parent}/{word}", word) if word and path in self._folders), None)

    def _clean(self, word: str) -> str:
        return word.replace("\\", "/").removeprefix(self._root).removeprefix("./")

    def _place_at_start(self, line: str) -> Lines | None:
        """A line as grep prints it. The rest of such a line is source code, so files named there do not count."""
        if (path := self._clean(line.partition(":")[0].strip())) in self.files:
            return _place(path, line, len(line.partition(":")[0]))
        for number in _GREP_CONTEXT.finditer(line[:1000]):
            if (path := self._clean(line[: number.start()])) in self.files:
                return Lines(path, int(number[1]), int(number[1]))
        return None


def _margin(line: str) -> int:
    margin = _MARGIN.match(line)
    return margin.end() if margin else 0


def _parts(word: str) -> list[str]:
    """The next smaller pieces to try: words, then those without the punctuation around them, then plain names."""
    for parts in (word.split(), [word.lstrip("(['{<").rstrip(")]'}>.!?")], _NAME.findall(word)):
        if parts != [word]:
            return parts
    return []


def _place(path: str, line: str, after: int) -> Lines:
    numbers = _RANGE.match(line, after)
    if not numbers:
        return Lines(path)
    start = int(numbers[1])
    return Lines(path, start, max(start, int(numbers[2] or start)))


def _extend(found: list[Lines], place: Lines) -> None:
    """Add a place, joined to the last one if it carries on from there."""
    last = found[-1] if found else None
    if last and last.path == place.path and (not last.start or last.start <= place.start <= last.end + 1):
        found[-1] = Lines(place.path, last.start or place.start, max(last.end, place.end))
    else:
        found.append(place)
