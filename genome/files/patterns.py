"""Matching paths against `.gitignore` and `.gitattributes` patterns, in time that a crafted one cannot blow up.

The usual translation to a regular expression backtracks exponentially on `*a*a*a*a*b`. Here each wildcard but the
last takes the first place where what follows it fits, and never gives it back, which finds the same matches.
"""

import re
import time
from collections.abc import Iterable

MAX_WILDCARD_CHARS = 20_000
"""Of one list of patterns. Past this, those with wildcards are dropped: each costs time on every path."""
MAX_MATCHING_SECONDS, _SECONDS_PER_PATH = 2.0, 0.00002
_WILDCARD = re.compile(r"[*?\[\\]")
_TOKEN = re.compile(r"\*+|\\.|\[[!^]?+\]?+(?:\[:\w{1,9}:\]|\\.|[^\]]){0,200}+\]|.", re.DOTALL)
_SET_MEMBER = re.compile(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_FOLDERS = "(?:[^/]++/)*"
_NOTHING = "(?!)"


class MatchingBudget:
    """The CPU time for matching all of a repository's paths. It bounds the cost of many patterns on many paths."""

    def __init__(self, paths: int) -> None:
        self._end = time.thread_time() + MAX_MATCHING_SECONDS + paths * _SECONDS_PER_PATH

    def is_spent(self) -> bool:
        return time.thread_time() > self._end


class Patterns:
    """A list of patterns, of which the last that matches decides. As in git, a bad one matches nothing.

    A folder's path is given with a final slash.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._negated: set[int] = set()
        self._plain: dict[str, int] = {}
        """The patterns with no wildcard: names, and whole paths with a slash before them."""
        self._wild: list[tuple[int, bool, re.Pattern[str]]] = []
        self._folders = {"": -1}
        room = MAX_WILDCARD_CHARS
        for number, line in enumerate(lines):
            pattern = line.removesuffix("\r")
            pattern = pattern if pattern.endswith("\\ ") else pattern.rstrip(" ")
            if not pattern.strip("!/") or pattern.startswith("#"):
                continue
            if pattern.startswith("!"):
                self._negated.add(number)
                pattern = pattern[1:]
            body = pattern.removesuffix("/")
            is_anchored, folders_only = "/" in body, body != pattern
            if not _WILDCARD.search(body):
                key = "/" * is_anchored + body.removeprefix("/")
                self._plain |= dict.fromkeys([f"{key}/"] if folders_only else [key, f"{key}/"], number)
            elif len(body) <= room:
                room -= len(body)
                expression = _expression(body.removeprefix("/").split("/"), folders_only)
                self._wild.append((number, is_anchored, re.compile(expression)))
        self._wild.reverse()

    def __bool__(self) -> bool:
        return bool(self._plain or self._wild)

    def match(self, path: str) -> bool | None:
        """True if the path itself matches, False if a `!` pattern takes it back, and None if no pattern fits."""
        number = self._last_match(path)
        return None if number < 0 else number not in self._negated

    def covers(self, path: str) -> bool:
        """Whether the path, or a folder around it, matches."""
        number = self.deciding_line(path)
        return number >= 0 and number not in self._negated

    def deciding_line(self, path: str) -> int:
        """The index of the last line that fits the path or a folder around it, or -1."""
        inner = [path]
        while (path := path[: path.rfind("/", 0, -1) + 1]) not in self._folders:
            inner.append(path)
        number = self._folders[path]
        for path in reversed(inner):
            own = self._last_match(path)
            # Letting a folder back in, as `!*/` does, does not let in the files that are excluded by name.
            number = own if own >= 0 and number in self._negated else max(number, own)
            if path.endswith("/"):
                self._folders[path] = number
        return number

    def _last_match(self, path: str) -> int:
        name = path[path.rfind("/", 0, -1) + 1 :]
        last = max(self._plain.get(name, -1), self._plain.get(f"/{path}", -1))
        for number, is_anchored, expression in self._wild:
            if number < last or expression.match(path if is_anchored else name):
                return max(last, number)
        return last


def _expression(names: list[str], folders_only: bool) -> str:
    if len(names) > 1 and names[-1] == "**":
        names.append("*")
    runs = [""]
    for name in names[:-1]:
        if name == "**":
            runs.append("")
        else:
            runs[-1] += f"{_name_expression(name)}/"
    runs[-1] += _name_expression(names[-1])
    return _joined(runs, _FOLDERS) + (r"/\Z" if folders_only else r"/?\Z")


def _name_expression(name: str) -> str:
    runs = [""]
    for token in _TOKEN.findall(name):
        if token[0] == "*":
            runs.append("")
        elif token in ("[", "\\"):
            return _NOTHING
        else:
            runs[-1] += "[^/]" if token == "?" else _set(token) if token[0] == "[" else re.escape(token[-1])
    return f"(?=[^/]){_joined(runs, '[^/]*')}"


def _joined(runs: list[str], wildcard: str) -> str:
    first, *rest = runs
    middle = "".join(f"(?>{wildcard}?{run})" for run in rest[:-1])
    return first + middle + (wildcard + rest[-1] if rest else "")


def _set(token: str) -> str:
    is_negated = token[1] in "!^"
    members = "".join(
        _CLASSES.get(name, "") if name else re.escape(low) + (f"-{re.escape(high)}" if high > low else "")
        for name, low, high in _SET_MEMBER.findall(token[1 + is_negated : -1])
    )
    return f"(?!/)[{'^' * is_negated}{members}]" if members else _NOTHING
