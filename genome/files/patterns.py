"""Matching paths against `.gitignore` and `.gitattributes` patterns, within a time limit.

pathspec translates each pattern, and `regex` runs it: unlike `re`, it can give up on one such as `*a*a*a*a*b`.
"""

import re
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regex import Pattern

MAX_WILDCARD_CHARS = 20_000
"""Of one list of patterns. Past this, those with wildcards are dropped: each costs time on every path."""
MAX_MATCHING_SECONDS, _SECONDS_PER_PATH = 2.0, 0.00002
_WILDCARD = re.compile(r"[*?\[\\]")
_CLASS = re.compile(r"\[:(\w{1,9}):\]")
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class MatchingBudget:
    """The CPU time for matching all of a repository's paths. Once it is spent, wildcards match nothing."""

    def __init__(self, paths: int) -> None:
        self._left = MAX_MATCHING_SECONDS + paths * _SECONDS_PER_PATH

    def is_spent(self) -> bool:
        return self._left <= 0

    def first_match(self, expressions: Iterable[tuple[int, "Pattern[str]"]], path: str) -> int:
        """The number of the first expression that matches, or -1."""
        start = time.thread_time()
        try:
            for number, expression in expressions:
                if (left := self._left - (time.thread_time() - start)) <= 0:
                    break
                if expression.search(path, timeout=left):
                    return number
        except TimeoutError:
            self._left = 0
        finally:
            self._left -= time.thread_time() - start
        return -1


class Patterns:
    """A list of patterns, of which the last that matches decides. As in git, a bad one matches nothing.

    A folder's path is given with a final slash.
    """

    def __init__(self, lines: Iterable[str], budget: MatchingBudget | None = None) -> None:
        self._budget = budget or MatchingBudget(0)
        self._negated: set[int] = set()
        self._plain: dict[str, int] = {}
        """The patterns with no wildcard: names, and whole paths with a slash before them. There may be thousands."""
        self._wild: list[tuple[int, Pattern[str]]] = []
        self._folders = {"": -1}
        room, starts = MAX_WILDCARD_CHARS, set()
        for number, line in enumerate(lines):
            pattern = line.removesuffix("\r")
            pattern = pattern if pattern.endswith("\\ ") else pattern.rstrip(" ")
            if not pattern.strip("!/") or pattern.startswith("#"):
                continue
            if pattern.startswith("!"):
                self._negated.add(number)
            body = pattern.removeprefix("!").removesuffix("/")
            if not _WILDCARD.search(body):
                key = "/" * ("/" in body) + body.removeprefix("/")
                self._plain |= dict.fromkeys(
                    [f"{key}/"] if pattern.endswith("/") else [key, f"{key}/"], number
                )
            elif len(body) <= room:
                room -= len(body)
                if expression := _compile(pattern):
                    self._wild.insert(0, (number, expression))
                    start = _WILDCARD.split(body)[0].removeprefix("/")
                    starts.add(start[: start.rfind("/") + 1])
        self._starts = tuple(starts)
        """The folders that the wildcard patterns are limited to: `vendor/` for `vendor/**`, and "" for `*.c`."""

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
        wild = self._budget.first_match(self._wild, path) if path.startswith(self._starts) else -1
        return max(self._plain.get(name, -1), self._plain.get(f"/{path}", -1), wild)


def _compile(pattern: str) -> "Pattern[str] | None":
    """An expression for the path itself, and not for what is below it. None if the pattern is not valid."""
    import regex
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    # pathspec differs from git in three ways: it lacks `[:alpha:]`, lets `a/**` match `a/`, and lets `[!a]` match `/`.
    pattern = _CLASS.sub(lambda match: _CLASSES.get(match[1], match[0]), pattern)
    pattern = re.sub(r"(^!?|/)\*\*(/?)$", r"\1**/*\2", pattern)
    try:
        expression, _ = GitIgnoreSpecPattern.pattern_to_regex(pattern)
        if expression is None:
            return None
        expression = expression.replace("[^", "(?!/)[^").replace("(?!/)[^/]", "[^/]")
        return regex.compile(expression + r"\Z", regex.DOTALL)
    except (ValueError, regex.error):
        return None
