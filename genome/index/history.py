"""The recent commits behind a commit: what each said and touched. Only trees are read, so no blob is needed."""

import contextlib
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from agent_hooks.base.memory import Memo
from agent_hooks.base.repo import Repo
from genome.files.objects import output
from genome.index.index import Index
from genome.index.words import Word, shared_words
from replay_corpus.base.deadline import NEVER, Deadline
from replay_corpus.base.git import BOT_AUTHOR, GitError

MAX_COMMITS = 5000
_FIRST_BATCH = 100  # the newest commits matter most, so they are had even when time is short
_SWEEP_FILES = 2000  # a commit that touches more says nothing about any one of them


class Commit(NamedTuple):
    words: tuple[Word, ...]
    """The words of its subject."""
    is_bot: bool
    size: int
    """How many files it touched."""
    paths: tuple[str, ...]
    """The files that it added or changed."""
    renames: tuple[tuple[str, str], ...]
    """Each old path with its new one."""

    @classmethod
    def of(cls, paths: Sequence[str]) -> "Commit":
        """A commit that stands for changes to these files which are not committed yet."""
        return cls((), False, len(paths), tuple(paths), ())


_Row = tuple[Any, ...]
"""A commit as the plain tuple that is cached."""


class History(NamedTuple):
    commits: Sequence[Commit] = ()
    """Newest first, without merges. Paths are the files' latest names."""
    shallow: bool = False
    complete: bool = True
    """False if the deadline cut it short."""


_LAST_READ = Memo[History]()


def read_history(index: Index, head: str | None, deadline: Deadline = NEVER) -> History:
    """The last history that was read is kept, so after a new commit git is asked about that commit alone."""
    repo = index.repo
    if head is None or repo.git_dir is None:
        return History()
    boundary = b""
    with contextlib.suppress(OSError):
        boundary = (repo.git_dir / "shallow").read_bytes()
    if kept := _LAST_READ.get(index.memory, (head, boundary)):
        return kept
    key = f"history:{repo.folder}"
    is_cold = not (index.store.load(key, deadline) or deadline.passed() or repo.bare)
    with index.building(deadline.share(0.5)) if is_cold else contextlib.nullcontext():
        rows, complete, is_final = _load_rows(index, key, head, boundary, deadline)
    history = History(_under_latest_names(rows), bool(boundary), complete)
    if is_final:
        _LAST_READ.put(index.memory, (head, boundary), history)
    return history


def _load_rows(
    index: Index, key: str, head: str, boundary: bytes, deadline: Deadline
) -> tuple[Iterable[_Row], bool, bool]:
    """The commits, whether there was time for all, and whether asking again could give no more."""
    known: dict[str, _Row]
    saved_head, saved_boundary, known = index.store.load(key, deadline) or (None, boundary, {})
    if (saved_head, saved_boundary) == (head, boundary):
        return known.values(), True, True
    known = dict(known) if saved_boundary == boundary else {}
    ids: list[str] = []
    complete, is_final = True, False
    # A treeless or damaged clone gives as much as it has, and is asked again: it may have been repaired.
    with contextlib.suppress(GitError):
        ids, listed = _list_commits(index.repo, head, deadline.share(0.5).essential())
        is_final = complete = _read_commits(index.repo, ids, known, deadline) and listed
    commits = {id: known[id] for id in ids if id in known}
    # Out of time, the history that was read last is the best guess at the rest.
    known = commits if complete else dict(islice((commits | known).items(), MAX_COMMITS))
    if known:
        index.store.save(key, (head if is_final else None, boundary, known), deadline)
    return known.values(), complete, is_final


def _list_commits(repo: Repo, head: str, deadline: Deadline) -> tuple[list[str], bool]:
    """The ids of the newest commits, without merges, and whether there was time to list them all."""
    scope = [f":(literal){repo.folder}"] if repo.folder else []
    walk = ("rev-list", "--no-merges", f"--max-count={MAX_COMMITS}", head, "--", *scope)
    listing, finished = output(repo.root, *walk, deadline=deadline)
    return listing.split("\n")[:-1], finished


def _read_commits(repo: Repo, ids: Sequence[str], known: dict[str, _Row], deadline: Deadline) -> bool:
    """Add the commits that `known` lacks. False if time ran out."""
    show = ("diff-tree", "--stdin", "-r", "-z", "--always", "--no-renames", "--format=%H%x1f%an%x1f%s")
    missing = [id for id in ids if id not in known]
    for batch, limit in ((missing[:_FIRST_BATCH], deadline.essential()), (missing[_FIRST_BATCH:], deadline)):
        if not batch:
            break
        if limit.passed():
            return False
        request = "\n".join([*batch, ""]).encode()
        printed, finished = output(repo.root, *show, stdin=request, deadline=limit.share(0.7))
        parsed = list(limit.during(_parse(printed)))
        known.update(parsed if finished else parsed[:-1])
        if not finished or limit.passed():
            return False
    return True


def _parse(printed: str) -> Iterator[tuple[str, _Row]]:
    """A first commit, or the edge of a shallow clone, is shown with no files: it did not change all that it holds."""
    header = ""
    changes: dict[str, str] = {}
    fields = iter(printed.split("\0")[:-1])
    for field in fields:
        if field.startswith((":", "\n:")):
            changes[sys.intern(next(fields, ""))] = field
            continue
        if header:
            yield _commit(header, changes)
        header, changes = field, {}
    if header:
        yield _commit(header, changes)


def _commit(header: str, changes: Mapping[str, str]) -> tuple[str, _Row]:
    """`changes` has for each path its two modes, its two blob ids and a letter for the change."""
    id, author, subject = header.strip("\n").split("\x1f", 2)
    left = [path for path, change in changes.items() if change[-1] != "D"]
    renames = {}
    if len(left) < len(changes):
        deleted = {path: change.split()[2] for path, change in changes.items() if change[-1] == "D"}
        added = {path: change.split()[3] for path, change in changes.items() if change[-1] == "A"}
        renames = _renames(deleted, added) if added else {}
    size = len(changes) - len(renames)
    paths = tuple(left) if size <= _SWEEP_FILES else ()
    return id, (
        shared_words(subject[:300]),
        bool(BOT_AUTHOR.search(author)),
        size,
        paths,
        tuple(renames.items()),
    )


def _renames(deleted: dict[str, str], added: dict[str, str]) -> dict[str, str]:
    """Pair by equal content, then by name, then by path without extension. Git's `-M` would need the blobs."""
    renames: dict[str, str] = {}
    for clue in range(3):
        sides: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, files in enumerate((deleted, added)):
            for path, blob in files.items():
                sides[(blob, path.rpartition("/")[2], path.rsplit(".", 1)[0])[clue]][side].append(path)
        renames |= {old[0]: new[0] for old, new in sides.values() if len(old) == len(new) == 1}
        taken = set(renames.values())
        deleted = {path: blob for path, blob in deleted.items() if path not in renames}
        added = {path: blob for path, blob in added.items() if path not in taken}
    return renames


def _under_latest_names(rows: Iterable[_Row]) -> list[Commit]:
    commits: list[Commit] = list(map(partial(tuple.__new__, Commit), rows))  # three times as fast as `_make`
    latest: dict[str, str] = {}
    is_unrenamed = latest.keys().isdisjoint
    for age, (_, _, _, paths, renames) in enumerate(commits):
        if not is_unrenamed(paths):
            commits[age] = commits[age]._replace(paths=tuple(map(latest.get, paths, paths)))
        for old, new in renames:
            latest[old] = latest.get(new, new)
    return commits
