"""What `.gitattributes` files say of each file: whether it is vendored or generated, and its encoding."""

import contextlib
import hashlib
import marshal
import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from agent_hooks.base.memory import Memo
from genome.files.encodings import Encoding, decode, find_encoding
from genome.files.listing import Disk
from genome.files.objects import MAX_FILE_BYTES, output
from genome.files.patterns import MatchingBudget, Patterns
from genome.files.snapshot import Snapshot
from genome.index.index import Index
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.git import GitError

_NAME = ".gitattributes"
_LINE = re.compile(r'[ \t]*+(?:"([^"]*+)"|([^#!\s]\S*+))(.*)')
_NAMES = ("linguist-vendored", "linguist-generated", "encoding", "working-tree-encoding")

_Rule = tuple[str, str, str | None]
"""A pattern, an attribute and its value. None stands for `!attribute`, which withdraws earlier rules."""
_Rules = dict[str, list[_Rule]]
"""By the folder whose `.gitattributes` has them, with a final slash."""


class Attributes(NamedTuple):
    """Each has only the paths for which something is declared."""

    vendored: dict[str, bool]
    generated: dict[str, bool]
    encodings: dict[str, Encoding]
    complete: bool
    """False if the patterns took too long to match."""


_NONE = Attributes({}, {}, {}, True)
_ATTRIBUTES = Memo[Attributes]()


def read_attributes(index: Index, snapshot: Snapshot, deadline: Deadline) -> Attributes:
    """The result is stored, since importing the matcher would add a tenth to a warm map (benchmarks/map_speed.py)."""
    rules = {folder: listed for folder, listed in _read_rules(index, snapshot, deadline).items() if listed}
    if not rules:
        return _NONE
    paths = list(snapshot.files)

    def load() -> Attributes:
        key = f"attributes:{snapshot.repo.root if snapshot.live else ''}:{snapshot.repo.folder}"
        stamp = rules, hashlib.sha256("\0".join(paths).encode(errors="surrogatepass")).digest()
        saved_stamp, saved = index.store.load(key, deadline) or (None, ())
        if saved_stamp == stamp:
            return Attributes(*saved)
        attributes = _apply(rules, paths, live=snapshot.live)
        if attributes.complete and snapshot.complete:
            index.store.save(key, (stamp, tuple(attributes)), deadline)
        return attributes

    return _ATTRIBUTES.get_or_make(index.memory, (rules, paths, snapshot.live), load)


def _apply(rules: _Rules, paths: list[str], *, live: bool) -> Attributes:
    budget = MatchingBudget(len(paths))
    vendored, generated, labels, on_disk = (_values(name, rules, paths, budget) for name in _NAMES)
    # Git stores a file that has a `working-tree-encoding` in UTF-8, and converts it at checkout.
    labels |= on_disk if live else {path: "utf-8" for path, label in on_disk.items() if label != "false"}
    known = {label: encoding for label in set(labels.values()) if (encoding := find_encoding(label))}
    return Attributes(
        {path: value != "false" for path, value in vendored.items()},
        {path: value != "false" for path, value in generated.items()},
        {path: known[label] for path, label in labels.items() if label in known},
        not budget.is_spent(),
    )


def _values(name: str, rules: _Rules, paths: list[str], budget: MatchingBudget) -> dict[str, str]:
    """One attribute's value for each path that has one. The deepest `.gitattributes` with a rule for it decides."""
    values: dict[str, str | None] = {}
    for folder in sorted(rules):
        if own := [rule for rule in rules[folder] if rule[1] == name]:
            patterns = Patterns((rule[0] for rule in own), budget)
            for path in paths[bisect_left(paths, folder) : bisect_left(paths, f"{folder}\U0010ffff")]:
                if (line := patterns.deciding_line(path[len(folder) :])) >= 0:
                    values[path] = own[line][2]
    return {path: value for path, value in values.items() if value is not None}


def _read_rules(index: Index, snapshot: Snapshot, deadline: Deadline) -> _Rules:
    """The rules of every `.gitattributes` in the snapshot or above its folder."""
    paths = [path for path in snapshot.files if _NAME in path and f"/{path}".endswith(f"/{_NAME}")]
    stored = index.from_text(
        "attributes", snapshot, paths, lambda file: marshal.dumps(_parse(file.data)), deadline
    )
    rules = {path.removesuffix(_NAME): marshal.loads(value) for path, value in stored.items()}
    return dict(_outer_rules(snapshot, deadline)) | rules


def _outer_rules(snapshot: Snapshot, deadline: Deadline) -> Iterator[tuple[str, list[_Rule]]]:
    """A rule that marks all of the folder that the user named as vendored or generated is dropped."""
    folder, budget = snapshot.repo.folder, MatchingBudget(0)

    def marks_all(rule: _Rule, prefix: str) -> bool:
        pattern, name, value = rule
        is_mark = name.startswith("linguist-") and value not in (None, "false")
        return (
            is_mark
            and not budget.is_spent()
            and Patterns([pattern], budget).covers(f"{folder}/\0"[len(prefix) :])
        )

    for parent in PurePosixPath(folder).parents:
        prefix = f"{parent}/".removeprefix("./")
        rules = _parse(_read_outside(snapshot, prefix + _NAME, deadline))
        yield prefix, [rule for rule in rules if not marks_all(rule, prefix)]


def _read_outside(snapshot: Snapshot, path: str, deadline: Deadline) -> bytes:
    if snapshot.live:
        return Disk(snapshot.repo.root).read(path, MAX_FILE_BYTES) or b""
    with contextlib.suppress(GitError):
        text, _ = output(
            snapshot.repo.root, "cat-file", "blob", f"{snapshot.commit}:{path}", deadline=deadline
        )
        return text[:MAX_FILE_BYTES].encode(errors="surrogateescape")
    return b""


def _parse(data: bytes) -> list[_Rule]:
    rules: list[_Rule] = []
    macros: dict[str, dict[str, str | None]] = {}
    for line in decode(data)[0].split("\n"):
        if match := _LINE.match(line):
            pattern, values = match[1] or match[2] or "", dict[str, str | None]()
            for word in match[3].split():
                name, _, value = word.lstrip("-!").partition("=")
                if name in _NAMES:
                    values[name] = {"!": None, "-": "false"}.get(word[0], value or "true")
                values |= macros.get(word, {})
            if pattern.startswith("[attr]"):
                macros[pattern.removeprefix("[attr]")] = values
            else:
                rules += [(pattern, name, value) for name, value in values.items()]
    return rules
