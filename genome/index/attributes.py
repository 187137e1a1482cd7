"""What `.gitattributes` files declare: `linguist-vendored` and `linguist-generated`, set or unset."""

import contextlib
import marshal
import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from genome.files.listing import Disk
from genome.files.objects import MAX_FILE_BYTES, decode, output
from genome.files.patterns import Patterns
from genome.files.snapshot import Snapshot
from genome.index.index import Index
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.git import GitError

_NAME = ".gitattributes"
_LINE = re.compile(r'[ \t]*+(?:"([^"]*+)"|([^#!\s]\S*+))(.*)')
_ATTRIBUTES = {"linguist-vendored": "vendored", "linguist-generated": "generated"}

Rule = tuple[str, str, bool | None]
"""A pattern, `vendored` or `generated`, and its value. None stands for `!attribute`, which withdraws earlier rules."""


class Attribute:
    """One attribute's rules, by the folder whose `.gitattributes` has them, with a final slash."""

    def __init__(self, name: str, rules: dict[str, list[Rule]]) -> None:
        self._rules: dict[str, tuple[Patterns, list[bool | None]]] = {}
        self._around: dict[str, list[str]] = {}
        self.of = cache(self._decide)
        for folder, listed in rules.items():
            if own := [rule for rule in listed if rule[1] == name]:
                self._rules[folder] = Patterns(rule[0] for rule in own), [rule[2] for rule in own]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def _decide(self, path: str) -> bool | None:
        """The deepest file with a rule for the path decides. None if nothing is declared."""
        folder = path[: path.rfind("/") + 1]
        if folder not in self._around:
            self._around[folder] = sorted(filter(folder.startswith, self._rules), reverse=True)
        for prefix in self._around[folder]:
            patterns, values = self._rules[prefix]
            if (line := patterns.deciding_line(path[len(prefix) :])) >= 0:
                return values[line]
        return None


def read_rules(index: Index, snapshot: Snapshot, deadline: Deadline) -> dict[str, list[Rule]]:
    """The rules of every `.gitattributes` in the snapshot or above its folder, by folder."""

    def read(missing: list[str]) -> Iterator[tuple[str, bytes]]:
        return ((path, marshal.dumps(_parse(data))) for path, data in snapshot.read(missing))

    paths = [path for path in snapshot.files if path.endswith(_NAME) and f"/{path}".endswith(f"/{_NAME}")]
    stored = index.by_blob("attributes", snapshot, paths, read, deadline)
    rules = {path.removesuffix(_NAME): marshal.loads(value) for path, value in stored.items()}
    return dict(_outer_rules(snapshot, deadline)) | rules


def _outer_rules(snapshot: Snapshot, deadline: Deadline) -> Iterator[tuple[str, list[Rule]]]:
    """A rule that marks the whole of the folder that the user named is not held against it."""
    folder = snapshot.repo.folder
    for parent in PurePosixPath(folder).parents:
        prefix = f"{parent}/".removeprefix("./")
        rules = _parse(_read_outside(snapshot, prefix + _NAME, deadline))
        anything = f"{folder}/\0"[len(prefix) :]
        yield prefix, [rule for rule in rules if not (rule[2] and Patterns(rule[:1]).covers(anything))]


def _read_outside(snapshot: Snapshot, path: str, deadline: Deadline) -> bytes:
    if snapshot.live:
        return Disk(snapshot.repo.root).read(path, MAX_FILE_BYTES) or b""
    with contextlib.suppress(GitError):
        text, _ = output(
            snapshot.repo.root, "cat-file", "blob", f"{snapshot.commit}:{path}", deadline=deadline
        )
        return text[:MAX_FILE_BYTES].encode(errors="surrogateescape")
    return b""


def _parse(data: bytes) -> list[Rule]:
    rules: list[Rule] = []
    macros: dict[str, dict[str, bool | None]] = {}
    for line in decode(data).removeprefix("\ufeff").split("\n") if b"linguist-" in data else ():
        if match := _LINE.match(line):
            pattern, values = match[1] or match[2] or "", dict[str, bool | None]()
            for word in match[3].split():
                name, _, value = word.lstrip("-!").partition("=")
                if name in _ATTRIBUTES:
                    values[_ATTRIBUTES[name]] = (
                        None if word[0] == "!" else word[0] != "-" and value != "false"
                    )
                values |= macros.get(word, {})
            if pattern.startswith("[attr]"):
                macros[pattern.removeprefix("[attr]")] = values
            else:
                rules += [(pattern, name, value) for name, value in values.items()]
    return rules
