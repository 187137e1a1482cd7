"""What the arguments of the usual readers, searchers and editors mean."""

import re
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from replay_corpus._effects.searches import Query
from replay_corpus._paths import resolve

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
    "head": ("-n", "-c"),
    "tail": ("-n", "-c"),
    "nl": ("-b", "-w", "-s", "-v", "-n"),
    "bat": ("-r", "-l", "--line-range", "--language", "--style"),
    "Get-Content": ("-TotalCount", "-Tail", "-Head", "-Encoding"),
}
_SCRIPT_OPTIONS = ("-e", "-f", "-E", "--expression", "-pe", "-ne")
PROGRAMS = {*_SEARCHERS, *_READERS, "sed", "perl", "tee"}

_NOT_ONE_FILE = re.compile(r"[*?$`{}<>|;\n]|^[-+]|^\d*$|^/dev/")
_IN_PLACE = re.compile(r"-[0-9a-zE]{0,5}i|--in-place")
_COUNT = re.compile(r"(?:-n?|--lines=)?(\d{1,9})")
_LISTS_FILES = re.compile(r"-[A-Za-z]*[lL][A-Za-z]*|--files-with\S+|--name-only|--heading")
_NO_SEARCH = frozenset({"--files", "--type-list", "--version", "--help"})


class Effects(Struct):
    """What a command line does to files."""

    reads: list[str] = []
    writes: list[str] = []
    queries: list[Query] = []
    statements: int = 0
    """How many commands print to the output. Several make it hard to tell whose lines are whose."""
    last_program: str = ""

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
    if program in _SEARCHERS:
        _note_search(effects, program, arguments, folder, piped)
    elif program in _READERS:
        effects.reads += _files(_split(arguments, _READERS[program])[1], folder)
    elif program == "tee":
        effects.write(arguments, folder)
    else:
        takes_value = ("-e", "-f", "--expression") if program == "sed" else _SCRIPT_OPTIONS
        options, operands = _split([word for word in arguments if word], takes_value)
        files = operands if any(option in options for option in takes_value) else operands[1:]
        if any(map(_IN_PLACE.match, options)):
            effects.write(files, folder)
        elif program == "sed":
            effects.reads += _files(files, folder)


def _note_search(effects: Effects, program: str, arguments: Sequence[str], folder: str, piped: bool) -> None:
    options, operands = _split(arguments, _SEARCHERS[program])
    pattern = options.get("-e") or options.get("--regexp") or options.get("-Pattern")
    if pattern is None and operands and "-f" not in options:
        pattern = operands.pop(0)
    if (piped and not operands) or pattern is None or not _NO_SEARCH.isdisjoint(options):
        return
    targets = [] if program == "git grep" and "--" in arguments else operands
    names_only = any(map(_LISTS_FILES.fullmatch, options)) or program in ("ag", "ack")
    query = Query(pattern, folder, targets, shell=True, statement=effects.statements, names_only=names_only)
    effects.queries.append(query)


def _split(arguments: Sequence[str], takes_value: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """The options with their values, and the operands."""
    options: dict[str, str] = {}
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word in takes_value:
            options.setdefault(word, next(words, ""))
        elif word.startswith("-"):
            name, _, value = word.partition("=")
            options[name] = value
        else:
            operands.append(word)
    return options, operands


def _files(words: Iterable[str], folder: str) -> list[str]:
    return [path for word in words if not _NOT_ONE_FILE.search(word) and (path := resolve(word, folder))]
