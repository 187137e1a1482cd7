"""The arguments of common programs that read, search and edit files."""

import re
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from replay_corpus.effects.listings import Listing
from replay_corpus.effects.searches import Query
from replay_corpus.model import CallKind, LineRange
from replay_corpus.paths import resolve

_GREP_VALUES = "-e -f -m -A -B -C --regexp --file --max-count --context --after-context --before-context"
_RG_VALUES = "-g -t -T -r -j -M -E -d --glob --iglob --type --type-not --type-add --sort --max-depth --color"
# For each program, the options whose value is the next word.
_SEARCHERS = {
    **dict.fromkeys(
        ("grep", "egrep", "fgrep", "git grep", "ag", "ack"),
        frozenset(f"{_GREP_VALUES} --include --exclude --exclude-dir".split()),
    ),
    "rg": frozenset(f"{_GREP_VALUES} {_RG_VALUES} --max-columns --replace".split()),
    "Select-String": frozenset({"-Pattern", "-Context"}),
}
_READERS = {
    "cat": (),
    "less": (),
    "rtk read": ("-l", "-m", "--level", "--max-lines", "--tail-lines"),
    "head": ("-n", "-c"),
    "tail": ("-n", "-c"),
    "nl": ("-b", "-w", "-s", "-v", "-n"),
    "bat": ("-r", "-l", "--line-range", "--language", "--style"),
    "Get-Content": ("-TotalCount", "-Tail", "-Head", "-Encoding"),
}
_SCRIPT_OPTIONS = ("-e", "-f", "-E", "--expression", "-pe", "-ne")
_LISTERS = ("ls", "tree", "fd", "find", "git ls-files", "Get-ChildItem")
PROGRAMS = {*_SEARCHERS, *_READERS, *_LISTERS, "sed", "perl", "tee"}

_NOT_ONE_FILE = re.compile(r"[*?$`{}<>|;\n]|^[-+]|^\d*$|^/dev/")
_IN_PLACE = re.compile(r"-[0-9a-zE]{0,5}i|--in-place")
_COUNT = re.compile(r"(?:-n?|--lines=)?(\d{1,9})")
_LISTS_FILES = re.compile(r"-[A-Za-z]*[lL][A-Za-z]*|--files-with\S+|--name-only|--heading")
# Only options that take no value can come before the letter: the `l` of `-thtml` is none.
_FILES_ONLY = re.compile(r"-[aEFhHiInoPrRsSuUvwxz]*[lc]\w*|--files-with-matches|--name-only|--count\S*")
_SED_RANGE = re.compile(r"(\d{1,9})(?:,(\+?\d{1,9}|\$))?p")
_NO_SEARCH = frozenset({"--files", "--type-list", "--version", "--help"})

Lines = tuple[int, int | None]


class Effects(Struct):
    """What a command line does to files."""

    reads: list[str] = []
    writes: list[str] = []
    queries: list[Query] = []
    statements: int = 0
    """How many commands print to the output. Several make it hard to tell whose lines are whose."""
    last_program: str = ""
    ranges: list[LineRange] = []
    piped_ranges: int = 0
    """How many of the last ranges the current pipeline prints."""
    listings: list[Listing] = []
    acts: bool = False
    """Whether it also runs something that does not just look at files."""

    @property
    def kind(self) -> CallKind:
        if self.writes:
            return "edit"
        if self.acts:
            return "other"
        return "read" if self.reads else "search" if self.queries else "list" if self.listings else "other"

    def start_statement(self) -> None:
        self.statements += 1
        self.piped_ranges = 0

    def read(self, files: list[str], lines: Sequence[Lines]) -> None:
        self.reads += files
        self.ranges += [LineRange(path, *span) for path in files for span in lines]
        self.piped_ranges = len(files) * len(lines)

    def keep_lines(self, lines: Sequence[Lines]) -> None:
        """Keep only the lines that a later stage of the pipeline lets through, or none if those are not known."""
        if not self.piped_ranges:
            return
        printed = self.ranges[-self.piped_ranges :]
        del self.ranges[-self.piped_ranges :]
        self.piped_ranges = len(lines) if len(printed) == 1 else 0
        for start, end in lines if len(printed) == 1 else ():
            skipped = printed[0].start - 1
            ends = filter(None, (printed[0].end, end and end + skipped))
            self.ranges.append(LineRange(printed[0].path, start + skipped, min(ends, default=None)))

    def write(self, words: Iterable[str], folder: str) -> None:
        self.writes += _files(words, folder)

    def limit_last_search(self, lines: int | None) -> None:
        if self.queries and self.queries[-1].statement == self.statements:
            self.queries[-1].limit = lines


def limit_of(arguments: Sequence[str]) -> int | None:
    """The number of lines that `head` or `tail` lets through, if it counts lines."""
    if not arguments:
        return 10
    count = _COUNT.fullmatch(arguments[-1])
    return int(count[1]) if count and "-c" not in arguments else None


def note_command(effects: Effects, program: str, arguments: Sequence[str], folder: str, piped: bool) -> None:
    """Add one command's effects. `piped` says that its input is another command's output."""
    if program in _LISTERS or (program == "rg" and "--files" in arguments):
        effects.listings.append(_listing(program, arguments, folder))
    elif program in _SEARCHERS:
        _note_search(effects, program, arguments, folder, piped)
    elif program in _READERS:
        files = _files(_split(arguments, _READERS[program])[1], folder)
        _note_read(effects, files, _printed_lines(program, arguments))
        if piped and program in ("head", "tail"):
            effects.limit_last_search(limit_of(arguments))
    elif program == "tee":
        effects.write(arguments, folder)
    else:
        takes_value = ("-e", "-f", "--expression") if program == "sed" else _SCRIPT_OPTIONS
        options, operands = _split([word for word in arguments if word], takes_value)
        scripts = [script for option in takes_value for script in options.get(option, ())]
        scripts, files = (scripts, operands) if scripts else (operands[:1], operands[1:])
        if any(map(_IN_PLACE.match, options)):
            effects.write(files, folder)
            effects.acts = True
        elif program == "sed":
            _note_read(
                effects, _files(files, folder), _sed_lines(scripts) if "-n" in options else [(1, None)]
            )
        else:
            effects.acts = True


def _note_read(effects: Effects, files: list[str], lines: Sequence[Lines]) -> None:
    if files:
        effects.read(files, lines)
    else:
        effects.keep_lines(lines)


def _printed_lines(program: str, arguments: Sequence[str]) -> list[Lines]:
    """The lines that a reader prints, or none if that cannot be told from its arguments."""
    if program not in ("head", "tail"):
        return [] if any(word in _READERS[program] for word in arguments) and program != "nl" else [(1, None)]
    counts = [word for word in arguments if word.startswith(("-", "+")) or word.isdecimal()]
    if program == "head":
        return [(1, count)] if (count := limit_of(counts)) else []
    start = limit_of([counts[-1][1:]]) if counts and counts[-1].startswith("+") else None
    return [(start, None)] if start else []


def _sed_lines(scripts: list[str]) -> list[Lines]:
    lines: list[Lines] = []
    for command in ";".join(scripts).split(";"):
        if span := _SED_RANGE.fullmatch(command.strip()):
            start, end = int(span[1]), span[2] or span[1]
            lines.append((start, None if end == "$" else int(end) + (start if end[0] == "+" else 0)))
    return lines


def _listing(program: str, arguments: Sequence[str], folder: str) -> Listing:
    if program not in ("ls", "tree"):
        return Listing(folder)
    operands = _split(arguments, ("-I", "-L", "-P") if program == "tree" else ())[1]
    listed = resolve(operands[0], folder) if len(operands) == 1 and "*" not in operands[0] else folder
    return Listing(listed, "ls" if program == "ls" else "tree", folder)


def _note_search(effects: Effects, program: str, arguments: Sequence[str], folder: str, piped: bool) -> None:
    options, operands = _split(arguments, _SEARCHERS[program])

    def values(*names: str) -> list[str]:
        return [value for name in names for value in options.get(name, ())]

    patterns = values("-e", "--regexp", "-Pattern")
    if not patterns and operands and "-f" not in options:
        patterns = [operands.pop(0)]
    if (piped and not operands) or not patterns or not _NO_SEARCH.isdisjoint(options):
        effects.keep_lines([])
        return
    if program == "git grep" and "--" in arguments:  # the operands before it are revisions
        operands = list(arguments[arguments.index("--") + 1 :])
    query = Query(
        "|".join(patterns),
        folder,
        operands,
        shell=True,
        statement=effects.statements,
        names_only=any(map(_LISTS_FILES.fullmatch, options)) or program in ("ag", "ack"),
        globs=tuple(values("--include", "-g", "--glob", "--iglob")),
        files_only=program != "Select-String" and any(map(_FILES_ONLY.fullmatch, options)),
    )
    effects.queries.append(query)


def _split(arguments: Sequence[str], takes_value: Collection[str]) -> tuple[dict[str, list[str]], list[str]]:
    """The options with their values, and the operands."""
    options: dict[str, list[str]] = {}
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word in takes_value:
            options.setdefault(word, []).append(next(words, ""))
        elif word.startswith("-"):
            name, _, value = word.partition("=")
            options.setdefault(name, []).append(value)
        else:
            operands.append(word)
    return options, operands


def _files(words: Iterable[str], folder: str) -> list[str]:
    return [path for word in words if not _NOT_ONE_FILE.search(word) and (path := resolve(word, folder))]
