"""Which paths a git work tree holds. Git is asked again only about what may have changed."""

import contextlib
import os
import re
from collections.abc import Collection, Iterable
from itertools import chain, filterfalse
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from genome.files.listing import Disk, entries, holds_home, is_checked_out, os_path, settled_stamp
from genome.files.objects import SUBMODULE_MODE, output
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.git import GitError
from replay_corpus.base.store import Store

_QUICK_WALK_FILES = 10_000  # in a larger work tree, the search for new files must end by the deadline
_RISKY_WALK_SECONDS = 2.0
_RISKY_IGNORE_BYTES = 100_000
_STARS = re.compile(rb"\*+")
# Git compares each path with every entry that it visits, so asking about more is no quicker than a whole walk.
_MAX_ASKED_PATHS = 100
_COMPARE = ("diff-index", "--cached", "--name-only", "--no-renames", "--ignore-submodules", "-z")


class Listing(NamedTuple):
    paths: dict[str, str]
    """Each path, submodules' included, with its staged blob id, or "" if it is new."""
    changes: Collection[str]
    """The paths that are staged differently from the head."""
    complete: bool


class _Tracked(NamedTuple):
    """What git's index holds."""

    files: dict[str, str]
    sparse: dict[str, str]
    """The files that a sparse checkout may have left out."""
    submodules: list[str]
    folders: list[str]
    """Those that lead to `files`, each with a final slash. The root is ""."""
    changes: list[str]


def list_work_tree(disk: Disk, folder: str, head: str | None, store: Store, deadline: Deadline) -> Listing:
    tracked, complete = _load_tracked(disk.root, folder, head, store, deadline)
    new: list[str] = []
    # If the home folder is a repository, its untracked files are everything that the user has.
    if folder or not holds_home(disk.root):
        walking = deadline.share(0.5)
        is_small = len(tracked.files) + len(tracked.sparse) <= _QUICK_WALK_FILES
        new, finished = _new_files(disk, folder, tracked, store, walking.essential() if is_small else walking)
        complete &= finished
    paths = dict.fromkeys(new, "") | tracked.files
    paths |= {path: blob for path, blob in tracked.sparse.items() if disk.is_folder(path.rpartition("/")[0])}
    for path in tracked.submodules:
        if is_checked_out(disk.root, path):
            with contextlib.suppress(GitError):  # a broken submodule must not cost the whole project
                inner = list_work_tree(Disk(disk.root / os_path(path)), "", None, store, deadline)
                paths |= {f"{path}/{name}": blob for name, blob in inner.paths.items()}
                complete &= inner.complete
    return Listing(paths, tracked.changes, complete)


def _load_tracked(
    root: Path, folder: str, head: str | None, store: Store, deadline: Deadline
) -> tuple[_Tracked, bool]:
    """The tracked files, and whether there was time to list all. Cached until git's index or the head changes."""
    key, stamp = f"tracked:{root}:{folder}", _index_stamp(root)
    saved = store.load(key, deadline)
    if stamp and saved and saved[0] == (stamp, head):
        return _Tracked(*saved[1]), True
    listing = ("ls-files", "-z", "-t", "--stage", *_pathspec(folder))
    staged, listed = output(root, *listing, deadline=deadline.essential())
    tracked = _Tracked({}, {}, [], [], [])
    for line in staged.split("\0")[:-1]:
        fields, _, path = line.partition("\t")
        if fields.startswith(SUBMODULE_MODE, 2):
            tracked.submodules.append(path)
        else:  # the id comes after the tag and the mode, and before the stage
            (tracked.sparse if fields[0] == "S" else tracked.files)[path] = fields[9:-2]
    tracked.folders.extend(_folders(tracked.files, folder))
    compared = not head
    comparing = deadline.essential() if len(tracked.files) <= _QUICK_WALK_FILES else deadline
    if head and not comparing.passed():
        # With `--cached`, git looks at no file on disk, and so runs no filter.
        with contextlib.suppress(GitError):
            changes, compared = output(root, *_COMPARE, head, "--", deadline=comparing.share(0.3))
            tracked.changes.extend(changes.split("\0")[:-1])
    if stamp and listed and compared:
        store.save(key, ((stamp, head), tuple(tracked)), deadline)
    return tracked, listed


def _index_stamp(root: Path) -> int:
    """0 if git's index cannot be read, or changed too recently for its stamp to be trusted."""
    git_dir = root / ".git"
    try:
        if git_dir.is_file():  # in a worktree or a submodule
            git_dir = root / os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir:").strip()
        return settled_stamp(os.stat(git_dir / "index"))
    except (OSError, ValueError):
        return 0


def _folders(files: Iterable[str], top: str) -> list[str]:
    found = {f"{top}/" if top else ""}
    for folder in {path[: path.rfind("/") + 1] for path in files}:
        while folder and folder not in found:
            found.add(folder)
            folder = folder[: folder.rfind("/", 0, -1) + 1]
    return sorted(found)


def _new_files(
    disk: Disk, folder: str, tracked: _Tracked, store: Store, deadline: Deadline
) -> tuple[list[str], bool]:
    """The files that are neither tracked nor ignored, and whether there was time for all."""
    asked = [folder]
    if os.name == "posix":  # where a folder's times must change with its entries
        untracked = _untracked_entries(disk, folder, tracked, store, deadline)
        if not untracked:
            return [], untracked is not None
        if len(untracked) <= _MAX_ASKED_PATHS:
            asked = sorted(path.removesuffix("/") for path in untracked)
    if _may_stall_git(disk, folder, tracked):
        left = deadline.left()
        deadline = Deadline(_RISKY_WALK_SECONDS if left is None else min(left, _RISKY_WALK_SECONDS))
    others = ("ls-files", "-z", "--others", "--exclude-standard", *_pathspec(*asked))
    printed, finished = output(disk.root, *others, deadline=deadline)
    # A final slash marks a repository of its own, such as a nested worktree.
    return [path for path in printed.split("\0")[:-1] if not path.endswith("/")], finished


def _untracked_entries(
    disk: Disk, top: str, tracked: _Tracked, store: Store, deadline: Deadline
) -> set[str] | None:
    """The untracked entries in the folders of tracked files, or None if time ran out. Any new file is at or below one.

    A folder is read again only when its stamp has changed. Letting git walk the whole tree instead makes a warm
    `lecter` call a quarter slower (benchmarks/server_speed.py).
    """
    key = f"folders:{disk.root}:{top}"
    known: dict[str, tuple[int, list[str]]] = store.load(key, deadline) or {}
    folders = {}
    for folder in deadline.during(tracked.folders):
        stamp, last = disk.folder_stamp(folder[:-1]), known.get(folder)
        if stamp and last and last[0] == stamp:
            folders[folder] = last
        elif stamp is None:
            folders[folder] = 0, []
        else:
            inside = (
                entry for entry in entries(os.path.join(disk.root, os_path(folder))) if entry[0] != ".git"
            )
            folders[folder] = stamp, [folder + name + "/" * is_folder for name, is_folder in inside]
    is_whole = len(folders) == len(tracked.folders)
    if folders != known:
        store.save(key, folders if is_whole else known | folders, deadline)
    found = chain.from_iterable([paths for _, paths in folders.values()])
    return (
        set(filterfalse(tracked.files.__contains__, found)).difference(tracked.folders) if is_whole else None
    )


def _pathspec(*paths: str) -> list[str]:
    return ["--", *(f":(literal){os_path(path)}" for path in paths if path)]


def _may_stall_git(disk: Disk, folder: str, tracked: _Tracked) -> bool:
    """Git's own matching can take exponential time on a crafted `.gitignore`, so its search then needs a limit."""
    around = (f"{each}/.gitignore".removeprefix("./") for each in PurePosixPath(folder, ".gitignore").parents)
    inside = (path for path in chain(tracked.files, tracked.sparse) if path.endswith("/.gitignore"))
    for path in {*around, *inside}:
        if status := disk.stat(path):
            lines = (disk.read(path, _RISKY_IGNORE_BYTES) or b"").split(b"\n")
            wildcards = [len(_STARS.findall(line)) for line in lines if b"*" in line and line[:1] != b"#"]
            # Each wildcard can multiply git's steps by the length of a name.
            steps = sum(10 ** min(count, 9) for count in wildcards)
            if status.st_size > _RISKY_IGNORE_BYTES or steps >= 10**5:
                return True
    return False
