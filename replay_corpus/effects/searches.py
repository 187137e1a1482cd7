"""What a search's output shows: its files, and whether it was cut, empty or garbled."""

import re

from msgspec import Struct, structs

from replay_corpus.model import Search
from replay_corpus.paths import resolve

MAX_FILES = 500

_NAME = r"(?:[A-Za-z]:[\\/])?[^\s:*?\"'`<>|=,;{}]{1,500}+"
# `path:12:text`, `path:text` or `path` alone, and the `File: path` and `path:` headings of Gemini and opencode.
_NAMED_FILE = re.compile(rf"\n(?:File: )?({_NAME}(?:(?: {_NAME}){{1,3}}(?=:\d+:))?)(:|\r?$)", re.MULTILINE)
_FILE_LIKE = re.compile(r"(?!#|//)(?:.*[\\/][^\\/]+|[\w .@+-]*\.[A-Za-z]\w{0,9}|[A-Z]\w+file)")
_CONTEXT_LINE = re.compile(r"\.\w+-\d+-|\.\w+-$")
_CAP = re.compile(
    r"Warning: truncated output|<persisted-output>|\[Showing lines \d|\(Results (?:are )?truncated"
    r"|\[(?:\d+ \w+|[\d.]+[KM]B) limit reached|\.\.\. ?\[\d+ \w+ truncated\]|…\d+ \w+ truncated…"
    r"|\.\.\.\d+ \w+ truncated|\[\.\.\. omitted \d+|\(results limited to \d|Output too large"
)
_CAP_WORDS = ("truncated", "limit", "too large", "[Showing ", "omitted")
# Some releases of Claude Code state the limit whether or not the search reached it.
_PAGE = re.compile(
    r"\s*\[Showing results with pagination = limit: (\d{1,9}).*|Found \d+ files? limit: (\d{1,9}).*\n"
)
# Claude Code's tool lists only files unless it is asked for more. Other agents' tools of the same name list lines.
_FILE_LIST = re.compile(r"Found \d+ files?\b")
_NOTHING = re.compile(
    r"\s*+(?:(?:No (?:matches|files) found|Found 0 |\((?:\w+ completed with )?no output\)|\(empty\)"
    r"|Exit [Cc]ode:? \d|Command exited with|\[Showing results|Warning: truncated|Total output lines"
    r"|\(Results (?:are )?truncated|(?:rg|e?grep|ugrep|zsh|bash|\(eval\)): ?).*+\s*+)*+"
)
_GARBLED = re.compile("\ufffd|â€|Ã[\x80-\xbf]|ðŸ|ΓÇ|â”")


class Query(Struct):
    """A search as it was asked."""

    pattern: str
    folder: str
    targets: list[str]
    shell: bool = False
    limit: int | None = None
    """The most lines that it could show."""
    statement: int = 0
    names_only: bool = True
    """Whether a line of its output can be a bare path."""
    globs: tuple[str, ...] = ()
    files_only: bool = False

    def unanswered(self) -> Search:
        """The search, with nothing known of its output."""
        paths = [
            resolve(target, self.folder) for target in self.targets if target not in ("{}", ";", "+")
        ] or [self.folder]
        return Search(
            query=self.pattern,
            shell=self.shell,
            paths=tuple(filter(None, paths)),
            globs=self.globs,
            files_only=self.files_only,
        )


def read_searches(queries: list[Query], output: str, *, alone: bool, failed: bool) -> list[Search]:
    """The searches that share one output. `alone` says that no other command wrote to it."""
    by_tool = not queries[0].shell
    if by_tool and _FILE_LIST.match(output):
        queries[0].files_only = True
    if by_tool and "limit: " in output and (page := _PAGE.match(output) or _PAGE.search(output[-100:])):
        queries[0].limit = int(page[1] or page[2])
        output = output.replace(page[0], "")
    empty = _NOTHING.fullmatch(output, 0, 2000) is not None or (failed and by_tool)
    lines = [] if empty else _NAMED_FILE.findall("\n" + output)
    cut = any(word in output for word in _CAP_WORDS) and _CAP.search(output) is not None
    garbled = not output.isascii() and _GARBLED.search(output) is not None
    searches = []
    for query in queries:
        names = [name for name, after in lines if after == ":" or query.names_only]
        files = _files(query, names, matched=alone and not empty)
        shown = output.strip().count("\n") + 1 if alone else sum(name in files for name in names)
        searches.append(
            structs.replace(
                query.unanswered(),
                files=tuple(dict.fromkeys(files.values()))[:MAX_FILES],
                capped=cut or bool(query.limit and not empty and shown >= query.limit),
                empty=empty,
                garbled=garbled,
            )
        )
    return searches


def _files(query: Query, names: list[str], matched: bool) -> dict[str, str]:
    """The path of each name in the output that this search can have printed."""
    targets = [resolve(target, query.folder) for target in query.targets]
    if not all(targets) or "." in targets or any(mark in target for target in targets for mark in "*?${["):
        targets = []
    one_file = len(targets) == 1 and "." in targets[0].rpartition("/")[2][1:]
    prefixes = tuple(targets) or ("",)
    files = {}
    for name in dict.fromkeys(names):
        if _FILE_LIKE.fullmatch(name) and not _CONTEXT_LINE.search(name):
            path = resolve(name, query.folder)
            if not query.shell and not one_file and not path.startswith(prefixes):
                path = resolve(name, prefixes[0])  # pi and Gemini CLI print paths from the folder searched
            if path and path.startswith(prefixes):
                files[name] = path
    if matched and one_file and not files:
        return {"": targets[0]}  # a search of one file does not print its name
    return files
